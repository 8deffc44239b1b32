/** Tells what a value from the user is. */
import type { Literal } from '../model/sql.ts';
import {
  BINARY,
  BOOLEAN,
  DOUBLE,
  decimal,
  INTEGER,
  LONG,
  MAX_DECIMAL_PRECISION,
  MAX_NESTING,
  STRING,
  TIMESTAMP,
} from '../model/types.ts';
import { magnitude } from './decimal.ts';
import { Decimal, Timestamp, Variant } from './values.ts';

export const isNull = (value: unknown): value is null | undefined => value === null || value === undefined;

const tagOf = (value: unknown): string => Object.prototype.toString.call(value).slice(8, -1);

/** Whether a value is an object whose own keys are its content. That includes a row of an Arrow table. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  if (prototype === Object.prototype || prototype === null) return true;
  if (value instanceof Decimal || value instanceof Variant || !['Object', 'Row'].includes(tagOf(value))) return false;
  // An instance that keeps everything private would pass for a record of nulls.
  return Object.getPrototypeOf(prototype) === null || Object.keys(value).length > 0;
}

/** An array, or a typed array. */
export const isList = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || (ArrayBuffer.isView(value) && !(value instanceof DataView));

export function asBytes(value: unknown): Uint8Array | undefined {
  if (value instanceof Uint8Array) return value;
  return value instanceof ArrayBuffer ? new Uint8Array(value) : undefined;
}

const LONE_SURROGATE = /\p{Surrogate}/u;

/** Whether a value is a string that UTF-8 can hold. */
export const isText = (value: unknown): value is string => typeof value === 'string' && !LONE_SURROGATE.test(value);

/** The microseconds of a valid `Date`. */
export function microsOf(value: unknown): bigint | undefined {
  if (!(value instanceof Date) || Number.isNaN(value.getTime())) return undefined;
  return value instanceof Timestamp ? value.micros : BigInt(value.getTime()) * 1000n;
}

/** A value that holds no others, with the type that it has on its own; `undefined` where no type holds it. */
export function leafLiteral(value: unknown): Literal | undefined {
  switch (typeof value) {
    case 'boolean':
      return { type: BOOLEAN, value };
    case 'string':
      return isText(value) ? { type: STRING, value } : undefined;
    case 'number':
      if (!Number.isSafeInteger(value) || Object.is(value, -0)) return { type: DOUBLE, value };
      return value === (value | 0) ? { type: INTEGER, value } : { type: LONG, value: BigInt(value) };
    case 'bigint':
      return value === BigInt.asIntN(64, value) ? { type: LONG, value } : leafLiteral(new Decimal(value, 0));
  }
  if (value instanceof Decimal) {
    const precision = Math.max(String(magnitude(value.unscaled)).length, value.scale);
    return precision > MAX_DECIMAL_PRECISION
      ? undefined
      : { type: decimal(precision, value.scale), value: value.unscaled };
  }
  const micros = microsOf(value);
  if (micros !== undefined) return { type: TIMESTAMP, value: micros };
  const bytes = asBytes(value);
  return bytes && { type: BINARY, value: bytes };
}

export const TOO_DEEP = `The value contains itself, or nests deeper than ${MAX_NESTING} levels. Flatten it.`;

const SHOWN_CHARACTERS = 60;

/** A value as an error message names it, such as `the string "abc"`. */
export function describe(value: unknown): string {
  const short = (text: string) => (text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text);
  if (isNull(value)) return String(value);
  if (typeof value === 'string') return `the string ${JSON.stringify(short(value))}`;
  if (typeof value === 'function' || typeof value === 'symbol') return `a ${typeof value}`;
  if (typeof value !== 'object') return `the ${typeof value} ${short(String(value))}`;
  if (value instanceof Decimal) return `the decimal ${short(value.toString())}`;
  if (value instanceof Date) return microsOf(value) === undefined ? 'an invalid Date' : `the Date ${value.toJSON()}`;
  if (Array.isArray(value)) return 'an array';
  return isRecord(value) ? 'an object' : `an instance of ${value.constructor?.name || tagOf(value)}`;
}

/** Why no type at all holds a value, and what to do about it. */
export function whyUnstorable(value: unknown): string {
  const subject = `No column can hold ${describe(value)}`;
  if (typeof value === 'string') return `${subject}: it has half a surrogate pair. Repair it with toWellFormed().`;
  if (value instanceof Date) return `${subject}. Check what it was made from, or pass null.`;
  if (typeof value === 'bigint' || value instanceof Decimal) {
    return `${subject}: it has over ${MAX_DECIMAL_PRECISION} digits. Pass it as a string.`;
  }
  return `${subject}. Convert it to a primitive, a Date, an array or a plain object.`;
}
