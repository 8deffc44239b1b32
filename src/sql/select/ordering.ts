import { type Batch, byteLengthOf, type Rows } from '../../columns/column.ts';
import { concatBatches } from '../../columns/concat.ts';
import { scalarReader } from '../../columns/scalars.ts';
import { sortedRows } from '../../columns/sort.ts';
import { flattenDeep, sliceBatch, takeBatch } from '../../columns/take.ts';
import { isNull, not } from '../../expression/binding/build.ts';
import { constant } from '../../expression/expr.ts';
import { allOf, connect, type Expr, evaluate } from '../../expression/index.ts';
import { BOOLEAN } from '../../model/types.ts';
import { BATCH_ROWS, type Batches, checkBudget, matching } from './batches.ts';
import type { SortKey } from './plan.ts';

const ADVICE = 'Add a LIMIT, select fewer columns, or run the query through lakelet/duckdb.';

/** Sorting fewer rows than this is not worth the better threshold that it would give. */
const SPARE_ROWS = 1024;

/** Each key nests a threshold deeper, so it looks at no more than these. */
const THRESHOLD_KEYS = 8;

/**
 * The first `count` rows in order. Whenever it holds twice as many, it drops all but the best. The last of those then
 * is a threshold, and a plain filter discards the rows that do not come before it.
 */
export async function* ordered(input: Batches, keys: readonly SortKey[], count: number, budget: number): Batches {
  let held: Batch[] = [];
  let [rows, bytes] = [0, 0];
  let thresholds: Expr[] = [];
  const most = 2 * count + SPARE_ROWS;
  for await (const batch of smallAtFirst(input, most)) {
    const { columns, ...candidates } = thresholds.reduce(matching, batch);
    if (candidates.length === 0) continue;
    // A few rows must not keep a large dictionary alive.
    const flat = { ...candidates, columns: columns.map(flattenDeep) };
    held.push(flat);
    rows += flat.length;
    bytes += byteLengthOf(flat);
    if (rows >= most || (bytes > budget && rows > count)) {
      const { all, order } = sorted(held, keys);
      const best = takeBatch(all, order.subarray(0, count));
      [held, rows, bytes] = [[best], count, byteLengthOf(best)];
      const last = sliceBatch(best, count - 1, count);
      // One comparison discards most rows, and only the rest meet the other keys.
      thresholds = [
        before(last, keys.slice(0, 1), true),
        before(last, keys.slice(0, THRESHOLD_KEYS), keys.length > THRESHOLD_KEYS),
      ];
    }
    checkBudget(bytes, budget, 'Sorting these rows', ADVICE);
  }
  if (rows === 0) return;
  const { all, order } = sorted(held.splice(0), keys);
  const best = order.subarray(0, Math.min(count, rows));
  for (let start = 0; start < best.length; start += BATCH_ROWS) {
    yield takeBatch(all, best.subarray(start, start + BATCH_ROWS));
  }
}

const GROWTH = 16;

/** Cuts the first rows into pieces that grow, so that a good threshold is known before a whole row group meets it. */
async function* smallAtFirst(input: Batches, first: number): Batches {
  let size = first;
  for await (const batch of input) {
    let start = 0;
    for (; batch.length - start > size; start += size, size *= GROWTH) yield sliceBatch(batch, start, start + size);
    yield start === 0 ? batch : sliceBatch(batch, start, batch.length);
  }
}

function sorted(batches: readonly Batch[], keys: readonly SortKey[]): { all: Batch; order: Rows } {
  const all = concatBatches(batches[0].fields, batches);
  const columns = keys.map((key) => ({ ...key, column: evaluate(key.expr, all) }));
  return { all, order: sortedRows(columns, all.length) };
}

/** The condition that a row sorts before the one row of a batch, or with `orTies` ties with it. */
function before(last: Batch, keys: readonly SortKey[], orTies: boolean): Expr {
  const orElse = (later: Expr, { expr, descending, nullsFirst }: SortKey): Expr => {
    const value = scalarReader(evaluate(expr, last))(0);
    const missing = isNull(expr);
    if (value === null) return nullsFirst ? allOf([missing, later]) : connect('or', [not(missing), later]);
    const is = (operator: '<' | '>' | '<=' | '>='): Expr => ({
      kind: 'compare',
      type: BOOLEAN,
      operator,
      args: [expr, constant(expr.type, value)],
    });
    const ahead = allOf([is(descending ? '>=' : '<='), connect('or', [is(descending ? '>' : '<'), later])]);
    return nullsFirst ? connect('or', [ahead, missing]) : ahead;
  };
  return keys.reduceRight(orElse, constant(BOOLEAN, orTies));
}
