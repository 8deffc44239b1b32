import type { Query } from '../workloads.ts';
import type { PlainBatch } from './contender.ts';
import type { Values } from './filter.ts';

// The loops that the user of a bare Parquet reader writes to group and rank what it decoded.

/** The columns of one decoded batch, by name. */
export type Columns = (name: string) => Values;

/** What makes the answer of the decoded batches, if the query groups or ranks. */
export function summaryFor({ columns = [], group, top }: Query): ((batches: Columns[]) => PlainBatch) | undefined {
  if (group) return (batches) => totals(batches, group);
  return top && ((batches) => greatest(batches, top, columns));
}

function totals(batches: readonly Columns[], { by, sum }: NonNullable<Query['group']>): PlainBatch {
  const groups = new Map<unknown, { rows: number; total: number }>();
  for (const valuesOf of batches) {
    const [keys, values] = [valuesOf(by), valuesOf(sum)];
    for (let row = 0; row < keys.length; row++) {
      const key = keys.at(row);
      let group = groups.get(key);
      if (group === undefined) {
        group = { rows: 0, total: 0 };
        groups.set(key, group);
      }
      group.rows++;
      group.total += values.at(row) as number;
    }
  }
  return {
    [by]: [...groups.keys()],
    n: Array.from(groups.values(), ({ rows }) => rows),
    [sum]: Array.from(groups.values(), ({ total }) => Math.round(total * 100) / 100),
  };
}

/** Scans one column against the least value kept so far; only the winners' other values are taken. */
function greatest(batches: readonly Columns[], { by, ties, count }: NonNullable<Query['top']>, names: string[]) {
  let best: { value: number; tie: number; valuesOf: Columns; row: number }[] = [];
  const ranked = () => best.sort((a, b) => b.value - a.value || a.tie - b.tie).slice(0, count);
  let least = -Infinity;
  for (const valuesOf of batches) {
    const [values, tieBreakers] = [valuesOf(by), valuesOf(ties)];
    for (let row = 0; row < values.length; row++) {
      const value = values.at(row) as number;
      if (value < least) continue;
      if (best.push({ value, tie: Number(tieBreakers.at(row)), valuesOf, row }) < 2 * count) continue;
      best = ranked();
      least = best[count - 1].value;
    }
  }
  best = ranked();
  return Object.fromEntries(names.map((name) => [name, best.map(({ valuesOf, row }) => valuesOf(name).at(row))]));
}
