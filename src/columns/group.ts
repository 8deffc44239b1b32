import { type Scalar, STRING } from '../model/types.ts';
import { isValid } from './bitmap.ts';
import type { BytesColumn, Column, DictionaryColumn, FixedColumn, FlatColumn, Rows } from './column.ts';
import { columnOf, scalarsOf } from './scalars.ts';
import { flatten } from './take.ts';
import { WordTable } from './word-table.ts';
import { keyWords } from './words.ts';

/**
 * Numbers the distinct keys of some columns, across any number of batches, in order of first appearance. As in
 * GROUP BY, null equals null, NaN equals NaN and -0 equals 0.
 */
export class KeyIndex {
  readonly #values: WordTable[] = [];
  /** Numbers each distinct prefix of the key, from the number of the shorter prefix and that of one more value. */
  readonly #prefixes: WordTable[] = [];
  #size = 0;

  /** How many distinct keys have been added. */
  get size(): number {
    return this.#size;
  }

  get byteLength(): number {
    return [...this.#values, ...this.#prefixes].reduce((total, table) => total + table.byteLength, 0);
  }

  /** The number of each row's key. */
  add(columns: readonly Column[], length: number): Int32Array {
    const numbers = this.#number(columns, length, true);
    if (length > 0) this.#size = (this.#prefixes.at(-1) ?? this.#values.at(0))?.size ?? 1;
    return numbers;
  }

  /** The number of each row's key, or -1 where it was never added. */
  find(columns: readonly Column[], length: number): Int32Array {
    return this.#number(columns, length, false);
  }

  #number(columns: readonly Column[], length: number, add: boolean): Int32Array {
    let keys: Int32Array | undefined;
    for (const [i, column] of columns.entries()) {
      this.#values[i] ??= new WordTable();
      const numbers = numberValues(column, this.#values[i], add);
      if (keys !== undefined) {
        this.#prefixes[i - 1] ??= new WordTable();
        numberPairs(keys, numbers, this.#prefixes[i - 1], add);
      }
      keys = numbers;
    }
    return keys ?? new Int32Array(length).fill(add || this.#size > 0 ? 0 : -1);
  }
}

/** The rows that brought new keys to an index, given their numbers and how many keys it had before. */
export function firstRows(numbers: Int32Array, known: number): Rows {
  const rows = new Uint32Array(numbers.length);
  let count = 0;
  for (let row = 0; row < numbers.length; row++) if (numbers[row] === known + count) rows[count++] = row;
  return rows.subarray(0, count);
}

/** Puts the number of each pair in place of its second half. No pair with a -1 is ever added, so none is found. */
function numberPairs(firsts: Int32Array, seconds: Int32Array, table: WordTable, add: boolean): void {
  const pair = new Int32Array(2);
  for (let row = 0; row < seconds.length; row++) {
    pair[0] = firsts[row];
    pair[1] = seconds[row];
    seconds[row] = table.numberOf(pair, 0, 2, add);
  }
}

/** A null is the run of no words; every value has at least one. */
const NULL_KEY = new Int32Array(0);

function numberValues(column: Column, table: WordTable, add: boolean): Int32Array {
  if (column.layout === 'dictionary' && column.dictionary.length <= column.length) {
    return numberCodes(column, table, add);
  }
  const { validity, length } = column;
  const numbers = new Int32Array(length);
  const numberAt = numberer(flatten(column), table, add);
  for (let row = 0; row < length; row++) {
    numbers[row] = isValid(validity, row) ? numberAt(row) : table.numberOf(NULL_KEY, 0, 0, add);
  }
  return numbers;
}

const UNSEEN = -2;

function numberCodes({ codes, validity, dictionary, length }: DictionaryColumn, table: WordTable, add: boolean) {
  const numbers = new Int32Array(length);
  const numberAt = numberer(dictionary, table, add);
  const nullCode = dictionary.length;
  const byCode = new Int32Array(nullCode + 1).fill(UNSEEN);
  for (let row = 0; row < length; row++) {
    const code = isValid(validity, row) ? codes[row] : nullCode;
    if (byCode[code] === UNSEEN) byCode[code] = code < nullCode ? numberAt(code) : table.numberOf(NULL_KEY, 0, 0, add);
    numbers[row] = byCode[code];
  }
  return numbers;
}

/** Looks up the value of a row that is not null. */
type Numberer = (row: number) => number;

function numberer(column: FlatColumn, table: WordTable, add: boolean): Numberer {
  if (column.layout === 'fixed') return fixedNumberer(column, table, add);
  const texts = column.layout === 'bytes' ? column : columnOf(STRING, scalarsOf(column).map(keyText));
  return bytesNumberer(texts as BytesColumn, table, add);
}

function fixedNumberer(column: FixedColumn, table: WordTable, add: boolean): Numberer {
  const { words, width } = keyWords(column);
  return (row) => {
    const start = row * width;
    // Words that only repeat the sign are left off, which makes most longs and decimals one word.
    let length = width;
    while (length > 1 && words[start + length - 1] === words[start + length - 2] >> 31) length--;
    return table.numberOf(words, start, length, add);
  };
}

function bytesNumberer({ offsets, bytes }: BytesColumn, table: WordTable, add: boolean): Numberer {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let words = new Int32Array(16);
  return (row) => {
    let at = offsets[row];
    const end = offsets[row + 1];
    const whole = (end - at) >>> 2;
    if (whole >= words.length) words = new Int32Array(2 * whole);
    for (let i = 0; i < whole; i++, at += 4) words[i] = view.getInt32(at, true);
    // The leading 1 tells how many bytes the last word holds.
    let rest = 1;
    while (at < end) rest = (rest << 8) | bytes[at++];
    words[whole] = rest;
    return table.numberOf(words, 0, whole + 1, add);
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
