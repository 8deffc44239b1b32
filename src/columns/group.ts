import { isNested, type Scalar } from '../model/types.ts';
import { isValid } from './bitmap.ts';
import type { Column, Rows } from './column.ts';
import { scalarReader } from './scalars.ts';

/** Hands out the numbers 0, 1, 2… to values in the order that it first sees them. */
class Numbering<T> {
  readonly #numbers = new Map<T, number>();

  get size(): number {
    return this.#numbers.size;
  }

  /** -1 for a new value, unless it may be added. */
  of(value: T, add: boolean): number {
    const known = this.#numbers.get(value);
    if (known !== undefined) return known;
    if (!add) return -1;
    this.#numbers.set(value, this.#numbers.size);
    return this.#numbers.size - 1;
  }
}

/** A `Map` holds fewer entries than this, so two numbers packed with it stay exact. */
const PAIR_BASE = 2 ** 26;

/**
 * Numbers the distinct keys of some columns, across any number of batches, in order of first appearance. As in
 * GROUP BY, null equals null, NaN equals NaN and -0 equals 0.
 */
export class KeyIndex {
  readonly #values: Numbering<Scalar>[] = [];
  /** Numbers each distinct prefix of the key, from the number of the shorter prefix and that of one more value. */
  readonly #prefixes: Numbering<number>[] = [];
  #size = 0;

  /** How many distinct keys have been added. */
  get size(): number {
    return this.#size;
  }

  /** The number of each row's key. */
  add(columns: readonly Column[], length: number): Int32Array {
    const numbers = this.#number(columns, length, true);
    const last = columns.length - 1;
    if (length > 0) this.#size = last < 0 ? 1 : (last === 0 ? this.#values : this.#prefixes)[last].size;
    return numbers;
  }

  /** The number of each row's key, or -1 where it was never added. */
  find(columns: readonly Column[], length: number): Int32Array {
    return this.#number(columns, length, false);
  }

  #number(columns: readonly Column[], length: number, add: boolean): Int32Array {
    let keys: Int32Array | undefined;
    for (const [i, column] of columns.entries()) {
      this.#values[i] ??= new Numbering();
      const numbers = numberValues(column, this.#values[i], add);
      if (keys !== undefined) {
        this.#prefixes[i] ??= new Numbering();
        for (let row = 0; row < length; row++) {
          const known = keys[row] >= 0 && numbers[row] >= 0;
          numbers[row] = known ? this.#prefixes[i].of(keys[row] * PAIR_BASE + numbers[row], add) : -1;
        }
      }
      keys = numbers;
    }
    return keys ?? new Int32Array(length).fill(add || this.#size > 0 ? 0 : -1);
  }
}

const UNSEEN = -2;

function numberValues(column: Column, numbering: Numbering<Scalar>, add: boolean): Int32Array {
  const numbers = new Int32Array(column.length);
  const keyAt = keyReader(column);
  const numberAt = (row: number) => numbering.of(keyAt(row), add);
  if (column.layout !== 'dictionary') {
    for (let row = 0; row < numbers.length; row++) numbers[row] = numberAt(row);
    return numbers;
  }
  const { codes, validity, dictionary } = column;
  const byCode = new Int32Array(dictionary.length + 1).fill(UNSEEN);
  for (let row = 0; row < numbers.length; row++) {
    const code = isValid(validity, row) ? codes[row] : dictionary.length;
    if (byCode[code] === UNSEEN) byCode[code] = numberAt(row);
    numbers[row] = byCode[code];
  }
  return numbers;
}

/** Reads values in a form that a `Map` compares by value, and quickly: a bigint is a number wherever that is exact. */
function keyReader(column: Column): (row: number) => Scalar {
  const read = scalarReader(column);
  if (isNested(column.type) || column.type.kind === 'binary') return (row) => keyText(read(row));
  return (row) => {
    const value = read(row);
    return typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : value;
  };
}

/** A text that two scalars of one type share only if they are equal. */
function keyText(scalar: Scalar): string {
  if (scalar instanceof Uint8Array) return `<${scalar.join()}>`;
  if (Array.isArray(scalar)) return `[${scalar.map(keyText).join()}]`;
  return typeof scalar === 'string' ? JSON.stringify(scalar) : String(scalar);
}

/** The rows that hold each number, for the numbers that occur. */
export function rowsByNumber(numbers: Int32Array): Map<number, Rows> {
  let highest = -1;
  for (let row = 0; row < numbers.length; row++) if (numbers[row] > highest) highest = numbers[row];
  const ends = new Uint32Array(highest + 2);
  for (let row = 0; row < numbers.length; row++) ends[numbers[row] + 1]++;
  const sorted = new Uint32Array(numbers.length);
  const groups = new Map<number, Rows>();
  for (let number = 0; number <= highest; number++) {
    ends[number + 1] += ends[number];
    if (ends[number + 1] > ends[number]) groups.set(number, sorted.subarray(ends[number], ends[number + 1]));
  }
  for (let row = 0; row < numbers.length; row++) sorted[ends[numbers[row]]++] = row;
  return groups;
}
