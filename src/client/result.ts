import { type Table as ArrowTable, tableToIPC } from 'apache-arrow';
import type { Batch } from '../columns/column.ts';
import { toArrowTable } from '../columns/to-arrow.ts';
import { type RowOptions, rowsOf } from '../columns/to-rows.ts';
import type { Row } from '../columns/values.ts';
import type { Delivery } from '../engine/reading.ts';
import type { ExportFormat } from '../model/files.ts';
import { checkOptions } from '../model/options.ts';
import type { Metrics } from '../model/table.ts';
import type { Schema } from '../model/types.ts';
import { type Abortable, invalid } from './arguments.ts';
import type { Connection } from './connection.ts';

/** The batches of a result, for writing it to a table without a detour through Arrow. */
export const BATCHES = Symbol('batches');

/** Rows that were read. */
export class Result {
  readonly schema: Schema;
  readonly numRows: number;
  /** What the read cost. In a stream it is the total so far. */
  readonly metrics: Metrics;
  /** @internal */
  readonly [BATCHES]: readonly Batch[];
  readonly #connection: Connection;
  #arrow?: ArrowTable;

  /** @internal */
  constructor({ fields, batches, metrics }: Delivery, connection: Connection) {
    this.#connection = connection;
    this.schema = { fields };
    this.numRows = batches.reduce((total, { length }) => total + length, 0);
    this.metrics = metrics;
    this[BATCHES] = batches.map((batch) => ({ ...batch, fields }));
  }

  /** The exact values as an Arrow table. Its types depend only on the table's schema. */
  get arrow(): ArrowTable {
    this.#arrow ??= toArrowTable(this.schema.fields, this[BATCHES]);
    return this.#arrow;
  }

  /**
   * Plain objects, ready for a chart. A BIGINT or decimal is a number wherever that is exact, and writing the rows back
   * loses nothing. With `exact`, each column has one JavaScript type whatever its values.
   */
  rows<T extends object = Row>(options: RowOptions = {}): T[] {
    checkOptions(options, 'rows', ['exact']);
    return rowsOf(this[BATCHES], this.schema.fields, options) as T[];
  }

  /** The rows as a file, with every value exact. In CSV, text that a spreadsheet would run gets an apostrophe before it. */
  async export(format: ExportFormat, options: Abortable = {}): Promise<Blob> {
    checkOptions(options, 'export', ['signal']);
    if (format === 'arrow') {
      const bytes = tableToIPC(this.arrow, 'file') as Uint8Array<ArrayBuffer>;
      return new Blob([bytes], { type: 'application/vnd.apache.arrow.file' });
    }
    if (!['csv', 'jsonl', 'parquet'].includes(format))
      throw invalid("`export` takes 'csv', 'jsonl', 'parquet' or 'arrow'.");
    const request = { fields: this.schema.fields, batches: this[BATCHES], format };
    return this.#connection.read('export', () => request, options.signal);
  }
}
