import { rowRange, rowsOfMask } from '../columns/bitmap.ts';
import type { Batch, Rows } from '../columns/column.ts';
import { shiftRows } from '../columns/row-sets.ts';
import { sliceBatch } from '../columns/take.ts';
import { allOf, columnsOf, conjunctsOf, type Expr, mayMatch, mustMatch } from '../expression/index.ts';
import { mapAhead } from '../model/concurrency.ts';
import type { Context } from '../model/context.ts';
import type { Field } from '../model/types.ts';
import type { RowGroup } from '../parquet/footer.ts';
import { FileReader } from './file-reader.ts';
import type { DataFile, FileSet } from './files.ts';
import type { TableFiles } from './helpers.ts';

export interface ScanRequest {
  readonly files: FileSet;
  /** Every column that `columns` and `filter` may name. */
  readonly schema: readonly Field[];
  readonly columns: readonly Field[];
  readonly filter?: Expr;
  readonly limit?: number;
  /** With `false`, no statistics or partition values are used to pass over anything. The answer is the same. */
  readonly skipping?: boolean;
  /** Whether batches may keep the dictionaries of their files. */
  readonly coded?: boolean;
}

/** What a scan has done so far. */
export interface Tally {
  /** The files that skipping left to be read. */
  filesPlanned: number;
  filesRead: number;
  filesSkipped: number;
  rowGroupsRead: number;
  rowGroupsSkipped: number;
}

export interface ScanContext extends Context {
  readonly tally?: Tally;
  /** In place of the usual budget for what is decoded ahead of the consumer. */
  readonly bytesAhead?: number;
  /** Told of a row group that gave no rows, which is progress all the same. */
  readonly onEmpty?: () => Promise<void>;
}

export const emptyTally = (): Tally => ({
  filesPlanned: 0,
  filesRead: 0,
  filesSkipped: 0,
  rowGroupsRead: 0,
  rowGroupsSkipped: 0,
});

/** Rows of one file. */
export interface ScannedBatch extends Batch {
  readonly file: DataFile;
  /** Where in the file each row is. */
  positions(): Rows;
}

const FILES_AHEAD = { local: 8, remote: 32 };
const ROW_GROUPS_AHEAD = 32;
/** How much decoded data may wait for the consumer. One row group is always allowed, whatever its size. */
const BYTES_AHEAD = 96 * 1024 * 1024;

/** The positions in the set of the files that may hold a match. */
export function planFiles({ files, filter, skipping }: Pick<ScanRequest, 'files' | 'filter' | 'skipping'>): Rows {
  return filter && skipping !== false ? rowsOfMask(mayMatch(filter, files)) : rowRange(0, files.length);
}

/** Yields the matching rows in the order of their files, and of their positions in each. No batch is empty. */
export async function* scan(
  table: TableFiles,
  request: ScanRequest,
  context: ScanContext,
  planned: Rows = planFiles(request),
): AsyncGenerator<ScannedBatch> {
  const { files, columns, filter, coded = false } = request;
  const tally = context.tally ?? emptyTally();
  tally.filesPlanned += planned.length;
  tally.filesSkipped += files.length - planned.length;
  let wanted = request.limit ?? Number.POSITIVE_INFINITY;
  if (wanted === 0) return;
  const gradual = request.limit !== undefined;

  const tested = new Set(filter ? columnsOf(filter) : []);
  for (const { name } of columns) tested.delete(name);
  const fields = [...columns, ...request.schema.filter(({ name }) => tested.has(name))];
  const readers = mapAhead(
    planned,
    { count: table.store.remote ? FILES_AHEAD.remote : FILES_AHEAD.local, gradual },
    context,
    (index, inner) => FileReader.open(table, files.at(index), fields, files.matching, inner),
  );

  async function* steps(): AsyncGenerator<Step> {
    for await (const reader of readers) {
      const kept = planRowGroups(reader, request);
      if (kept.length === 0) tally.filesRead++;
      tally.rowGroupsSkipped += reader.rowGroups.length - kept.length;
      yield* kept;
    }
  }

  const weight = { of: ({ reader, group }: Step) => reader.weigh(group), budget: context.bytesAhead ?? BYTES_AHEAD };
  const results = mapAhead(steps(), { count: ROW_GROUPS_AHEAD, gradual, weight }, context, async (step, inner) => {
    const limit = wanted;
    return {
      step,
      result: await step.reader.read(step.group, { fields: columns, filter: step.filter, limit, coded }, inner),
    };
  });
  let current: FileReader | undefined;
  for await (const { step, result } of results) {
    // A file counts when the consumer reaches it. Counted as it is opened, progress would run far ahead of the rows.
    if (step.reader !== current) tally.filesRead++;
    current = step.reader;
    tally.rowGroupsRead++;
    if (result === undefined) {
      await context.onEmpty?.();
      continue;
    }
    const batch = result.batch.length > wanted ? sliceBatch(result.batch, 0, wanted) : result.batch;
    const { firstRow } = step.group;
    const positions = () =>
      result.rows
        ? shiftRows(result.rows.subarray(0, batch.length), firstRow)
        : rowRange(firstRow, firstRow + batch.length);
    wanted -= batch.length;
    yield { ...batch, file: step.reader.file, positions };
    if (wanted === 0) return;
  }
}

interface Step {
  readonly reader: FileReader;
  readonly group: RowGroup;
  /** What is left of the filter once the statistics have had their say. */
  readonly filter?: Expr;
}

function planRowGroups(reader: FileReader, { filter, skipping }: ScanRequest): Step[] {
  if (filter === undefined || skipping === false) return reader.rowGroups.map((group) => ({ reader, group, filter }));
  const statistics = reader.statistics();
  const possible = mayMatch(filter, statistics);
  const conjuncts = conjunctsOf(filter);
  const certain = conjuncts.map((conjunct) => mustMatch(conjunct, statistics));
  return reader.rowGroups.flatMap((group, i) => {
    const open = conjuncts.filter((_, conjunct) => !certain[conjunct][i]);
    return possible[i] ? { reader, group, filter: open.length > 0 ? allOf(open) : undefined } : [];
  });
}

/** Counts the matching rows. A file that matches as a whole is counted from its metadata. */
export async function count(
  table: TableFiles,
  request: Omit<ScanRequest, 'columns' | 'limit'>,
  context: ScanContext,
): Promise<number> {
  const { files, filter, skipping } = request;
  const whole = filter && skipping !== false ? mustMatch(filter, files) : undefined;
  let total = 0;
  const unsettled = planFiles(request).filter((index) => {
    const known = skipping !== false && (filter === undefined || whole?.[index]) ? files.rowCount(index) : undefined;
    total += known ?? 0;
    return known === undefined;
  });
  for await (const batch of scan(table, { ...request, columns: [] }, context, unsettled)) total += batch.length;
  return total;
}
