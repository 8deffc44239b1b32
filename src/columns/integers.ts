import type { DataType, IntegerKind } from '../model/types.ts';
import { fitsPrecision, pow10 } from './decimal.ts';

const BITS: Record<IntegerKind | 'date' | 'timestamp' | 'timestamp_ntz', number> = {
  byte: 8,
  short: 16,
  integer: 32,
  date: 32,
  long: 64,
  timestamp: 64,
  timestamp_ntz: 64,
};

/** The width of an integer, date or timestamp type. */
export const bitsOf = (type: DataType): number => BITS[type.kind as keyof typeof BITS];

/** A count of a type's units (ones, days, microseconds, last decimal places) as its scalar, if the type can hold it. */
export function fitUnits(type: DataType, units: bigint): number | bigint | undefined {
  if (type.kind === 'decimal') return fitsPrecision(units, type.precision) ? units : undefined;
  const bits = bitsOf(type);
  if (units !== BigInt.asIntN(bits, units)) return undefined;
  return bits === 64 ? units : Number(units);
}

/** The least and the greatest count of its units that a type holds. */
export function unitRange(type: DataType): [bigint, bigint] {
  if (type.kind === 'decimal') return [1n - pow10(type.precision), pow10(type.precision) - 1n];
  const limit = 1n << BigInt(bitsOf(type) - 1);
  return [-limit, limit - 1n];
}
