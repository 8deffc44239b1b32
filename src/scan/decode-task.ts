import type { Batch, Column, Rows } from '../columns/column.ts';
import { pickRows, shiftRows } from '../columns/row-sets.ts';
import { constantColumn } from '../columns/scalars.ts';
import { flattenDeep, take } from '../columns/take.ts';
import { type Expr, select } from '../expression/index.ts';
import { hasCode, LakeError, located } from '../model/errors.ts';
import type { Field, Scalar } from '../model/types.ts';
import { canSkipRows, detach, type EncodedRowGroup, withDecoded } from '../parquet/decode.ts';
import { decodedSize } from '../parquet/footer.ts';
import { leavesOf, type Projection } from '../parquet/projection.ts';

/** Where a file's values of one column come from. */
export interface ColumnSource {
  readonly field: Field;
  /** Absent where every row holds `constant`. */
  readonly projection?: Projection;
  readonly constant: Scalar;
}

/** The part of a scan that runs in a helper: from the bytes of one row group to the wanted rows of some columns. */
export interface DecodeTask extends EncodedRowGroup {
  /** Names the file in messages. */
  readonly file: string;
  readonly sources: readonly ColumnSource[];
  /** The names of the sources to return. The others serve only the filter. */
  readonly wanted: readonly string[];
  /** The candidate rows, sorted and not empty; absent for all of them. */
  readonly rows?: Rows;
  readonly filter?: Expr;
  /** Whether the columns may keep their dictionaries. */
  readonly coded: boolean;
}

export interface DecodeResult {
  readonly columns: readonly Column[];
  /** The rows that passed the filter, if there was one. */
  readonly rows?: Rows;
}

/** Columns are decoded about this many bytes at a time, so that wasm memory stays small and is reused while warm. */
const BYTES_PER_STEP = 2 * 1024 * 1024;

export function runDecodeTask(task: DecodeTask): DecodeResult {
  const { rows, filter, wanted } = task;
  const spanFromFirst = spanOf(task, rows?.[0] ?? 0);
  const keep = (column: Column) => {
    try {
      return detach(task.coded ? column : flattenDeep(column));
    } catch (error) {
      const outgrown = error instanceof RangeError || hasCode(error, 'LimitExceeded');
      throw outgrown ? located(task.file, tooLarge(error)) : error;
    }
  };

  const withBatch = <T>(sources: readonly ColumnSource[], use: (batch: Batch) => T): T => {
    const projections = sources.flatMap(({ projection }) => projection ?? []);
    const span = spanFromFirst.start === 0 || projections.every(canSkipRows) ? spanFromFirst : spanOf(task, 0);
    const { candidates } = span;
    let decoded = false;
    try {
      return withDecoded(task, projections, span, (views) => {
        decoded = true;
        const count = candidates?.length ?? span.end - span.start;
        const columns = sources.map(({ field, projection, constant }) => {
          if (projection === undefined) return constantColumn(field.type, constant, count);
          const view = views.shift() as Column;
          return candidates ? take(view, candidates) : view;
        });
        return use({ fields: sources.map(({ field }) => field), columns, length: count });
      });
    } catch (error) {
      throw decoded ? error : located(task.file, error);
    }
  };

  if (filter === undefined) {
    return { columns: inSteps(task).flatMap((step) => withBatch(step, ({ columns }) => columns.map(keep))) };
  }
  return withBatch(task.sources, (batch) => {
    const passed = select(filter, batch);
    const columns = wanted.map((name) => batch.columns[batch.fields.findIndex((field) => field.name === name)]);
    return {
      columns: columns.map((column) => keep(passed.length === batch.length ? column : take(column, passed))),
      rows: rows ? pickRows(rows, passed) : passed.slice(),
    };
  });
}

/** The rows to decode and, unless all of them are wanted, the candidates' positions among them. */
function spanOf({ rows, rowCount }: DecodeTask, first: number) {
  const last = rows ? rows[rows.length - 1] + 1 : rowCount;
  // The decoder is slower with a window, which pays only if it leaves out a good part.
  const [start, end] = last - first > 0.6 * rowCount ? [0, rowCount] : [first, last];
  return { start, end, candidates: rows && rows.length < end - start ? shiftRows(rows, -start) : undefined };
}

/** An array cannot be allocated, or the strings of a dictionary outgrow 32-bit offsets once each row has its own. */
const tooLarge = (cause: Error) =>
  new LakeError(
    'LimitExceeded',
    'One of its row groups is too large to decode: a column takes over 2 GiB, or memory has run out. ' +
      'Narrow the read with `columns`, `where` or `limit`, or write the table with smaller row groups.',
    { cause },
  );

function inSteps({ sources, chunks }: DecodeTask): ColumnSource[][] {
  const steps: ColumnSource[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const source of sources) {
    if (bytes > BYTES_PER_STEP) {
      steps.push([]);
      bytes = 0;
    }
    steps[steps.length - 1].push(source);
    for (const { column } of source.projection ? leavesOf(source.projection) : []) {
      const chunk = chunks.get(column);
      bytes += chunk ? decodedSize(chunk) : 0;
    }
  }
  return steps;
}
