import { rowRange } from '../columns/bitmap.ts';
import type { Batch, Column, Rows } from '../columns/column.ts';
import { countBefore, difference, shiftRows } from '../columns/row-sets.ts';
import { constantColumn } from '../columns/scalars.ts';
import type { ColumnStatistics, Statistics } from '../columns/statistics.ts';
import { slice } from '../columns/take.ts';
import { columnsOf, type Expr } from '../expression/index.ts';
import type { Context } from '../model/context.ts';
import { LakeError, located } from '../model/errors.ts';
import { type Field, fieldsOf } from '../model/types.ts';
import { ParquetFile } from '../parquet/file.ts';
import { decodedSize, type RowGroup } from '../parquet/footer.ts';
import { leavesOf, type Matching, type Projection, project } from '../parquet/projection.ts';
import { rowGroupStatistics } from '../parquet/statistics.ts';
import type { ColumnSource } from './decode-task.ts';
import type { DataFile, RowSelection } from './files.ts';
import type { Helpers, TableFiles } from './helpers.ts';

export interface RowGroupRequest {
  readonly fields: readonly Field[];
  readonly filter?: Expr;
  readonly limit: number;
  readonly coded: boolean;
}

export interface RowGroupResult {
  readonly batch: Batch;
  /** Which rows of the row group the batch holds; absent for all of them. */
  readonly rows?: Rows;
}

const positionsOf = (selection: RowSelection): Rows => ('only' in selection ? selection.only : selection.except);

/** Reads one data file as rows of its table, a row group at a time. */
export class FileReader {
  readonly file: DataFile;
  readonly #parquet: ParquetFile;
  readonly #helpers: Helpers;
  readonly #selection?: RowSelection;
  readonly #sources: ReadonlyMap<string, ColumnSource>;

  private constructor(
    file: DataFile,
    parquet: ParquetFile,
    helpers: Helpers,
    selection: RowSelection | undefined,
    sources: readonly ColumnSource[],
  ) {
    this.file = file;
    this.#parquet = parquet;
    this.#helpers = helpers;
    this.#selection = selection;
    this.#sources = new Map(sources.map((source) => [source.field.name, source]));
  }

  /** `fields` are all that will be read or filtered on. */
  static async open(
    { store, helpers }: TableFiles,
    file: DataFile,
    fields: readonly Field[],
    matching: Matching,
    context: Context,
  ): Promise<FileReader> {
    const [parquet, selection] = await Promise.all([
      ParquetFile.open(store, file.path, file.size, context),
      file.selection?.(context),
    ]);
    const { nodes, rowGroups } = parquet.footer;
    try {
      const rowCount = rowGroups.reduce((total, group) => total + group.rowCount, 0);
      const last = (selection && positionsOf(selection).at(-1)) ?? -1;
      if (last >= rowCount) {
        throw new LakeError('CorruptTable', `It has ${rowCount} rows, but the table deletes its row ${last + 1}.`);
      }
      if (matching === 'id' && nodes.length > 0 && nodes.every(({ id }) => id === undefined)) {
        throw new LakeError('CorruptTable', 'It has no field ids, and the table finds its columns by id.');
      }
      const sources = fields.map((field): ColumnSource => {
        const constant = file.constants.get(field.name);
        if (constant !== undefined) return { field, constant };
        return { field, projection: project(nodes, field, matching), constant: null };
      });
      return new FileReader(file, parquet, helpers, selection, sources);
    } catch (error) {
      throw located(parquet.name, error);
    }
  }

  get rowGroups(): readonly RowGroup[] {
    return this.#parquet.footer.rowGroups;
  }

  /** What is known of each row group. */
  statistics(): Statistics {
    const known = new Map<string, ColumnStatistics | undefined>();
    return {
      length: this.rowGroups.length,
      of: (path) => {
        const key = JSON.stringify(path);
        if (!known.has(key)) known.set(key, this.#statisticsOf(path));
        return known.get(key);
      },
    };
  }

  #statisticsOf([name, ...nested]: readonly string[]): ColumnStatistics | undefined {
    const { field, constant, projection } = this.#source(name);
    if (projection === undefined) {
      return nested.length > 0 ? undefined : { exact: constantColumn(field.type, constant, this.rowGroups.length) };
    }
    const leaf = nested.reduce<Projection | undefined>((parent, child) => {
      if (parent?.kind !== 'struct' || parent.variant) return undefined;
      return parent.children[fieldsOf(parent.type).findIndex((candidate) => candidate.name === child)];
    }, projection);
    return leaf?.kind === 'leaf' ? rowGroupStatistics(this.#parquet.footer, leaf) : undefined;
  }

  /** Roughly how much memory reading a row group takes. */
  weigh(group: RowGroup): number {
    let bytes = 0;
    for (const { projection } of this.#sources.values()) {
      if (projection === undefined) bytes += 8 * group.rowCount;
      else
        for (const { column } of leavesOf(projection))
          bytes += group.chunks[column] ? decodedSize(group.chunks[column]) : 0;
    }
    return bytes;
  }

  /** The filter's columns come first. The others are fetched only if a row passes, and only those rows are kept. */
  async read(group: RowGroup, request: RowGroupRequest, context: Context): Promise<RowGroupResult | undefined> {
    const { fields, filter, limit, coded } = request;
    const columns = new Map<string, Column>();
    let rows = this.#selectedRows(group);

    const decode = async (names: readonly string[], wanted: readonly string[], predicate?: Expr) => {
      const sources = names.map((name) => this.#source(name));
      const projections = sources.flatMap(({ projection }) => projection ?? []);
      const chunks = await this.#parquet.fetch(group, projections, context);
      const { name: file, footer } = this.#parquet;
      const encoded = { rowCount: group.rowCount, chunks, calendar: footer.calendar };
      const task = { ...encoded, file, sources, wanted, rows, filter: predicate, coded };
      const result = await this.#helpers.decode(task, context.signal);
      for (const [i, name] of wanted.entries()) columns.set(name, result.columns[i]);
      return result.rows;
    };

    const names = fields.map(({ name }) => name);
    if (filter && rows?.length !== 0) {
      const tested = columnsOf(filter);
      const wanted = tested.filter((name) => names.includes(name));
      rows = await decode(tested, wanted, filter);
    }
    if ((rows?.length ?? group.rowCount) > limit) {
      rows = rows?.slice(0, limit) ?? rowRange(0, limit);
      for (const [name, column] of columns) columns.set(name, slice(column, 0, limit));
    }
    const length = rows?.length ?? group.rowCount;
    if (length === 0) return undefined;
    const remaining = names.filter((name) => !columns.has(name));
    if (remaining.length > 0) await decode(remaining, remaining);
    return { batch: { fields, columns: names.map((name) => columns.get(name) as Column), length }, rows };
  }

  #source(name: string): ColumnSource {
    return this.#sources.get(name) as ColumnSource;
  }

  #selectedRows({ firstRow, rowCount }: RowGroup): Rows | undefined {
    const selection = this.#selection;
    if (selection === undefined) return undefined;
    const positions = positionsOf(selection);
    const inGroup = positions.subarray(countBefore(positions, firstRow), countBefore(positions, firstRow + rowCount));
    const rows = shiftRows(inGroup, -firstRow);
    if ('only' in selection) return rows;
    return rows.length === 0 ? undefined : difference(rowRange(0, rowCount), rows);
  }
}
