import { isValid } from '../columns/bitmap.ts';
import type { Column } from '../columns/column.ts';
import { integerWords, widthOf, wordsOf } from '../columns/words.ts';
import { LakeError } from '../model/errors.ts';
import { isFloating } from '../model/types.ts';

const MAX_WORDS = 2 ** 28;
/** An entry is its hash, its number of copies and its length in words, and then its values. */
const HASH = 0;
const COPIES = 1;
const LENGTH = 2;
const HEADER = 3;

/**
 * Rows with their numbers of copies. Each distinct row is kept once, as words in one array, so that millions of wide
 * rows take about the memory that their columns do. Rows are equal if they are the same: -0 is not 0, and NaN is NaN.
 */
export class RowBag {
  /** The entries, then the row that is being looked up. No entry starts at 0, which marks a free slot. */
  #words = new Int32Array(1024);
  #entriesEnd = 1;
  #rowEnd = 1;
  /** An open-addressed table of where entries start. */
  #slots = new Int32Array(1024);
  #entries = 0;
  #size = 0;
  readonly #refusal: string;

  /** `refusal` is the message for when the distinct rows take more than 1 GiB. */
  constructor(refusal: string) {
    this.#refusal = refusal;
  }

  /** How many rows it holds, copies included. */
  get size(): number {
    return this.#size;
  }

  add(columns: readonly Column[], length: number): void {
    const spell = this.#spellerOfAll(columns);
    for (let row = 0; row < length; row++) {
      const slot = this.#slotOf(spell, row);
      if (this.#slots[slot] === 0) {
        this.#slots[slot] = this.#entriesEnd;
        this.#entriesEnd = this.#rowEnd;
        this.#entries++;
      }
      this.#words[this.#slots[slot] + COPIES]++;
      if (2 * this.#entries > this.#slots.length) this.#spread();
    }
    this.#size += length;
  }

  /** Takes out one copy for each row. The mask is set for the rows that found one. */
  remove(columns: readonly Column[], length: number): Uint8Array {
    const spell = this.#spellerOfAll(columns);
    const found = new Uint8Array(length);
    for (let row = 0; row < length; row++) {
      const entry = this.#slots[this.#slotOf(spell, row)];
      if (entry === 0 || this.#words[entry + COPIES] === 0) continue;
      this.#words[entry + COPIES]--;
      this.#size--;
      found[row] = 1;
    }
    return found;
  }

  /** Spells a row out behind the entries, and finds the slot of its equal or else a free one. */
  #slotOf(spell: Speller, row: number): number {
    const start = this.#entriesEnd;
    this.#rowEnd = start;
    for (let i = 0; i < HEADER; i++) this.#push(0);
    spell(row);
    const words = this.#words;
    const length = this.#rowEnd - start;
    let hash = 0;
    for (let at = start + HEADER; at < start + length; at++) {
      hash = Math.imul(hash ^ words[at], 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    words[start + HASH] = hash;
    words[start + LENGTH] = length;

    const mask = this.#slots.length - 1;
    for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
      const entry = this.#slots[slot];
      if (entry === 0) return slot;
      if (words[entry + HASH] !== hash) continue;
      let same = LENGTH;
      while (same < length && words[entry + same] === words[start + same]) same++;
      if (same === length) return slot;
    }
  }

  #spread(): void {
    const slots = new Int32Array(2 * this.#slots.length);
    const mask = slots.length - 1;
    for (let entry = 1; entry < this.#entriesEnd; entry += this.#words[entry + LENGTH]) {
      let slot = this.#words[entry + HASH] & mask;
      while (slots[slot] !== 0) slot = (slot + 1) & mask;
      slots[slot] = entry;
    }
    this.#slots = slots;
  }

  #push(word: number): void {
    if (this.#rowEnd === this.#words.length) {
      if (this.#rowEnd >= MAX_WORDS) throw new LakeError('LimitExceeded', this.#refusal);
      const words = new Int32Array(2 * this.#rowEnd);
      words.set(this.#words);
      this.#words = words;
    }
    this.#words[this.#rowEnd++] = word;
  }

  #spellerOfAll(columns: readonly Column[]): Speller {
    return spellerOfAll(columns, (word) => this.#push(word));
  }
}

/** Pushes words that only equal values share, and that are no prefix of another value's. */
type Speller = (row: number) => void;
type Push = (word: number) => void;

/** Nulls are flagged 32 columns to a word, and have no other. */
function spellerOfAll(columns: readonly Column[], push: Push): Speller {
  const spellers = columns.map((column) => spellerOf(column, push));
  return (row) => {
    for (let first = 0; first < columns.length; first += 32) {
      const end = Math.min(first + 32, columns.length);
      let present = 0;
      for (let i = first; i < end; i++) present |= Number(isValid(columns[i].validity, row)) << i;
      push(present);
      for (let i = first; i < end; i++) if ((present >>> i) & 1) spellers[i](row);
    }
  };
}

function spellerOf(column: Column, push: Push): Speller {
  switch (column.layout) {
    case 'fixed': {
      const { type, values } = column;
      // Writers need not keep the bits of a NaN.
      const plain = isFloating(type) && (values as Float64Array).map((value) => (Number.isNaN(value) ? NaN : value));
      const [words, width] = [plain ? wordsOf(plain) : integerWords(column), widthOf(column)];
      return (row) => {
        for (let at = row * width; at < (row + 1) * width; at++) push(words[at]);
      };
    }
    case 'bytes': {
      const { offsets, bytes } = column;
      return (row) => {
        const end = offsets[row + 1];
        push(end - offsets[row]);
        for (let at = offsets[row]; at < end; ) {
          let word = 0;
          for (const stop = Math.min(at + 4, end); at < stop; at++) word = (word << 8) | bytes[at];
          push(word);
        }
      };
    }
    case 'list': {
      const { offsets } = column;
      const item = spellerOfAll([column.items], push);
      return (row) => {
        push(offsets[row + 1] - offsets[row]);
        for (let at = offsets[row]; at < offsets[row + 1]; at++) item(at);
      };
    }
    case 'struct':
      return spellerOfAll(column.children, push);
    case 'dictionary': {
      const entry = spellerOf(column.dictionary, push);
      return (row) => entry(column.codes[row]);
    }
  }
}
