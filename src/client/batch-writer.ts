import { checkCount, checkOptions } from '../model/options.ts';
import { checkType, invalid } from './arguments.ts';
import type { Input } from './input.ts';
import type { Table } from './table.ts';
import type { AppendOptions } from './writer.ts';

export interface BatchWriterOptions extends AppendOptions {
  /** Names the producer. The table remembers the last batch that it committed for each. */
  readonly appId: string;
}

export interface NumberedBatch {
  /** A whole number that grows from batch to batch, and is the same when a batch is sent again. */
  readonly version: number;
  readonly data: Input;
}

/** Commits each batch as it is written, and passes over one whose number the table has recorded already. */
export class BatchWriter extends WritableStream<NumberedBatch> {
  readonly #table: Table;
  readonly #appId: string;

  /** @internal */
  constructor(table: Table, options: BatchWriterOptions) {
    checkOptions(options, 'writer', ['appId', 'mergeSchema']);
    const { appId, mergeSchema } = options;
    checkType(mergeSchema, 'boolean', 'mergeSchema');
    if (typeof appId !== 'string' || appId === '') throw invalid('`writer` needs an `appId`.');
    super({
      async write(batch, { signal }) {
        if (batch?.version === undefined || batch.data === undefined) {
          throw invalid('A batch is `{ version, data }`: a number that grows from batch to batch, and the rows.');
        }
        checkOptions(batch, 'A batch', ['version', 'data']);
        checkCount(batch.version, 'version');
        await table.append(batch.data, { txn: { appId, version: batch.version }, mergeSchema, signal });
      },
    });
    this.#table = table;
    this.#appId = appId;
  }

  /** The number of the last batch that is in the table, from any tab or visit. Go on from the next. */
  lastCommitted(): Promise<number | undefined> {
    return this.#table.txnVersion(this.#appId);
  }
}
