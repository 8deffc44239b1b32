/** Makes a variant's parts, from the leaves up. */
import { LakeError } from '../../model/errors.ts';
import { type DataType, type Scalar, STRING, typeName } from '../../model/types.ts';
import { comparatorFor } from '../compare.ts';
import { fitsPrecision } from '../decimal.ts';
import { BASIC, METADATA_VERSION, type Member, PRIMITIVE, PRIMITIVE_SIZES } from './layout.ts';

export const VARIANT_NULL = Uint8Array.of(PRIMITIVE.null << 2);

const LONGEST_SHORT_STRING = 63;

const encoder = new TextEncoder();
const compareKeys = comparatorFor(STRING);

const scratch = new DataView(new ArrayBuffer(17));
const scratchBytes = new Uint8Array(scratch.buffer);

/** A primitive whose data has just been put in `scratch`, followed by `rest`. */
function primitive(id: number, rest?: Uint8Array): Uint8Array {
  const size = PRIMITIVE_SIZES[id];
  const value = new Uint8Array(1 + size + (rest?.length ?? 0));
  value[0] = id << 2;
  for (let i = 0; i < size; i++) value[1 + i] = scratchBytes[i];
  if (rest) value.set(rest, 1 + size);
  return value;
}

/** Integers are little-endian, so a narrow one is the first bytes of a wide one. */
function integral(id: number, scalar: Scalar): Uint8Array {
  if (typeof scalar === 'bigint') scratch.setBigInt64(0, scalar, true);
  else scratch.setInt32(0, scalar as number, true);
  return primitive(id);
}

function sized(id: number, bytes: Uint8Array): Uint8Array {
  scratch.setUint32(0, bytes.length, true);
  return primitive(id, bytes);
}

/** A non-null scalar as the variant primitive of the same type. */
export function primitiveValue(type: DataType, scalar: Scalar): Uint8Array {
  switch (type.kind) {
    case 'boolean':
      return primitive(scalar ? PRIMITIVE.true : PRIMITIVE.false);
    case 'byte':
      return integral(PRIMITIVE.int8, scalar);
    case 'short':
      return integral(PRIMITIVE.int16, scalar);
    case 'integer':
      return integral(PRIMITIVE.int32, scalar);
    case 'long':
      return integral(PRIMITIVE.int64, scalar);
    case 'date':
      return integral(PRIMITIVE.date, scalar);
    case 'timestamp':
      return integral(PRIMITIVE.timestamp, scalar);
    case 'timestamp_ntz':
      return integral(PRIMITIVE.timestampNtz, scalar);
    case 'float':
      scratch.setFloat32(0, scalar as number, true);
      return primitive(PRIMITIVE.float);
    case 'double':
      scratch.setFloat64(0, scalar as number, true);
      return primitive(PRIMITIVE.double);
    case 'decimal':
      return decimalValue(scalar as bigint, type.scale);
    case 'binary':
      return sized(PRIMITIVE.binary, scalar as Uint8Array);
    case 'string':
      return stringValue(encoder.encode(scalar as string));
    default:
      throw new LakeError('CorruptTable', `A variant cannot be shredded as ${typeName(type)}.`);
  }
}

function decimalValue(unscaled: bigint, scale: number): Uint8Array {
  scratch.setUint8(0, scale);
  scratch.setBigInt64(1, unscaled, true);
  scratch.setBigInt64(9, unscaled >> 64n, true);
  // Spark also holds the scale to the precision of each width.
  const fits = (digits: number) => scale <= digits && fitsPrecision(unscaled, digits);
  return primitive(fits(9) ? PRIMITIVE.decimal4 : fits(18) ? PRIMITIVE.decimal8 : PRIMITIVE.decimal16);
}

function stringValue(text: Uint8Array): Uint8Array {
  if (text.length > LONGEST_SHORT_STRING) return sized(PRIMITIVE.string, text);
  const value = new Uint8Array(1 + text.length);
  value[0] = (text.length << 2) | BASIC.shortString;
  value.set(text, 1);
  return value;
}

const sizeFor = (largest: number): number => (largest < 2 ** 8 ? 1 : largest < 2 ** 16 ? 2 : largest < 2 ** 24 ? 3 : 4);

const totalSize = (parts: readonly Uint8Array[]): number => parts.reduce((total, part) => total + part.length, 0);

interface Frame {
  readonly first: number;
  readonly countSize: number;
  readonly offsetSize: number;
  readonly ids?: readonly number[];
  readonly idSize?: number;
}

/** Metadata, arrays and objects share one shape: a first byte, a count, any ids, the offsets, and the parts. */
function framed(
  { first, countSize, offsetSize, ids = [], idSize = 0 }: Frame,
  parts: readonly Uint8Array[],
): Uint8Array {
  const data = 1 + countSize + ids.length * idSize + (parts.length + 1) * offsetSize;
  const bytes = new Uint8Array(data + totalSize(parts));
  let at = 0;
  const put = (value: number, size: number) => {
    for (let i = 0; i < size; i++) bytes[at++] = value >>> (8 * i);
  };
  put(first, 1);
  put(parts.length, countSize);
  for (const id of ids) put(id, idSize);
  let offset = 0;
  for (const part of parts) {
    put(offset, offsetSize);
    bytes.set(part, data + offset);
    offset += part.length;
  }
  put(offset, offsetSize);
  return bytes;
}

export function metadataOf(keys: readonly string[]): Uint8Array {
  const parts = keys.map((key) => encoder.encode(key));
  const size = sizeFor(Math.max(parts.length, totalSize(parts)));
  return framed({ first: METADATA_VERSION | ((size - 1) << 6), countSize: size, offsetSize: size }, parts);
}

export function arrayValue(elements: readonly Uint8Array[]): Uint8Array {
  const isLarge = elements.length > 255;
  const offsetSize = sizeFor(totalSize(elements));
  const header = (isLarge ? 4 : 0) | (offsetSize - 1);
  return framed({ first: (header << 2) | BASIC.array, countSize: isLarge ? 4 : 1, offsetSize }, elements);
}

/** An object of fields in any order, whose ids index `keys`. */
export function objectValue(fields: readonly Member[], keys: readonly string[]): Uint8Array {
  const sorted = fields.toSorted((a, b) => compareKeys(keys[a.id], keys[b.id]));
  const values = sorted.map(({ value }) => value);
  const isLarge = fields.length > 255;
  const offsetSize = sizeFor(totalSize(values));
  const idSize = sizeFor(keys.length);
  const header = (isLarge ? 16 : 0) | ((idSize - 1) << 2) | (offsetSize - 1);
  const ids = sorted.map(({ id }) => id);
  return framed({ first: (header << 2) | BASIC.object, countSize: isLarge ? 4 : 1, offsetSize, ids, idSize }, values);
}
