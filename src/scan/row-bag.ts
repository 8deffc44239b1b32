import { isValid } from '../columns/bitmap.ts';
import type { Column } from '../columns/column.ts';
import { WordTable, withRoom } from '../columns/word-table.ts';
import { integerWords, widthOf, wordsOf } from '../columns/words.ts';
import { LakeError } from '../model/errors.ts';
import { isFloating } from '../model/types.ts';

const MAX_BYTES = 2 ** 30;

/**
 * Rows with their numbers of copies. Each distinct row is kept once, as words in one array, so that millions of wide
 * rows take about the memory that their columns do. Rows are equal if they are the same: -0 is not 0, and NaN is NaN.
 */
export class RowBag {
  readonly #rows = new WordTable();
  /** By a row's number in the table. */
  readonly #copies: number[] = [];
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
    const numberAt = this.#numberer(columns, true);
    for (let row = 0; row < length; row++) {
      const number = numberAt(row);
      if (number < this.#copies.length) this.#copies[number]++;
      else this.#copies.push(1);
      if (this.#rows.byteLength > MAX_BYTES) throw new LakeError('LimitExceeded', this.#refusal);
    }
    this.#size += length;
  }

  /** Takes out one copy for each row. The mask is set for the rows that found one. */
  remove(columns: readonly Column[], length: number): Uint8Array {
    const numberAt = this.#numberer(columns, false);
    const found = new Uint8Array(length);
    for (let row = 0; row < length; row++) {
      const number = numberAt(row);
      if (number < 0 || this.#copies[number] === 0) continue;
      this.#copies[number]--;
      this.#size--;
      found[row] = 1;
    }
    return found;
  }

  /** Spells a row out and looks it up. */
  #numberer(columns: readonly Column[], add: boolean): (row: number) => number {
    let words = new Int32Array(256);
    let length = 0;
    const spell = spellerOfAll(columns, (word) => {
      if (length === words.length) words = withRoom(words, length + 1);
      words[length++] = word;
    });
    return (row) => {
      length = 0;
      spell(row);
      return this.#rows.numberOf(words, 0, length, add);
    };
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
