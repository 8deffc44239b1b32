import type { RowSource } from '../columns/row-source.ts';
import type { TableLog, TableState } from '../formats/format.ts';
import type { CommitResult, Moment } from '../model/table.ts';
import type { CreateRequest } from '../operations/create.ts';
import type { Caller } from '../operations/row-writer.ts';
import type { Vacuum, VacuumResult } from '../operations/vacuum.ts';
import type { Write } from '../operations/write.ts';
import type { TableFiles } from '../scan/helpers.ts';
import type { Answer } from './relation.ts';

/** How a statement names a table: by location, by a registered name, or as the nth value that was interpolated. */
export type TableName = { readonly location: string } | { readonly name: string } | { readonly given: number };

/** What a name stands for. */
export type Source =
  | { readonly log: TableLog; readonly format: string }
  | { readonly table: TableFiles; readonly state: TableState }
  | { readonly rows: RowSource };

type IfExists = 'error' | 'open' | 'replace';

/** What statements need of the engine. Each does just what the method of its name does in the API. */
export interface Catalog extends Caller {
  /** The most memory that a query may hold. */
  readonly budget: number;
  source(name: TableName): Promise<Source>;
  write(name: TableName, write: Write, rows?: RowSource): Promise<CommitResult>;
  create(name: TableName, request: CreateRequest, ifExists: IfExists, rows?: RowSource): Promise<void>;
  clone(name: TableName, from: TableName, how: { at: Moment; shallow: boolean; ifExists: IfExists }): Promise<void>;
  restore(name: TableName, to: Moment): Promise<CommitResult>;
  vacuum(name: TableName, options: Vacuum): Promise<VacuumResult>;
  drop(name: TableName): Promise<void>;
  register(name: string, location: string): Promise<void>;
  /** The tables in a folder or, without one, those that are registered or in the browser's storage. */
  list(folder?: string): Promise<readonly { readonly name: string; readonly location?: string }[]>;
}

/** A statement that has been parsed. */
export interface Statement {
  readonly writes: boolean;
  run(catalog: Catalog): Promise<Answer>;
}
