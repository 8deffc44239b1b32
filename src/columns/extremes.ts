import { isFloating, isNested, type Scalar } from '../model/types.ts';
import { countNulls, isValid } from './bitmap.ts';
import type { BytesColumn, Column, FixedColumn, Validity } from './column.ts';
import { compareBytes } from './compare.ts';
import { usedEntries } from './dictionary.ts';
import { scalarsOf } from './scalars.ts';
import { take } from './take.ts';
import { compareWords, integerWords, widthOf } from './words.ts';

export interface Extremes {
  /** The least value, NaN aside. Null where there is none, and for a nested type. */
  readonly min: Scalar;
  /** The greatest value, likewise. */
  readonly max: Scalar;
  readonly nulls: number;
  readonly hasNaN: boolean;
}

export function extremesOf(column: Column): Extremes {
  const nulls = countNulls(column);
  if (nulls === column.length || isNested(column.type)) return { min: null, max: null, nulls, hasNaN: false };
  const flat = (column.layout === 'dictionary' ? usedEntries(column) : column) as FixedColumn | BytesColumn;
  if (flat.layout === 'fixed' && isFloating(flat.type)) {
    return { ...floatingExtremes(flat.values as Float32Array | Float64Array, flat.validity), nulls };
  }
  let first = 0;
  while (!isValid(flat.validity, first)) first++;
  const rows = flat.layout === 'bytes' ? extremeByteRows(flat, first) : extremeIntegerRows(flat, first);
  const [min, max] = scalarsOf(take(flat, Uint32Array.from(rows)));
  return { min, max, nulls, hasNaN: false };
}

function floatingExtremes(values: Float32Array | Float64Array, validity: Validity): Omit<Extremes, 'nulls'> {
  let min = Infinity;
  let max = -Infinity;
  let hasNaN = false;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if ((value > min && value < max) || !isValid(validity, row)) continue;
    if (Number.isNaN(value)) {
      hasNaN = true;
    } else {
      // These put -0 below 0, so the bounds also hold for engines that tell the two apart.
      min = Math.min(min, value);
      max = Math.max(max, value);
    }
  }
  return min > max ? { min: null, max: null, hasNaN } : { min, max, hasNaN };
}

function extremeIntegerRows(column: FixedColumn, first: number): [number, number] {
  const { validity, length } = column;
  const words = integerWords(column);
  const width = widthOf(column);
  let least = first;
  let greatest = first;
  for (let row = first + 1; row < length; row++) {
    if (!isValid(validity, row)) continue;
    if (compareWords(words, row, words, greatest, width) > 0) greatest = row;
    else if (compareWords(words, row, words, least, width) < 0) least = row;
  }
  return [least, greatest];
}

function extremeByteRows({ offsets, bytes, validity, length }: BytesColumn, first: number): [number, number] {
  let least = first;
  let greatest = first;
  for (let row = first + 1; row < length; row++) {
    if (!isValid(validity, row)) continue;
    const start = offsets[row];
    const end = offsets[row + 1];
    if (compareBytes(bytes, start, end, bytes, offsets[greatest], offsets[greatest + 1]) > 0) greatest = row;
    else if (compareBytes(bytes, start, end, bytes, offsets[least], offsets[least + 1]) < 0) least = row;
  }
  return [least, greatest];
}
