import { type DataType, isFloating, isTimestamp } from '../model/types.ts';
import { ansiCast, isExactNumber, scaleOf } from './cast-scalar.ts';
import { allocateFixed, type FixedColumn, type FixedValues, fixedColumn } from './column.ts';
import { DOUBLE_DIGITS, fitsPrecision } from './decimal.ts';
import { extremesOf } from './extremes.ts';
import { SECONDS_PER_DAY } from './temporal.ts';
import { doublesOfWords, integerWords, multiplyWords, resizeWords, widthOf, wordsOf } from './words.ts';

/** The greatest power of ten that is a double. */
const MAX_EXACT_POWER = 22;

/** A cast as a loop over the buffer, or `undefined` where there is no such loop or a row might fail. */
export function castFixed(column: FixedColumn, to: DataType, exact: boolean): FixedColumn | undefined {
  const values = castValues(column, to, exact);
  return values && fixedColumn(to, values, column.validity);
}

function castValues(column: FixedColumn, to: DataType, exact: boolean): FixedValues | undefined {
  const { type: from, values } = column;
  if (isTimestamp(from) && isTimestamp(to)) return values;
  if (isTimestamp(from) && to.kind === 'date') return exact ? undefined : daysOfMicros(wordsOf(values));
  if (isFloating(to)) return isFloating(from) || isExactNumber(from) ? toFloating(column, to, exact) : undefined;
  const widens = from.kind === 'date' ? isTimestamp(to) : isExactNumber(from) && isExactNumber(to);
  if (!widens || scaleOf(to) < scaleOf(from)) return undefined;
  // These casts keep order and lose no digit, so if both extremes fit, everything does.
  const cast = ansiCast(from, to);
  return holdsForExtremes(column, (value) => cast(value) !== undefined) ? scaleUp(column, to) : undefined;
}

function holdsForExtremes(column: FixedColumn, test: (value: bigint) => boolean): boolean {
  const { min, max } = extremesOf(column);
  return min === null || (test(min as bigint) && test(max as bigint));
}

function scaleUp(column: FixedColumn, to: DataType): FixedValues {
  let digits = scaleOf(to) - scaleOf(column.type);
  if (digits === 0 && column.type.kind === to.kind) return column.values;
  const width = widthOf(fixedColumn(to, allocateFixed(to, 0)));
  const words = resizeWords(integerWords(column), widthOf(column), width);
  if (column.type.kind === 'date') multiplyWords(words, width, SECONDS_PER_DAY);
  for (; digits > 0; digits -= 6) multiplyWords(words, width, 10 ** Math.min(digits, 6));
  return width === 1 ? converted(words, to) : new BigInt64Array(words.buffer);
}

/** Numbers in the typed array of a type that is narrower than 64 bits, or floating. */
export function converted(numbers: ArrayLike<number>, to: DataType): FixedValues {
  const values = allocateFixed(to, numbers.length) as Float64Array;
  values.set(numbers);
  return values;
}

function toFloating(column: FixedColumn, to: DataType, exact: boolean): FixedValues | undefined {
  const { type: from, values } = column;
  if (exact && to.kind === 'float' && values.BYTES_PER_ELEMENT >= 4) return undefined;
  if (!(values instanceof BigInt64Array)) return converted(values, to);
  const scale = scaleOf(from);
  if (exact || from.kind === 'decimal') {
    // The quotient of two exact doubles is correctly rounded.
    const short = (value: bigint) => fitsPrecision(value, DOUBLE_DIGITS);
    if (scale > MAX_EXACT_POWER || !holdsForExtremes(column, short)) return undefined;
  }
  const doubles = doublesOfWords(wordsOf(values), widthOf(column));
  const divisor = Number(`1e${scale}`);
  if (scale > 0) for (let row = 0; row < doubles.length; row++) doubles[row] /= divisor;
  return to.kind === 'double' ? doubles : converted(doubles, to);
}

function daysOfMicros(words: Int32Array): Int32Array {
  // A day is a multiple of 2^13 microseconds, and without those bits a timestamp is an exact double.
  const day = (SECONDS_PER_DAY * 1e6) / 2 ** 13;
  const days = new Int32Array(words.length / 2);
  for (let row = 0; row < days.length; row++) {
    days[row] = Math.floor((words[2 * row + 1] * 2 ** 19 + (words[2 * row] >>> 13)) / day);
  }
  return days;
}
