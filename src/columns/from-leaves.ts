/** Which of a user's values each primitive type takes, and what to say about the others. */
import { type DataType, type DecimalType, isInteger, type Scalar, STRING, typeName } from '../model/types.ts';
import { exactCast, scaleOf } from './cast-scalar.ts';
import { parseDecimal, pow10, rescale } from './decimal.ts';
import { asBytes, describe, isText, microsOf, whyUnstorable } from './inspect.ts';
import { bitsOf, fitUnits } from './integers.ts';
import { MICROS_PER_DAY } from './temporal.ts';
import { Decimal, EXACT_UNITS, exactPower, MILLIS_PER_DAY, numberKeeping, Timestamp } from './values.ts';

/** The scalar for a non-null value, or `undefined` where the type would not keep the value as it is. */
type Acceptor = (value: unknown) => Scalar | undefined;

export function acceptorFor(type: DataType): Acceptor {
  switch (type.kind) {
    case 'boolean':
      return (value) => (typeof value === 'boolean' ? value : undefined);
    case 'string':
      return (value) => (isText(value) ? value : undefined);
    case 'binary':
      return asBytes;
    case 'byte':
    case 'short':
    case 'integer': {
      const spare = 32 - bitsOf(type);
      return (value) => {
        if (typeof value === 'number') return value === (value << spare) >> spare ? value : undefined;
        return typeof value === 'string' ? undefined : exactUnits(type, value);
      };
    }
    case 'long':
      return (value) => (Number.isSafeInteger(value) ? BigInt(value as number) : exactUnits(type, value));
    case 'decimal':
      return decimalAcceptor(type);
    case 'double':
      return asDouble;
    case 'float':
      return (value) => {
        const double = asDouble(value);
        if (double === undefined) return undefined;
        return Number.isFinite(Math.fround(double)) === Number.isFinite(double) ? Math.fround(double) : undefined;
      };
    case 'date':
      return orText(type, asDays);
    case 'timestamp':
    case 'timestamp_ntz':
      return orText(type, microsOf);
    default:
      return () => undefined;
  }
}

const isUnsafe = (value: unknown): boolean =>
  typeof value === 'number' && Number.isFinite(value) && Math.abs(value) > Number.MAX_SAFE_INTEGER;

/** A number means the digits that it prints as. */
export function asDecimal(value: unknown): Pick<Decimal, 'unscaled' | 'scale'> | undefined {
  if (typeof value === 'bigint') return { unscaled: value, scale: 0 };
  if (typeof value === 'string' || (typeof value === 'number' && !isUnsafe(value))) return parseDecimal(String(value));
  return value instanceof Decimal ? value : undefined;
}

function exactUnits(type: DataType, value: unknown): Scalar | undefined {
  const given = asDecimal(value);
  if (given === undefined) return undefined;
  const units = rescale(given.unscaled, given.scale, scaleOf(type));
  return rescale(units, scaleOf(type), given.scale) === given.unscaled ? fitUnits(type, units) : undefined;
}

function decimalAcceptor(type: DecimalType): Acceptor {
  const power = exactPower(type.scale);
  const limit = Math.min(EXACT_UNITS, Number(pow10(type.precision)));
  return (value) => {
    const units = typeof value === 'number' ? Math.round(value * power) : Number.NaN;
    return Math.abs(units) < limit && units / power === value ? BigInt(units) : exactUnits(type, value);
  };
}

function asDouble(value: unknown): number | undefined {
  if (typeof value === 'number') return value;
  if (value instanceof Decimal) return numberKeeping(value);
  const nearest = typeof value === 'bigint' ? Number(value) : Number.NaN;
  return Number.isFinite(nearest) && BigInt(nearest) === value ? nearest : undefined;
}

function asDays(value: unknown): number | undefined {
  const days = value instanceof Date ? value.getTime() / MILLIS_PER_DAY : Number.NaN;
  if (!Number.isInteger(days)) return undefined;
  return value instanceof Timestamp && value.micros % MICROS_PER_DAY !== 0n ? undefined : days;
}

/** Texts are remembered, because the same few days fill most date columns. */
function orText(type: DataType, otherwise: Acceptor): Acceptor {
  const parse = exactCast(STRING, type);
  const parsed = new Map<string, Scalar | undefined>();
  return (value) => {
    if (typeof value !== 'string') return otherwise(value);
    return parsed.get(value) ?? parsed.set(value, parse(value)).get(value);
  };
}

/** Why a type does not take a value, and what to do about it. */
export function whyRefused(type: DataType, value: unknown): string {
  const isBroken = typeof value === 'string' ? !isText(value) : value instanceof Date && microsOf(value) === undefined;
  return isBroken ? whyUnstorable(value) : `${typeName(type)} cannot hold ${describe(value)}. ${fixFor(type, value)}`;
}

export const UNSAFE_INTEGER = 'A number beyond 2^53 may already have lost digits';

function fixFor(type: DataType, value: unknown): string {
  if (isUnsafe(value) && (type.kind === 'long' || type.kind === 'decimal')) {
    return `${UNSAFE_INTEGER}, so pass a bigint or a string.`;
  }
  if (isInteger(type)) {
    const half = 2n ** BigInt(bitsOf(type) - 1);
    return `Pass a whole number from ${-half} to ${half - 1n}.`;
  }
  switch (type.kind) {
    case 'boolean':
      return 'Pass true or false.';
    case 'string':
      return 'Convert it to a string first.';
    case 'binary':
      return 'Pass a Uint8Array.';
    case 'decimal':
      return `Pass a number or numeric string with at most ${type.precision - type.scale} digits before the point and ${type.scale} after it.`;
    case 'float':
      return 'Pass a number within ±3.4e38.';
    case 'double':
      return 'Convert it with Number() first.';
    case 'date':
      return "Pass text such as '2027-01-02', or a Date at midnight UTC.";
    case 'timestamp':
      return "Pass a Date, or text such as '2027-01-02T03:04:05.678901Z' with no digits below a microsecond.";
    case 'timestamp_ntz':
      return "Pass a Date, or text such as '2027-01-02T03:04:05.678901' with no offset or digits below a microsecond.";
    case 'array':
      return 'Pass an array.';
    case 'map':
      return 'Pass a plain object, a Map, or an array of [key, value] pairs.';
    case 'struct':
      return 'Pass a plain object.';
    default:
      return 'Pass null, or change the type of the column.';
  }
}
