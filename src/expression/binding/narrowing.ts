/**
 * Spark compares a column with a constant in a type that holds both. Moving the constant to the column's type gives
 * the same answers without casting a row, and leaves a comparison that statistics can be held against.
 */
import { isDatetime, isExactNumber, scaleOf } from '../../columns/cast-scalar.ts';
import { type Decimal, DOUBLE_DIGITS, fitsPrecision, parseDecimal, pow10 } from '../../columns/decimal.ts';
import { fitUnits, unitRange } from '../../columns/integers.ts';
import { floorDivide, MICROS_PER_DAY } from '../../columns/temporal.ts';
import { type DataType, isFloating, isInteger, isNumeric, type Scalar, sameType } from '../../model/types.ts';
import type { Constant } from '../expr.ts';
import { valueAs } from './build.ts';

/** Where a constant lies among the values of a type: at `value`, or between it and its neighbour on one side. */
export interface Position {
  readonly value: Scalar;
  readonly side: 'at' | 'above' | 'below';
}

/** Places a constant that is not null in `type`, or gives `undefined` where the two must meet in `common`. */
export function positionIn(type: DataType, common: DataType, literal: Constant): Position | undefined {
  if ([type, literal.type, common].every(isExactNumber)) {
    return ofDecimal(type, { unscaled: BigInt(literal.value as bigint), scale: scaleOf(literal.type) });
  }
  const value = valueAs(literal, common);
  if (sameType(type, common)) return { value, side: 'at' };
  if (isDatetime(type)) return ofFraction(type, value as bigint, type.kind === 'date' ? MICROS_PER_DAY : 1n);
  if (!isNumeric(type)) return undefined;
  if (!isFloating(common)) return ofDecimal(type, { unscaled: BigInt(value as bigint), scale: scaleOf(common) });
  return ofDouble(type, value as number, literal);
}

/** A parameter means what its digits say. Someone who passes 0.1 is after the FLOAT or DECIMAL that reads back as 0.1. */
function ofDouble(type: DataType, value: number, { origin, value: given }: Constant): Position | undefined {
  const byDigits = origin === 'parameter';
  if (type.kind === 'float') {
    const float = Math.fround(value);
    const isClose = byDigits && Number.isFinite(float) && float !== 0;
    return isClose || Object.is(float, value) ? { value: float, side: 'at' } : undefined;
  }
  if (!Number.isFinite(value)) return beyond(type, value < 0 ? 'below' : 'above');
  const text =
    byDigits && typeof given === 'string' ? given : isInteger(type) && Number.isInteger(value) ? BigInt(value) : value;
  const digits = parseDecimal(String(text));
  const position = digits && ofDecimal(type, digits);
  // With more digits, several values of the column become this double, and Spark matches them all.
  return position && (byDigits || fitsPrecision(BigInt(position.value as bigint), DOUBLE_DIGITS))
    ? position
    : undefined;
}

const ofDecimal = (type: DataType, { unscaled, scale }: Decimal): Position =>
  ofFraction(type, unscaled * pow10(scaleOf(type)), pow10(scale));

/** Places a number of the type's units that is given as a fraction. */
function ofFraction(type: DataType, numerator: bigint, denominator: bigint): Position {
  const value = fitUnits(type, floorDivide(numerator, denominator));
  if (value === undefined) return beyond(type, numerator < 0n ? 'below' : 'above');
  return { value, side: numerator % denominator === 0n ? 'at' : 'above' };
}

/** The position past one end of a type. */
export function beyond(type: DataType, side: 'above' | 'below'): Position {
  return { value: fitUnits(type, unitRange(type)[side === 'above' ? 1 : 0]) as Scalar, side };
}
