/** An entry is its number and its length, and then its words. */
const NUMBER = 0;
const LENGTH = 1;
const HEADER = 2;

function hashOf(words: Int32Array, start: number, length: number): number {
  let hash = length;
  for (let at = start; at < start + length; at++) {
    hash = Math.imul(hash ^ words[at], 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash;
}

/** The array, or where it is shorter than `length`, a longer copy that ends in zeros. */
export function withRoom<T extends Int32Array | Float64Array>(array: T, length: number): T {
  if (length <= array.length) return array;
  const longer = new (array.constructor as new (length: number) => T)(Math.max(length, 2 * array.length));
  longer.set(array);
  return longer;
}

/** A hash table that hands out the numbers 0, 1, 2… to runs of words, in the order that it first sees them. */
export class WordTable {
  /** No entry starts at 0, which marks a free slot. */
  #entries = new Int32Array(64);
  #end = 1;
  /** Where entries start, by open addressing. */
  #slots = new Int32Array(64);
  #size = 0;

  get size(): number {
    return this.#size;
  }

  get byteLength(): number {
    return this.#end * 4 + this.#slots.byteLength;
  }

  /** The number of a run of `words`. That of a new one is -1, unless it may be added. */
  numberOf(words: Int32Array, start: number, length: number, add: boolean): number {
    const entries = this.#entries;
    const slots = this.#slots;
    const mask = slots.length - 1;
    for (let slot = hashOf(words, start, length) & mask; ; slot = (slot + 1) & mask) {
      const entry = slots[slot];
      if (entry === 0) return add ? this.#insert(slot, words, start, length) : -1;
      if (entries[entry + LENGTH] !== length) continue;
      let same = 0;
      while (same < length && entries[entry + HEADER + same] === words[start + same]) same++;
      if (same === length) return entries[entry + NUMBER];
    }
  }

  #insert(slot: number, words: Int32Array, start: number, length: number): number {
    const entry = this.#end;
    this.#end += HEADER + length;
    this.#entries = withRoom(this.#entries, this.#end);
    this.#entries[entry + NUMBER] = this.#size++;
    this.#entries[entry + LENGTH] = length;
    for (let i = 0; i < length; i++) this.#entries[entry + HEADER + i] = words[start + i];
    this.#slots[slot] = entry;
    if (2 * this.#size > this.#slots.length) this.#spread();
    return this.#size - 1;
  }

  #spread(): void {
    const entries = this.#entries;
    const slots = new Int32Array(2 * this.#slots.length);
    const mask = slots.length - 1;
    for (let entry = 1; entry < this.#end; entry += HEADER + entries[entry + LENGTH]) {
      let slot = hashOf(entries, entry + HEADER, entries[entry + LENGTH]) & mask;
      while (slots[slot] !== 0) slot = (slot + 1) & mask;
      slots[slot] = entry;
    }
    this.#slots = slots;
  }
}
