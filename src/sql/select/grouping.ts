import { type Batch, byteLengthOf, type Column, fixedColumn, type Rows } from '../../columns/column.ts';
import { concat } from '../../columns/concat.ts';
import { firstRows, KeyIndex } from '../../columns/group.ts';
import { flattenDeep, take, takeBatch } from '../../columns/take.ts';
import { evaluate, select } from '../../expression/index.ts';
import { INTEGER } from '../../model/types.ts';
import type { Accumulator } from './accumulators.ts';
import { type Batches, checkBudget } from './batches.ts';
import type { Grouping } from './plan.ts';
import type { AggregateCall } from './scope.ts';

const ADVICE = 'Filter the rows, group by fewer values, or run the query through lakelet/duckdb.';

/** A row for each group, in order of first appearance. Without aggregates, each is given as soon as it is met. */
export async function* grouped(input: Batches, { keys, aggregates, fields }: Grouping, budget: number): Batches {
  const index = new KeyIndex();
  const running = aggregates.map((call) => new RunningAggregate(call, keys.length > 0));
  const held: Column[][] = keys.map(() => []);
  const streams = keys.length > 0 && aggregates.length === 0;
  let keyBytes = 0;
  for await (const batch of input) {
    const known = index.size;
    const values = keys.map((key) => evaluate(key, batch));
    const groups = index.add(values, batch.length);
    for (const aggregate of running) aggregate.add(batch, groups, index.size);
    if (index.size > known) {
      const rows = firstRows(groups, known);
      const columns = values.map((column) => flattenDeep(take(column, rows)));
      if (streams) {
        yield { fields, columns, length: rows.length };
      } else {
        for (const [i, column] of columns.entries()) held[i].push(column);
        keyBytes += byteLengthOf({ columns });
      }
    }
    const bytes = running.reduce((total, { byteLength }) => total + byteLength, index.byteLength + keyBytes);
    checkBudget(bytes, budget, 'Grouping these rows', ADVICE);
  }
  // Without keys there is one group, even of no rows.
  const length = keys.length === 0 ? 1 : index.size;
  if (streams || length === 0) return;
  const columns = keys.map(({ type }, i) => concat(type, held[i]));
  yield { fields, columns: [...columns, ...running.map((aggregate) => aggregate.finish(length))], length };
}

function groupsAt(groups: Int32Array, rows: Rows): Int32Array {
  const picked = new Int32Array(rows.length);
  for (let i = 0; i < rows.length; i++) picked[i] = groups[rows[i]];
  return picked;
}

/** Feeds an accumulator the rows that its FILTER and DISTINCT let through. */
class RunningAggregate {
  readonly #call: AggregateCall;
  readonly #hasKeys: boolean;
  readonly #accumulator: Accumulator;
  /** The pairs of a group and a value that DISTINCT has met. */
  readonly #seen = new KeyIndex();

  constructor(call: AggregateCall, hasKeys: boolean) {
    this.#call = call;
    this.#hasKeys = hasKeys;
    this.#accumulator = call.start();
  }

  get byteLength(): number {
    return this.#accumulator.byteLength() + this.#seen.byteLength;
  }

  add(batch: Batch, allGroups: Int32Array, size: number): void {
    const { input, filter, distinct } = this.#call;
    const kept = filter && select(filter, batch);
    let groups = kept ? groupsAt(allGroups, kept) : allGroups;
    let values = evaluate(input, kept ? takeBatch(batch, kept) : batch);
    if (distinct) {
      const known = this.#seen.size;
      const key = this.#hasKeys ? [fixedColumn(INTEGER, groups), values] : [values];
      const fresh = firstRows(this.#seen.add(key, groups.length), known);
      [groups, values] = [groupsAt(groups, fresh), take(values, fresh)];
    }
    this.#accumulator.add(groups, size, values);
  }

  finish(size: number): Column {
    return this.#accumulator.finish(size);
  }
}
