import { MAX_DECIMAL_PRECISION } from '../model/types.ts';
import { trimmed } from './trim.ts';

/** The number `unscaled / 10 ** scale`. */
export interface Decimal {
  readonly unscaled: bigint;
  readonly scale: number;
}

/** Room for every double written out in full, and little enough that no text makes a huge bigint. */
const MAX_DIGITS = 1100;

/** Every decimal of up to this many digits has a double of its own, and comes back from it. */
export const DOUBLE_DIGITS = 15;

const POWERS = Array.from({ length: 2 * MAX_DECIMAL_PRECISION + 1 }, (_, n) => 10n ** BigInt(n));

export const pow10 = (n: number): bigint => POWERS[n] ?? 10n ** BigInt(n);

export const magnitude = (value: bigint): bigint => (value < 0n ? -value : value);

const DECIMAL_TEXT = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

/** Reads `12`, `-.50` or `1.2e-3` exactly. The scale is that of the text, and never negative. */
export function parseDecimal(text: string): Decimal | undefined {
  const parts = DECIMAL_TEXT.exec(trimmed(text));
  if (parts === null) return undefined;
  const [, sign, whole, fraction = '', exponent = '0'] = parts;
  const scale = fraction.length - Number(exponent);
  if (whole.length + fraction.length > MAX_DIGITS || Math.abs(scale) > MAX_DIGITS) return undefined;
  const unscaled = BigInt(sign + whole + fraction);
  return scale < 0 ? { unscaled: unscaled * pow10(-scale), scale: 0 } : { unscaled, scale };
}

/** Plain notation, with exactly `scale` digits after the point. */
export function formatDecimal(unscaled: bigint, scale: number): string {
  if (scale === 0) return String(unscaled);
  const digits = String(magnitude(unscaled)).padStart(scale + 1, '0');
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

/** The nearest quotient; a tie goes away from zero. */
export function divideHalfUp(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  if (2n * magnitude(dividend % divisor) < magnitude(divisor)) return quotient;
  return dividend < 0n === divisor < 0n ? quotient + 1n : quotient - 1n;
}

/** The same number at another scale, rounded half up. */
export function rescale(unscaled: bigint, from: number, to: number): bigint {
  if (from === to) return unscaled;
  return to > from ? unscaled * pow10(to - from) : divideHalfUp(unscaled, pow10(from - to));
}

export const fitsPrecision = (unscaled: bigint, precision: number): boolean => magnitude(unscaled) < pow10(precision);
