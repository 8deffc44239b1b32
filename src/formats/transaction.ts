import type { Rows } from '../columns/column.ts';
import type { Extremes } from '../columns/extremes.ts';
import type { Expr } from '../expression/index.ts';
import type { Context } from '../model/context.ts';
import type { CommitOptions } from '../model/options.ts';
import type { CommitResult, TableDefinition } from '../model/table.ts';
import type { Field, Scalar } from '../model/types.ts';
import type { Codec } from '../parquet/encode.ts';
import type { DataFile } from '../scan/files.ts';
import type { TableFiles } from '../scan/helpers.ts';
import type { Bytes } from '../storage/store.ts';
import type { TableState } from './format.ts';

/** The writing half of the contract: operations stage changes to files, and the format makes them one commit. */
export interface Transaction {
  readonly table: TableFiles;
  /** The version that the transaction started from, with what it has staged. */
  readonly state: TableState;
  readonly rules: WriteRules;
  /** Refuses partition values that the format cannot record. */
  checkPartition(partition: readonly Scalar[]): void;
  /** Stores a Parquet file under a new path. It is deleted again if the transaction is abandoned. */
  putFile(kind: 'data' | 'changes', partition: readonly Scalar[], bytes: Bytes, context: Context): Promise<string>;
  /** Records that the outcome depends on the rows which match a filter, and which files held them. */
  dependOn(filter: Expr | undefined, files: readonly DataFile[]): void;
  stage(change: Change, context: Context): Promise<void>;
  /**
   * Stages a new definition. A field is the one that had its stored name before, so a renamed field keeps its old
   * `physicalName`. With `replacing`, no file is kept, and nothing has to fit the old definition.
   */
  redefine(definition: NewDefinition, replacing: boolean, context: Context): Promise<void>;
  /** Commits what is staged, unless that is nothing. After a failure only `abandon` may follow. */
  commit(summary: Summary, options: CommitOptions, context: Context): Promise<CommitResult>;
  /** Deletes the files that were written, unless a commit may refer to them. It never fails. */
  abandon(): Promise<void>;
}

export interface NewDefinition extends TableDefinition {
  /** CHECK constraints to add by name, or with null to drop. The others stay. */
  readonly constraints?: Readonly<Record<string, string | null>>;
}

/** What the table asks of those who write rows to it. Expressions are Spark SQL. */
export interface WriteRules {
  readonly codec: Codec;
  readonly targetFileSize: number;
  /** The columns and struct fields to keep statistics for. */
  readonly measured: readonly (readonly string[])[];
  /** Whether data files hold the partition columns too. */
  readonly storesPartitions: boolean;
  /** Conditions that every row has to make true. */
  readonly checks: readonly { readonly name: string; readonly sql: string }[];
  /** How the table fills columns itself, by their name. */
  readonly computed: ReadonlyMap<string, ComputedColumn>;
  readonly appendOnly: boolean;
  /** Whether merging a schema may widen the types of columns. */
  readonly widens: boolean;
  /** Whether changes to single rows have to be written to change files. */
  readonly changeFeed: boolean;
  /** Whether rows may be masked in place of rewriting their file. */
  readonly masksRows: boolean;
  /** The hidden columns in which a rewritten row keeps its id and the version of its last change. */
  readonly lineage?: readonly [rowId: Field, version: Field];
}

export type ComputedColumn =
  /** Used where a row gives no value. */
  | { readonly kind: 'default'; readonly sql: string }
  /** Always this function of the row's other columns. */
  | { readonly kind: 'generated'; readonly sql: string }
  | {
      readonly kind: 'identity';
      readonly start: bigint;
      readonly step: bigint;
      /** The last value handed out. */
      readonly last?: bigint;
      readonly allowsExplicit: boolean;
    };

export interface Change {
  readonly added?: readonly WrittenFile[];
  readonly removed?: readonly DataFile[];
  /** Files that stay, but lose the rows at some sorted positions. */
  readonly masked?: readonly { readonly file: DataFile; readonly rows: Rows }[];
  readonly changeFiles?: readonly WrittenFile[];
  /** Set where the added files hold exactly the rows of the removed ones. */
  readonly rearranges?: boolean;
  /** The last values handed out, by identity column. */
  readonly identities?: ReadonlyMap<string, bigint>;
}

export interface WrittenFile {
  readonly path: string;
  readonly size: number;
  readonly rowCount: number;
  /** In the order of the table's partition columns. */
  readonly partition: readonly Scalar[];
  /** One for each of the rules' measured paths. */
  readonly extremes: readonly Extremes[];
}

/** What a commit tells the table's history, under Spark's names. */
export interface Summary {
  readonly operation: string;
  readonly parameters: Readonly<Record<string, string>>;
  readonly metrics: Readonly<Record<string, number>>;
}
