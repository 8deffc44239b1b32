/** The running state of aggregates, for all groups at once. A group is known by its number. */
import { isValid } from '../../columns/bitmap.ts';
import { byteLengthOf, type Column, type FixedColumn, type Rows } from '../../columns/column.ts';
import { comparatorFor } from '../../columns/compare.ts';
import { columnOf, scalarsOf } from '../../columns/scalars.ts';
import { rowComparator } from '../../columns/sort.ts';
import { flatten, flattenDeep, take } from '../../columns/take.ts';
import { withRoom } from '../../columns/word-table.ts';
import { integerWords, WORD } from '../../columns/words.ts';
import { type DataType, DOUBLE, LONG, type Scalar } from '../../model/types.ts';

export interface Accumulator {
  /** Takes in each row's value for the group beside it. There are `size` groups so far. */
  add(groups: Int32Array, size: number, values: Column): void;
  /** About how much memory it holds. */
  byteLength(): number;
  finish(size: number): Column;
}

const doublesOf = (column: Column) => (flatten(column) as FixedColumn).values as Float64Array;

const perGroup = (type: DataType, size: number, resultOf: (group: number) => Scalar): Column =>
  columnOf(
    type,
    Array.from({ length: size }, (_, group) => resultOf(group)),
  );

/** An accumulator that keeps `stride` numbers for each group, side by side, so that a row touches one cache line. */
function tallying(
  type: DataType,
  stride: number,
  update: (state: Float64Array, groups: Int32Array, values: Column) => void,
  resultOf: (state: Float64Array, at: number) => Scalar,
): Accumulator {
  let state = new Float64Array(stride);
  return {
    add(groups, size, values) {
      state = withRoom(state, size * stride);
      update(state, groups, values);
    },
    byteLength: () => state.byteLength,
    finish: (size) => perGroup(type, size, (group) => resultOf(state, group * stride)),
  };
}

function addCounts(state: Float64Array, groups: Int32Array, { validity }: Column): void {
  for (let row = 0; row < groups.length; row++) if (isValid(validity, row)) state[groups[row]]++;
}

export const counting = (): Accumulator => tallying(LONG, 1, addCounts, (state, at) => BigInt(state[at]));

/** Keeps the count and the total. */
function addDoubles(state: Float64Array, groups: Int32Array, column: Column): void {
  const { validity } = column;
  const values = doublesOf(column);
  for (let row = 0; row < groups.length; row++) {
    if (!isValid(validity, row)) continue;
    state[2 * groups[row]]++;
    state[2 * groups[row] + 1] += values[row];
  }
}

export const floatingSum = (finish: (total: number, count: number) => number): Accumulator =>
  tallying(DOUBLE, 2, addDoubles, (state, at) => (state[at] === 0 ? null : finish(state[at + 1], state[at])));

/** Below this, adding a word or a carry to a double is exact. */
const CARRY_AT = 2 ** 52;

/** Keeps the count, a total for each word of the values, and one more for what the highest carries over. */
function addWords(state: Float64Array, groups: Int32Array, column: Column, width: number): void {
  const { validity } = column;
  const words = integerWords(flatten(column) as FixedColumn);
  for (let row = 0; row < groups.length; row++) {
    if (!isValid(validity, row)) continue;
    let at = groups[row] * (width + 2);
    state[at++]++;
    for (let word = row * width, top = word + width - 1; word <= top; word++, at++) {
      const total = state[at] + (word === top ? words[word] : words[word] >>> 0);
      if (Math.abs(total) < CARRY_AT) {
        state[at] = total;
      } else {
        state[at] = total % WORD;
        state[at + 1] += Math.trunc(total / WORD);
      }
    }
  }
}

/** Sums integers or decimals without a bigint for each row. Only the result can overflow, never a step on the way. */
export function exactSum(from: DataType, to: DataType, finish: (total: bigint, count: number) => Scalar): Accumulator {
  const width = from.kind === 'decimal' ? 4 : from.kind === 'long' ? 2 : 1;
  const resultOf = (state: Float64Array, at: number) => {
    let total = 0n;
    for (let word = width; word >= 0; word--) total = (total << 32n) + BigInt(state[at + 1 + word]);
    return state[at] === 0 ? null : finish(total, state[at]);
  };
  return tallying(to, width + 2, (state, groups, column) => addWords(state, groups, column, width), resultOf);
}

