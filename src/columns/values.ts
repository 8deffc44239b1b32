/** The values that users see in rows, and the classes for those that JavaScript has no type for. */
import { LakeError } from '../model/errors.ts';
import { type DataType, MAX_DECIMAL_PRECISION, type Scalar } from '../model/types.ts';
import { formatDecimal, parseDecimal, rescale } from './decimal.ts';
import { isoTimestamp } from './iso.ts';
import { floorDivide, formatDate } from './temporal.ts';
import { decodeVariant } from './variant/decode.ts';
import { keysOf } from './variant/layout.ts';

/** One value of a row. */
export type Value =
  | null
  | boolean
  | number
  | bigint
  | string
  | Uint8Array
  | Date
  | Decimal
  | Variant
  | Value[]
  | Map<Value, Value>
  | { [name: string]: Value };

/** A row, by column name. */
export type Row = Record<string, Value>;

export const MILLIS_PER_DAY = 86_400_000;

/** How far from the epoch a `Date` reaches. */
const DATE_LIMIT_MILLIS = 8.64e15;

/** An exact decimal number, `unscaled / 10 ** scale`. In arithmetic it acts as the nearest `number`. */
export class Decimal {
  readonly unscaled: bigint;
  readonly scale: number;

  constructor(unscaled: bigint, scale: number) {
    if (typeof unscaled !== 'bigint' || !Number.isInteger(scale) || scale < 0 || scale > MAX_DECIMAL_PRECISION) {
      throw new LakeError(
        'InvalidInput',
        `A Decimal takes a bigint and a whole scale from 0 to ${MAX_DECIMAL_PRECISION}.`,
      );
    }
    this.unscaled = unscaled;
    this.scale = scale;
  }

  /** Reads text such as `'12.50'` or `'1e-3'`. */
  static from(text: string): Decimal {
    const parsed = parseDecimal(String(text));
    if (parsed === undefined)
      throw new LakeError('InvalidInput', `"${text}" is not a decimal number, such as "12.50".`);
    return new Decimal(parsed.unscaled, parsed.scale);
  }

  /** Every digit, trailing zeros included. */
  toString(): string {
    return formatDecimal(this.unscaled, this.scale);
  }

  /** The nearest `number`. */
  valueOf(): number {
    return Number(this.toString());
  }

  /** The digits as a string, since a JSON number would lose them when parsed. */
  toJSON(): string {
    return this.toString();
  }
}

/** A `Date` that also keeps the microseconds within its millisecond. */
export class Timestamp extends Date {
  readonly #belowMillis: number;

  /** @param micros Microseconds since the epoch. */
  constructor(micros: bigint) {
    const millis = typeof micros === 'bigint' ? floorDivide(micros, 1000n) : undefined;
    if (millis === undefined || !fitsDate(Number(millis))) {
      throw new LakeError('InvalidInput', 'A Timestamp takes a bigint of microseconds within the range of Date.');
    }
    super(Number(millis));
    this.#belowMillis = Number(micros - millis * 1000n);
  }

  /** Microseconds since the epoch. */
  get micros(): bigint {
    return BigInt(this.getTime()) * 1000n + BigInt(this.#belowMillis);
  }

  /** ISO 8601 with six digits of the second's fraction, where `toISOString()` has three. */
  override toJSON(): string {
    return isoTimestamp(this.micros);
  }
}

/** A variant in its binary form, which keeps the exact type of everything in it. */
export class Variant {
  readonly metadata: Uint8Array;
  readonly value: Uint8Array;

  constructor(metadata: Uint8Array, value: Uint8Array) {
    if (!(metadata instanceof Uint8Array && value instanceof Uint8Array)) {
      throw new LakeError('InvalidInput', 'A Variant takes its metadata and its value, each as a Uint8Array.');
    }
    this.metadata = metadata;
    this.value = value;
  }

  /** The value as `rows()` gives it. */
  decode(): Value {
    return decodeVariant(keysOf(this.metadata), this.value, leafValue);
  }

  /** The decoded value, with a string for each integer that JSON would not keep. */
  toJSON(): Value {
    return decodeVariant(keysOf(this.metadata), this.value, (type, scalar) => {
      const value = leafValue(type, scalar);
      return typeof value === 'bigint' ? String(value) : value;
    });
  }
}

const fitsDate = (millis: number): boolean => Math.abs(millis) <= DATE_LIMIT_MILLIS;

/** A non-null scalar of a primitive type as `rows()` gives it. A time that `Date` cannot reach is ISO text. */
export function leafValue(type: DataType, scalar: Scalar, exact = false): Value {
  switch (type.kind) {
    case 'long':
      return exact || !Number.isSafeInteger(Number(scalar)) ? (scalar as bigint) : Number(scalar);
    case 'decimal': {
      const value = new Decimal(scalar as bigint, type.scale);
      return exact ? value : (numberKeeping(value) ?? value);
    }
    case 'date': {
      const millis = (scalar as number) * MILLIS_PER_DAY;
      return fitsDate(millis) ? new Date(millis) : formatDate(scalar as number);
    }
    case 'timestamp':
    case 'timestamp_ntz': {
      const micros = scalar as bigint;
      const millis = Number(floorDivide(micros, 1000n));
      if (!fitsDate(millis)) return isoTimestamp(micros);
      return exact || micros % 1000n !== 0n ? new Timestamp(micros) : new Date(millis);
    }
    case 'binary':
      return new Uint8Array(scalar as Uint8Array);
    default:
      return scalar as Value;
  }
}

/** The number that prints as the same value, unless it would be an unsafe integer. */
export function numberKeeping(value: Decimal): number | undefined {
  const nearest = value.valueOf();
  if (Math.abs(nearest) > Number.MAX_SAFE_INTEGER) return undefined;
  const shown = parseDecimal(String(nearest)) as Pick<Decimal, 'unscaled' | 'scale'>;
  const same = shown.scale <= value.scale && rescale(shown.unscaled, shown.scale, value.scale) === value.unscaled;
  return same ? nearest : undefined;
}

/** A double tells apart all decimals of 15 digits. */
export const EXACT_UNITS = 1e15;

/** `10 ** scale` where a double holds it exactly, so that dividing by it gives the nearest number; otherwise NaN. */
export const exactPower = (scale: number): number => (scale <= 22 ? Number(`1e${scale}`) : Number.NaN);
