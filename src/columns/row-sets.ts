import type { Rows } from './column.ts';

/** Sets of rows, as sorted arrays without repeats. */

/** How many of the rows lie before `row`. */
export function countBefore(rows: Rows, row: number): number {
  let low = 0;
  for (let high = rows.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (rows[middle] < row) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The rows of `a` that are not in `b`. */
export function difference(a: Rows, b: Rows): Rows {
  const kept = new Uint32Array(a.length);
  let count = 0;
  for (let i = 0, j = 0; i < a.length; i++) {
    while (j < b.length && b[j] < a[i]) j++;
    if (j === b.length || b[j] !== a[i]) kept[count++] = a[i];
  }
  return kept.slice(0, count);
}

export function shiftRows(rows: Rows, by: number): Rows {
  const shifted = new Uint32Array(rows.length);
  for (let i = 0; i < rows.length; i++) shifted[i] = rows[i] + by;
  return shifted;
}

/** The rows that stand at some positions of `rows`. */
export function pickRows(rows: Rows, positions: Rows): Rows {
  const picked = new Uint32Array(positions.length);
  for (let i = 0; i < picked.length; i++) picked[i] = rows[positions[i]];
  return picked;
}

/** The rows of both, which have none in common. */
export function union(a: Rows, b: Rows): Rows {
  const both = new Uint32Array(a.length + b.length);
  for (let i = 0, j = 0; i + j < both.length; ) both[i + j] = j === b.length || a[i] < b[j] ? a[i++] : b[j++];
  return both;
}

export function joinRows(parts: readonly Rows[]): Rows {
  const joined = new Uint32Array(parts.reduce((total, part) => total + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}
