import type { Batch } from '../columns/column.ts';
import { constantColumn } from '../columns/scalars.ts';
import type { Change, Transaction, WrittenFile } from '../formats/transaction.ts';
import { STRING } from '../model/types.ts';
import type { ScanContext } from '../scan/scan.ts';
import { CHANGE_TYPE, type ChangeType } from './changes.ts';
import { FileWriter } from './file-writer.ts';

/** The call that an operation runs for. */
export interface Caller {
  readonly context: ScanContext;
  /** Tells the caller that some more rows have been dealt with. */
  advance(rows: number): Promise<void>;
}

/** A transaction, as one of its operations sees it. */
export interface WriteScope extends Caller {
  readonly transaction: Transaction;
  /** Set where other operations share the commit. */
  readonly shared: boolean;
}

/** The data files and change files of one operation. */
export class RowWriter {
  readonly data: FileWriter;
  readonly #changes?: FileWriter;
  readonly #scope: WriteScope;

  /**
   * Readers derive the changes of an operation that only adds or removes whole files. But once a commit has any change
   * file they read nothing else, so `derivable` spares the change files only of an operation that is alone.
   */
  constructor(scope: WriteScope, derivable: boolean) {
    const { transaction, context, shared } = scope;
    this.#scope = scope;
    this.data = new FileWriter(transaction, 'data', context);
    const recordsChanges = transaction.rules.changeFeed && (shared || !derivable);
    this.#changes = recordsChanges ? new FileWriter(transaction, 'changes', context) : undefined;
  }

  get recordsChanges(): boolean {
    return this.#changes !== undefined;
  }

  /** `batch` has the table's columns first. */
  async record(kind: ChangeType, { fields, columns, length }: Batch): Promise<void> {
    const count = this.#scope.transaction.state.schema.fields.length;
    await this.#changes?.write({
      fields: [...fields.slice(0, count), CHANGE_TYPE],
      columns: [...columns.slice(0, count), constantColumn(STRING, kind, length)],
      length,
    });
  }

  /** Stages the files that were written, together with the rest of the change. */
  async stage(rest: Change): Promise<{ added: WrittenFile[]; changeFiles: WrittenFile[] }> {
    const [added, changeFiles = []] = await Promise.all([this.data.finish(), this.#changes?.finish()]);
    await this.#scope.transaction.stage({ ...rest, added, changeFiles }, this.#scope.context);
    return { added, changeFiles };
  }
}

export const totalOf = <T>(items: readonly T[], measure: (item: T) => number | undefined): number =>
  items.reduce((total, item) => total + (measure(item) ?? 0), 0);
