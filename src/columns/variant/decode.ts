import { LakeError } from '../../model/errors.ts';
import {
  DATE,
  type DataType,
  decimal,
  LONG,
  MAX_DECIMAL_PRECISION,
  MAX_NESTING,
  type Scalar,
  TIMESTAMP,
} from '../../model/types.ts';
import { isoTimestamp } from '../iso.ts';
import { floorDivide, padded } from '../temporal.ts';
import { BASIC, basicTypeOf, corruptVariant, keyAt, membersOf, PRIMITIVE, textOf, valueAt } from './layout.ts';

/** JSON's values, binaries, and whatever stands for the longs, decimals and times that JavaScript has no type for. */
export type Decoded<Leaf> =
  null | boolean | number | string | Uint8Array | Leaf | Decoded<Leaf>[] | { [key: string]: Decoded<Leaf> };

/** Decodes a variant's value part, given the keys in its metadata. */
export function decodeVariant<Leaf>(
  keys: readonly string[],
  bytes: Uint8Array,
  leafOf: (type: DataType, scalar: Scalar) => Leaf,
): Decoded<Leaf> {
  const decode = (value: Uint8Array, depth: number): Decoded<Leaf> => {
    if (depth > MAX_NESTING) {
      const fix = 'Read its bytes with rows({ exact: true }).';
      throw new LakeError('LimitExceeded', `A variant nests deeper than ${MAX_NESTING} levels. ${fix}`);
    }
    switch (basicTypeOf(value)) {
      case BASIC.shortString:
        return textOf(value.subarray(1));
      case BASIC.array:
        return membersOf(value).map((element) => decode(element.value, depth + 1));
      case BASIC.object:
        return Object.fromEntries(
          membersOf(value).map((field) => [keyAt(keys, field.id), decode(field.value, depth + 1)]),
        );
      default:
        return decodePrimitive(value, leafOf);
    }
  };
  return decode(valueAt(bytes, 0), 0);
}

const data = new DataView(new ArrayBuffer(17));

function decodePrimitive<Leaf>(value: Uint8Array, leafOf: (type: DataType, scalar: Scalar) => Leaf): Decoded<Leaf> {
  const id = value[0] >>> 2;
  if (id === PRIMITIVE.string) return textOf(value.subarray(5));
  if (id === PRIMITIVE.binary) return new Uint8Array(value.subarray(5));
  for (let i = 1; i < value.length; i++) data.setUint8(i - 1, value[i]);
  switch (id) {
    case PRIMITIVE.null:
      return null;
    case PRIMITIVE.true:
    case PRIMITIVE.false:
      return id === PRIMITIVE.true;
    case PRIMITIVE.int8:
      return data.getInt8(0);
    case PRIMITIVE.int16:
      return data.getInt16(0, true);
    case PRIMITIVE.int32:
      return data.getInt32(0, true);
    case PRIMITIVE.int64:
      return leafOf(LONG, data.getBigInt64(0, true));
    case PRIMITIVE.float:
      return data.getFloat32(0, true);
    case PRIMITIVE.double:
      return data.getFloat64(0, true);
    case PRIMITIVE.decimal4:
      return leafOf(decimalType(), BigInt(data.getInt32(1, true)));
    case PRIMITIVE.decimal8:
      return leafOf(decimalType(), data.getBigInt64(1, true));
    case PRIMITIVE.decimal16:
      return leafOf(decimalType(), (data.getBigInt64(9, true) << 64n) | data.getBigUint64(1, true));
    case PRIMITIVE.date:
      return leafOf(DATE, data.getInt32(0, true));
    case PRIMITIVE.timestamp:
    case PRIMITIVE.timestampNtz:
      return leafOf(TIMESTAMP, data.getBigInt64(0, true));
    case PRIMITIVE.time:
      return isoTimestamp(data.getBigInt64(0, true)).slice(-16, -1);
    case PRIMITIVE.uuid:
      return uuidText(value.subarray(1));
    default:
      return nanosText(data.getBigInt64(0, true), id === PRIMITIVE.timestampNanos ? 'Z' : '');
  }
}

function decimalType(): DataType {
  const scale = data.getUint8(0);
  if (scale > MAX_DECIMAL_PRECISION) throw corruptVariant(`a decimal has the scale ${scale}`);
  return decimal(MAX_DECIMAL_PRECISION, scale);
}

function nanosText(nanos: bigint, zone: string): string {
  const micros = floorDivide(nanos, 1000n);
  return `${isoTimestamp(micros).slice(0, -1)}${padded(Number(nanos - micros * 1000n), 3)}${zone}`;
}

function uuidText(bytes: Uint8Array): string {
  const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
