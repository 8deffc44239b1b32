import { isInteger, isSafeNumber, LosslessNumber, parse, stringify } from 'lossless-json';
import { Decimal } from '../../columns/values.ts';
import { messageOf } from '../../model/errors.ts';
import { lineError } from './text.ts';

/** Digits that a double may not keep. Inside a string they only cost the slower parser. */
const LONG_NUMBER = /\d[\d.]{15}|\d[eE][+-]?\d{3}/;

const numberOf = (digits: string) =>
  isSafeNumber(digits) && Math.abs(Number(digits)) <= Number.MAX_SAFE_INTEGER
    ? Number(digits)
    : new LosslessNumber(digits);

/** Parses JSON that starts on a line. A number that a double would change keeps its digits. */
export function parseJson(text: string, line: number): unknown {
  try {
    return LONG_NUMBER.test(text) ? parse(text, null, numberOf) : JSON.parse(text);
  } catch (error) {
    throw lineError(line, `The value that starts here is not valid JSON (${messageOf(error)}).`);
  }
}

export const isJsonNumber = (value: unknown): value is number | LosslessNumber =>
  typeof value === 'number' || value instanceof LosslessNumber;

export const isJsonObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !isJsonNumber(value);

/** A string as it is, and any other value as JSON. */
export function jsonText(value: unknown): string {
  if (typeof value === 'string') return value;
  return Object.is(value, -0) ? '-0' : (stringify(value) as string);
}

/** A parsed value as a row would hold it. */
export function rowValue(value: unknown): unknown {
  if (value instanceof LosslessNumber) {
    const digits = value.value;
    return isInteger(digits) ? BigInt(digits) : /e/i.test(digits) ? Number(digits) : Decimal.from(digits);
  }
  if (Array.isArray(value)) return value.map(rowValue);
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, rowValue(member)]));
}
