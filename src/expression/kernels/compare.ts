import { intersectValidity } from '../../columns/bitmap.ts';
import type { BytesColumn, Column, FixedColumn, FlatColumn } from '../../columns/column.ts';
import { compareBytes, compareFloating } from '../../columns/compare.ts';
import { type RowComparator, rowComparator } from '../../columns/sort.ts';
import { flatten, slice } from '../../columns/take.ts';
import { compareWords, integerWords, widthOf } from '../../columns/words.ts';
import { isFloating } from '../../model/types.ts';
import type { Comparison } from '../expr.ts';
import { booleanColumn, lengthOf, markWhere, stepOf, validityOver } from './operands.ts';

export const LESS = 1;
export const EQUAL = 2;
export const GREATER = 4;

/** The orders for which each operator is true. One loop then serves all six, without a branch. */
export const ORDERS: Readonly<Record<Comparison, number>> = {
  '=': EQUAL,
  '!=': LESS | GREATER,
  '<': LESS,
  '<=': LESS | EQUAL,
  '>': GREATER,
  '>=': GREATER | EQUAL,
};

const holds = (orders: number, sign: number): number => (orders >> (+(sign >= 0) + +(sign > 0))) & 1;

/** Compares two operands of one type, row by row. */
export function compareOperands(operator: Comparison, left: Column, right: Column): FixedColumn {
  const mask = new Uint8Array(lengthOf([left, right]));
  const validity = intersectValidity(validityOver(left, mask.length), validityOver(right, mask.length));
  const [a, b, orders] = [flatten(left), flatten(right), ORDERS[operator]];
  if (a.layout === 'fixed' && b.layout === 'fixed') compareFixed(mask, orders, a, b);
  else if (a.layout === 'bytes' && b.layout === 'bytes') compareStrings(mask, orders, a, b);
  else compareRows(mask, orders, rowComparator(a, b), stepOf(a), stepOf(b));
  return booleanColumn(mask, validity);
}

// Each loop below meets one kind of typed array only, which is what lets an engine compile it to plain loads.

const doublesOf = ({ values }: FixedColumn): Float64Array =>
  values instanceof Float64Array ? values : new Float64Array(values as Float32Array);

function compareFixed(mask: Uint8Array, orders: number, left: FixedColumn, right: FixedColumn): void {
  const [i, j] = [stepOf(left), stepOf(right)];
  if (isFloating(left.type)) {
    const [a, b] = [doublesOf(left), doublesOf(right)];
    if (j === 0 && !Number.isNaN(b[0])) compareToDouble(mask, orders, a, b[0]);
    else compareDoubles(mask, orders, a, i, b, j);
    return;
  }
  const [a, b, width] = [integerWords(left), integerWords(right), widthOf(left)];
  if (j === 0 && width === 1) compareToWord(mask, orders, a, b[0]);
  else if (j === 0 && width === 2) compareToLong(mask, orders, a, b[0], b[1]);
  else compareIntegers(mask, orders, a, i, b, j, width);
}

function compareToDouble(mask: Uint8Array, orders: number, values: Float64Array, bound: number): void {
  // NaN fails both tests, which makes it the greatest.
  for (let row = 0; row < mask.length; row++)
    mask[row] = (orders >> (2 - +(values[row] <= bound) - +(values[row] < bound))) & 1;
}

function compareToWord(mask: Uint8Array, orders: number, values: Int32Array, bound: number): void {
  for (let row = 0; row < mask.length; row++)
    mask[row] = (orders >> (+(values[row] >= bound) + +(values[row] > bound))) & 1;
}

function compareToLong(mask: Uint8Array, orders: number, words: Int32Array, low: number, high: number): void {
  const bound = low ^ (1 << 31);
  for (let row = 0; row < mask.length; row++) {
    const lower = words[2 * row] ^ (1 << 31);
    const upper = words[2 * row + 1];
    mask[row] = holds(orders, 2 * (+(upper > high) - +(upper < high)) + +(lower > bound) - +(lower < bound));
  }
}

function compareDoubles(
  mask: Uint8Array,
  orders: number,
  a: Float64Array,
  i: number,
  b: Float64Array,
  j: number,
): void {
  for (let row = 0; row < mask.length; row++) mask[row] = holds(orders, compareFloating(a[row * i], b[row * j]));
}

function compareIntegers(
  mask: Uint8Array,
  orders: number,
  a: Int32Array,
  i: number,
  b: Int32Array,
  j: number,
  width: number,
): void {
  for (let row = 0; row < mask.length; row++) mask[row] = holds(orders, compareWords(a, row * i, b, row * j, width));
}

function compareStrings(mask: Uint8Array, orders: number, left: BytesColumn, right: BytesColumn): void {
  const [{ offsets: at, bytes: a }, { offsets: bt, bytes: b }] = [left, right];
  const [i, j] = [stepOf(left), stepOf(right)];
  const lengthsDecide = orders === ORDERS['='] || orders === ORDERS['!='];
  for (let row = 0; row < mask.length; row++) {
    const aStart = at[row * i];
    const aEnd = at[row * i + 1];
    const bStart = bt[row * j];
    const bEnd = bt[row * j + 1];
    const differ = lengthsDecide && aEnd - aStart !== bEnd - bStart;
    mask[row] = holds(orders, differ ? 1 : compareBytes(a, aStart, aEnd, b, bStart, bEnd));
  }
}

function compareRows(mask: Uint8Array, orders: number, compare: RowComparator, i: number, j: number): void {
  for (let row = 0; row < mask.length; row++) mask[row] = holds(orders, compare(row * i, row * j));
}

/** The first of `count` sorted values that is not below a row, or `count`. */
export function lowerBound(compare: RowComparator, row: number, count: number): number {
  let low = 0;
  for (let high = count; low < high; ) {
    const middle = (low + high) >>> 1;
    if (compare(row, middle) > 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Up to this many values, a pass for each beats a search for each row. */
const FEW_VALUES = 4;

/** Whether each row is one of some sorted values. */
export function isIn(operand: Column, sorted: FlatColumn): FixedColumn {
  const column = flatten(operand);
  const mask = new Uint8Array(column.length);
  if (sorted.length <= FEW_VALUES) {
    for (let i = 0; i < sorted.length; i++)
      markWhere(mask, compareOperands('=', column, slice(sorted, i, i + 1)), true);
  } else {
    const compare = rowComparator(column, sorted);
    for (let row = 0; row < mask.length; row++) {
      mask[row] = +(compare(row, lowerBound(compare, row, sorted.length - 1)) === 0);
    }
  }
  return booleanColumn(mask, column.validity);
}

/** Whether each string of one operand begins, or ends, with that of another. */
export function hasAffix(side: 'start' | 'end', texts: BytesColumn, affixes: BytesColumn): Uint8Array {
  const mask = new Uint8Array(lengthOf([texts, affixes]));
  const [i, j] = [stepOf(texts), stepOf(affixes)];
  for (let row = 0; row < mask.length; row++) {
    const from = affixes.offsets[row * j];
    const size = affixes.offsets[row * j + 1] - from;
    const spare = texts.offsets[row * i + 1] - texts.offsets[row * i] - size;
    const start = texts.offsets[row * i] + (side === 'end' ? spare : 0);
    mask[row] = +(spare >= 0 && compareBytes(texts.bytes, start, start + size, affixes.bytes, from, from + size) === 0);
  }
  return mask;
}
