/** The framing of a variant's two parts, from Parquet's VariantEncoding.md. */
import { LakeError } from '../../model/errors.ts';
import { compareBytes } from '../compare.ts';

/** The lowest two bits of a value's first byte. */
export const BASIC = { primitive: 0, shortString: 1, object: 2, array: 3 } as const;

/** The upper six bits of a primitive's first byte. */
export const PRIMITIVE = {
  null: 0,
  true: 1,
  false: 2,
  int8: 3,
  int16: 4,
  int32: 5,
  int64: 6,
  double: 7,
  decimal4: 8,
  decimal8: 9,
  decimal16: 10,
  date: 11,
  timestamp: 12,
  timestampNtz: 13,
  float: 14,
  binary: 15,
  string: 16,
  time: 17,
  timestampNanos: 18,
  timestampNtzNanos: 19,
  uuid: 20,
} as const;

/** The bytes that follow each primitive's first. For a binary or string, these four give the size of the rest. */
export const PRIMITIVE_SIZES = [0, 0, 0, 1, 2, 4, 8, 8, 5, 9, 17, 4, 8, 8, 4, 4, 4, 8, 8, 8, 16];

export const METADATA_VERSION = 1;

/** An object's field, whose `id` indexes the metadata's keys, or an array's element. */
export interface Member {
  readonly id: number;
  readonly value: Uint8Array;
}

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export const textOf = (bytes: Uint8Array): string => decoder.decode(bytes);

export const corruptVariant = (problem: string): LakeError =>
  new LakeError('CorruptTable', `A variant is malformed: ${problem}.`);

export const basicTypeOf = (value: Uint8Array): number => value[0] & 3;

function unsignedAt(bytes: Uint8Array, at: number, size: number): number {
  if (at + size > bytes.length) throw corruptVariant('it is cut short');
  let value = 0;
  for (let i = size - 1; i >= 0; i--) value = value * 256 + bytes[at + i];
  return value;
}

/** The object keys that a variant's metadata lists. */
export function keysOf(metadata: Uint8Array): string[] {
  const header = unsignedAt(metadata, 0, 1);
  if ((header & 15) !== METADATA_VERSION) {
    throw new LakeError('Unsupported', `Version ${header & 15} of the variant encoding is not supported.`);
  }
  const size = (header >>> 6) + 1;
  const count = unsignedAt(metadata, 1, size);
  const text = 1 + (count + 2) * size;
  const keys: string[] = [];
  for (let i = 0, start = text; i < count; i++) {
    const end = text + unsignedAt(metadata, 1 + (i + 2) * size, size);
    if (end < start || end > metadata.length) throw corruptVariant('a key lies outside its metadata');
    keys.push(textOf(metadata.subarray(start, end)));
    start = end;
  }
  return keys;
}

/** Remembers the last result, because neighbouring rows mostly have the same metadata. */
export function perMetadata<T>(read: (metadata: Uint8Array) => T): (metadata: Uint8Array) => T {
  let last: { metadata: Uint8Array; result: T } | undefined;
  return (metadata) => {
    if (!last || compareBytes(last.metadata, 0, last.metadata.length, metadata, 0, metadata.length) !== 0) {
      last = { metadata, result: read(metadata) };
    }
    return last.result;
  };
}

export function keyAt(keys: readonly string[], id: number): string {
  if (id >= keys.length) throw corruptVariant(`its metadata has no key ${id}`);
  return keys[id];
}

/** Where the parts of the object or array at `at` lie. */
function frameAt(bytes: Uint8Array, at: number) {
  const header = bytes[at] >>> 2;
  const isObject = (bytes[at] & 3) === BASIC.object;
  const countSize = header & (isObject ? 16 : 4) ? 4 : 1;
  const idSize = isObject ? ((header >>> 2) & 3) + 1 : 0;
  const offsetSize = (header & 3) + 1;
  const count = unsignedAt(bytes, at + 1, countSize);
  const ids = at + 1 + countSize;
  const offsets = ids + count * idSize;
  const data = offsets + (count + 1) * offsetSize;
  const end = data + unsignedAt(bytes, data - offsetSize, offsetSize);
  return { count, ids, idSize, offsets, offsetSize, data, end };
}

/** Exactly the bytes of the value that starts at `at`. */
export function valueAt(bytes: Uint8Array, at: number): Uint8Array {
  const end = endOfValue(bytes, at);
  if (end > bytes.length) throw corruptVariant('it is cut short');
  return bytes.subarray(at, end);
}

function endOfValue(bytes: Uint8Array, at: number): number {
  const first = unsignedAt(bytes, at, 1);
  const header = first >>> 2;
  if ((first & 3) === BASIC.shortString) return at + 1 + header;
  if ((first & 3) !== BASIC.primitive) return frameAt(bytes, at).end;
  if (header >= PRIMITIVE_SIZES.length) {
    throw new LakeError('Unsupported', `The variant primitive type ${header} is not supported.`);
  }
  const rest = header === PRIMITIVE.binary || header === PRIMITIVE.string ? unsignedAt(bytes, at + 1, 4) : 0;
  return at + 1 + PRIMITIVE_SIZES[header] + rest;
}

/** The fields of an object, or the elements of an array. */
export function membersOf(container: Uint8Array): Member[] {
  const { count, ids, idSize, offsets, offsetSize, data, end } = frameAt(container, 0);
  const members: Member[] = [];
  for (let i = 0, room = end - data; i < count; i++) {
    const value = valueAt(container, data + unsignedAt(container, offsets + i * offsetSize, offsetSize));
    // Members that shared bytes would let a small variant unfold without bound.
    room -= value.length;
    if (room < 0) throw corruptVariant('its members overlap');
    members.push({ id: unsignedAt(container, ids + i * idSize, idSize), value });
  }
  return members;
}
