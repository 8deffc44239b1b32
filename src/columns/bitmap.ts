import type { Rows, Validity } from './column.ts';

export const bitAt = (bits: Uint8Array, index: number): number => (bits[index >>> 3] >>> (index & 7)) & 1;

export const isValid = (validity: Validity, row: number): boolean => validity === null || bitAt(validity, row) === 1;

export function setBit(bits: Uint8Array, index: number): void {
  bits[index >>> 3] |= 1 << (index & 7);
}

export function clearBit(bits: Uint8Array, index: number): void {
  bits[index >>> 3] &= ~(1 << (index & 7));
}

export const noBits = (length: number): Uint8Array => new Uint8Array((length + 7) >>> 3);

export const allBits = (length: number): Uint8Array => noBits(length).fill(0xff);

/** Packs a mask of one byte per row, each 0 or 1. */
export function packBits(mask: Uint8Array): Uint8Array {
  const bits = noBits(mask.length);
  for (let i = 0; i < mask.length; i++) bits[i >>> 3] |= mask[i] << (i & 7);
  return bits;
}

export function unpackBits(bits: Uint8Array, start: number, length: number): Uint8Array {
  const mask = new Uint8Array(length);
  for (let i = 0; i < length; i++) mask[i] = bitAt(bits, start + i);
  return mask;
}

/** A copy of `length` bits from `start`. */
export function sliceBits(bits: Uint8Array, start: number, length: number): Uint8Array {
  if (start % 8 === 0) return new Uint8Array(bits.subarray(start / 8, (start + length + 7) >>> 3));
  return packBits(unpackBits(bits, start, length));
}

/** Valid where both are. */
export function intersectValidity(a: Validity, b: Validity): Validity {
  if (a === null || b === null) return a ?? b;
  const both = new Uint8Array(Math.min(a.length, b.length));
  for (let i = 0; i < both.length; i++) both[i] = a[i] & b[i];
  return both;
}

const BITS_SET = new Uint8Array(256);
for (let byte = 1; byte < 256; byte++) BITS_SET[byte] = (byte & 1) + BITS_SET[byte >>> 1];

export function countNulls({ validity, length }: { validity: Validity; length: number }): number {
  if (validity === null) return 0;
  const wholeBytes = length >>> 3;
  let valid = 0;
  for (let i = 0; i < wholeBytes; i++) valid += BITS_SET[validity[i]];
  for (let row = wholeBytes * 8; row < length; row++) valid += bitAt(validity, row);
  return length - valid;
}

/** The rows at which a mask of one byte per row is set. */
export function rowsOfMask(mask: Uint8Array): Rows {
  const rows = new Uint32Array(countSet(mask));
  if (rows.length * SPARSE < mask.length) {
    for (let next = 0, row = -1; next < rows.length; next++) rows[next] = row = mask.indexOf(1, row + 1);
    return rows;
  }
  // Writing every row and advancing only on a hit leaves no branch to mispredict.
  for (let row = 0, next = 0; next < rows.length; row++) {
    rows[next] = row;
    next += mask[row];
  }
  return rows;
}

/** With fewer hits than one in this many rows, the native search for each beats a loop over all. */
const SPARSE = 32;

/** Adds up four bytes at a time: the multiplication gathers their sum in the top byte. */
function countSet(mask: Uint8Array): number {
  const view = new DataView(mask.buffer, mask.byteOffset, mask.length);
  let count = 0;
  let row = 0;
  for (const end = mask.length - 3; row < end; row += 4)
    count += Math.imul(view.getInt32(row, true), 0x01010101) >>> 24;
  for (; row < mask.length; row++) count += mask[row];
  return count;
}

/** The rows from `start` up to, and not including, `end`. */
export function rowRange(start: number, end: number): Rows {
  const rows = new Uint32Array(end - start);
  for (let i = 0; i < rows.length; i++) rows[i] = start + i;
  return rows;
}