/** Keeps the count, the mean and the sum of squared distances from it, by Welford's method, which does not cancel. */
function addMoments(state: Float64Array, groups: Int32Array, column: Column): void {
  const { validity } = column;
  const values = doublesOf(column);
  for (let row = 0; row < groups.length; row++) {
    if (!isValid(validity, row)) continue;
    const at = 3 * groups[row];
    const distance = values[row] - state[at + 1];
    const step = distance / ++state[at];
    state[at + 1] += step;
    state[at + 2] += distance * (distance - step);
  }
}

export const moments = (finish: (squares: number, count: number) => number | null): Accumulator =>
  tallying(DOUBLE, 3, addMoments, (state, at) => finish(state[at + 2], state[at]));

export type Preference = 'min' | 'max' | 'first' | 'last';

/** What an engine spends on a value in an array, beyond its content. */
const SCALAR_OVERHEAD = 24;

/** Keeps one value of each group. A batch's rows compete in place, and only their winners become scalars. */
export function picking(type: DataType, preference: Preference, skipsNulls: boolean): Accumulator {
  const sign = { min: -1, max: 1, first: -1, last: 1 }[preference];
  const byValue = preference === 'min' || preference === 'max';
  const compare = byValue ? comparatorFor(type) : () => 1;
  const kept: (Scalar | undefined)[] = [];
  /** For each group, one more than its best row in the current batch. */
  let leaders = new Float64Array(0);
  let bytes = 0;

  const winnersOf = (groups: Int32Array, values: Column): Rows => {
    const flat = byValue && flatten(values);
    const order = flat ? rowComparator(flat, flat) : () => 1;
    const validity = skipsNulls ? values.validity : null;
    const seen: number[] = [];
    for (let row = 0; row < groups.length; row++) {
      if (!isValid(validity, row)) continue;
      const leader = leaders[groups[row]];
      if (leader === 0) seen.push(groups[row]);
      if (leader === 0 || sign * order(row, (leader | 0) - 1) > 0) leaders[groups[row]] = row + 1;
    }
    const winners = Uint32Array.from(seen, (group) => leaders[group] - 1);
    for (const group of seen) leaders[group] = 0;
    return winners;
  };

  return {
    add(groups, size, values) {
      leaders = withRoom(leaders, size);
      while (kept.length < size) kept.push(undefined);
      const rows = winnersOf(groups, values);
      const winners = flattenDeep(take(values, rows));
      const bytesEach = byteLengthOf({ columns: [winners] }) / rows.length + SCALAR_OVERHEAD;
      for (const [i, value] of scalarsOf(winners).entries()) {
        const held = kept[groups[rows[i]]];
        if (held === undefined) bytes += bytesEach;
        if (held === undefined || sign * compare(value, held) > 0) kept[groups[rows[i]]] = value;
      }
    },
    byteLength: () => bytes + leaders.byteLength,
    finish: (size) => perGroup(type, size, (group) => kept[group] ?? null),
  };
}

/** Keeps every value, and hands those of each group to `finish` in order. */
export function sorting(type: DataType, finish: (sorted: Float64Array) => Scalar): Accumulator {
  const parts: { groups: Int32Array; values: FixedColumn }[] = [];
  let counts = new Float64Array(1);
  let rows = 0;
  return {
    add(groups, size, values) {
      counts = withRoom(counts, size);
      addCounts(counts, groups, values);
      parts.push({ groups, values: flatten(values) as FixedColumn });
      rows += groups.length;
    },
    // A value and its group now, and the value again once it is sorted.
    byteLength: () => 20 * rows + counts.byteLength,
    finish(size) {
      const ends = new Uint32Array(size);
      for (let group = 1; group < size; group++) ends[group] = ends[group - 1] + counts[group - 1];
      const all = new Float64Array(rows);
      for (const { groups, values: column } of parts.splice(0)) {
        const values = doublesOf(column);
        for (let row = 0; row < groups.length; row++) {
          if (isValid(column.validity, row)) all[ends[groups[row]]++] = values[row];
        }
      }
      return perGroup(type, size, (group) =>
        counts[group] === 0 ? null : finish(all.subarray(ends[group] - counts[group], ends[group]).sort()),
      );
    },
  };
}
