import {
  containsType,
  type DataType,
  isFloating,
  isNested,
  isNumeric,
  isTimestamp,
  type Scalar,
  TIMESTAMP_NTZ,
} from '../model/types.ts';
import { comparatorFor } from './compare.ts';
import { type Decimal, formatDecimal, parseDecimal, pow10, rescale } from './decimal.ts';
import { fitUnits } from './integers.ts';
import { dayOfTimestamp, floorDivide, MICROS_PER_DAY, parseTimestamp } from './temporal.ts';
import { formatScalar, parseScalar, shortestFloat } from './text.ts';

/** Casts one non-null value, or gives `undefined` where the cast fails. */
export type ScalarCast = (value: Scalar) => Scalar | undefined;

export const isExactNumber = (type: DataType): boolean => isNumeric(type) && !isFloating(type);

export const isDatetime = (type: DataType): boolean => type.kind === 'date' || isTimestamp(type);

/** Whether Spark, in ANSI mode, allows the cast for any value at all. */
export function canCast(from: DataType, to: DataType): boolean {
  if (from.kind === 'void') return true;
  if (to.kind === 'string') return !containsType(from, ({ kind }) => kind === 'variant');
  if (from.kind === 'array' && to.kind === 'array') return canCast(from.element, to.element);
  if (from.kind === 'map' && to.kind === 'map') return canCast(from.key, to.key) && canCast(from.value, to.value);
  if (from.kind === 'struct' && to.kind === 'struct') {
    const { fields } = from;
    return fields.length === to.fields.length && fields.every(({ type }, i) => canCast(type, to.fields[i].type));
  }
  if (from.kind === to.kind || (isDatetime(from) && isDatetime(to))) return true;
  if (from.kind === 'string') return !isNested(to) && to.kind !== 'void';
  const countable = (type: DataType) => isNumeric(type) || type.kind === 'boolean' || type.kind === 'timestamp';
  return (isNumeric(from) && countable(to)) || (countable(from) && isNumeric(to));
}

/** The digits after the point that a type holds. As a number, a timestamp counts seconds. */
export const scaleOf = (type: DataType): number => (type.kind === 'decimal' ? type.scale : isTimestamp(type) ? 6 : 0);

/** Spark's ANSI cast to a primitive type, for types that {@link canCast} allows. */
export function ansiCast(from: DataType, to: DataType): ScalarCast {
  if (to.kind === 'string') return (value) => formatScalar(from, value);
  if (from.kind === 'string') return (value) => parseScalar(to, value as string);
  if (from.kind === to.kind && to.kind !== 'decimal') return (value) => value;
  if (from.kind === 'date') return (days) => fitUnits(to, BigInt(days as number) * MICROS_PER_DAY);
  if (to.kind === 'date') return (micros) => dayOfTimestamp(micros as bigint);
  if (to.kind === 'boolean') return (value) => Number(value) !== 0;
  const scale = scaleOf(from);
  if (isFloating(to)) {
    const toDouble = (value: Scalar) => Number(scale === 0 ? value : formatDecimal(value as bigint, scale));
    return to.kind === 'float' ? (value) => Math.fround(toDouble(value)) : toDouble;
  }
  if (isFloating(from)) return (value) => fromFloating(value as number, to);
  if (to.kind === 'decimal') return (value) => fitUnits(to, rescale(BigInt(value as bigint), scale, to.scale));
  const [up, down] = [pow10(scaleOf(to)), pow10(scale)];
  // A time before the epoch belongs to the second that began before it; other fractions are dropped.
  if (isTimestamp(from)) return (value) => fitUnits(to, floorDivide((value as bigint) * up, down));
  return (value) => fitUnits(to, (BigInt(value as bigint) * up) / down);
}

function fromFloating(value: number, to: DataType): Scalar | undefined {
  // Even in ANSI mode, NaN and the infinities become a null DECIMAL.
  if (to.kind === 'decimal') return Number.isFinite(value) ? parseScalar(to, String(value)) : null;
  const units = Math.trunc(value * 10 ** scaleOf(to));
  return Number.isFinite(units) ? fitUnits(to, BigInt(units)) : undefined;
}

/** As {@link ansiCast}, but it fails for a value that would not stay the same. */
export function exactCast(from: DataType, to: DataType): ScalarCast {
  // A float means the digits that it shows, not those of the double that holds it.
  const cast: ScalarCast =
    from.kind === 'float' && to.kind === 'decimal'
      ? (value) => parseScalar(to, String(shortestFloat(value as number)))
      : ansiCast(from, to);
  const keeps = from.kind === 'string' ? keepsText(to) : keepsValue(from, to);
  return (value) => {
    const result = cast(value);
    return result !== undefined && result !== null && keeps(value, result) ? result : undefined;
  };
}

type Keeps = (value: Scalar, result: Scalar) => boolean;

function keepsValue(from: DataType, to: DataType): Keeps {
  if (to.kind === 'string' && from.kind !== 'binary') return () => true;
  if (isFloating(from) && isFloating(to)) return (value, result) => Number.isFinite(value) === Number.isFinite(result);
  const back = from.kind === 'decimal' ? decimalOfShown(to, from) : ansiCast(to, from);
  const compare = comparatorFor(from);
  return (value, result) => {
    const restored = back(result);
    return restored !== undefined && compare(restored, value) === 0;
  };
}

const decimalOfShown = (from: DataType, to: DataType): ScalarCast =>
  isFloating(from) ? (value) => parseScalar(to, formatScalar(from, value)) : ansiCast(from, to);

function keepsText(to: DataType): Keeps {
  switch (to.kind) {
    case 'decimal':
      return (text, result) => {
        const { unscaled, scale } = parseDecimal(text as string) as Decimal;
        return scale <= to.scale || rescale(result as bigint, to.scale, scale) === unscaled;
      };
    case 'float':
    case 'double':
      return (text, result) => Number.isFinite(result) || !/\d/.test(text as string);
    case 'date':
      return (text, days) =>
        !/\d[ T]\s*\S/.test(text as string) ||
        (keepsTime(text as string, TIMESTAMP_NTZ) &&
          parseTimestamp(text as string) === BigInt(days as number) * MICROS_PER_DAY);
    case 'timestamp':
    case 'timestamp_ntz':
      return (text) => keepsTime(text as string, to);
    default:
      return () => true;
  }
}

/** A timestamp drops what is finer than a microsecond, and a TIMESTAMP_NTZ its offset. */
function keepsTime(text: string, to: DataType): boolean {
  if (/\.\d{6}0*[1-9]/.test(text)) return false;
  return to.kind === 'timestamp' || parseTimestamp(text) === parseTimestamp(text, 'ignore');
}
