import {
  civilOf,
  dayOfTimestamp,
  daysInMonth,
  daysOf,
  MICROS_PER_DAY,
  SECONDS_PER_DAY,
  timeOfDay,
} from '../../columns/temporal.ts';
import type { TimeUnit } from '../time-units.ts';

const modulo = (value: number, divisor: number): number => ((value % divisor) + divisor) % divisor;

/** Monday is 0. The epoch was a Thursday. */
export const weekdayOf = (days: number): number => modulo(days + 3, 7);

export const dayOfYear = (days: number): number => days - daysOf(civilOf(days).year, 1, 1) + 1;

/** An ISO week belongs to the year that its Thursday is in. */
export const weekOfYear = (days: number): number => Math.ceil(dayOfYear(days - weekdayOf(days) + 3) / 7);

export const quarterOf = (days: number): number => Math.ceil(civilOf(days).month / 3);

export const midnightOf = (days: number): bigint => BigInt(days) * MICROS_PER_DAY;

export function lastDayOfMonth(days: number): number {
  const { year, month } = civilOf(days);
  return daysOf(year, month, daysInMonth(year, month));
}

/** The same day of another month, or that month's last. */
export function addMonths(days: number, months: number): number {
  const from = civilOf(days);
  const index = from.year * 12 + from.month - 1 + months;
  const [year, month] = [Math.floor(index / 12), modulo(index, 12) + 1];
  return daysOf(year, month, Math.min(from.day, daysInMonth(year, month)));
}

export function addUnits(micros: bigint, unit: TimeUnit, count: bigint): bigint {
  if (unit.months === 0) return micros + unit.micros * count;
  return midnightOf(addMonths(dayOfTimestamp(micros), unit.months * Number(count))) + BigInt(timeOfDay(micros));
}

/** The whole units from one time to another. */
export function unitsBetween(unit: TimeUnit, start: bigint, end: bigint): bigint {
  if (unit.months === 0) return (end - start) / unit.micros;
  const [from, to] = [start, end].map((micros) => {
    const { year, month, day } = civilOf(dayOfTimestamp(micros));
    // As if every month had 32 days, so that dividing leaves the months that are complete.
    return midnightOf((year * 12 + month) * 32 + day) + BigInt(timeOfDay(micros));
  });
  return (to - from) / midnightOf(32 * unit.months);
}

/** Whole between the same day of two months, or their last days. Otherwise a month counts as 31 days. */
export function monthsBetween(end: bigint, start: bigint, rounds = true): number {
  const [to, from] = [end, start].map((micros) => {
    const days = dayOfTimestamp(micros);
    return { ...civilOf(days), isLast: days === lastDayOfMonth(days), seconds: Math.floor(timeOfDay(micros) / 1e6) };
  });
  const whole = (to.year - from.year) * 12 + to.month - from.month;
  if (to.day === from.day || (to.isLast && from.isLast)) return whole;
  const months = whole + ((to.day - from.day) * SECONDS_PER_DAY + to.seconds - from.seconds) / (31 * SECONDS_PER_DAY);
  return rounds ? Math.round(months * 1e8) / 1e8 : months;
}

/** The start of the year, week, hour or other unit that a time is in. */
export function truncate(micros: bigint, unit: TimeUnit): bigint {
  const days = dayOfTimestamp(micros);
  if (unit.months > 0) {
    const { year, month } = civilOf(days);
    return midnightOf(daysOf(year, month - ((month - 1) % unit.months), 1));
  }
  if (unit.micros > MICROS_PER_DAY) return midnightOf(days - weekdayOf(days));
  return micros - (BigInt(timeOfDay(micros)) % unit.micros);
}

export const hourOf = (micros: bigint): number => Math.floor(timeOfDay(micros) / 3600e6);

export const minuteOf = (micros: bigint): number => Math.floor(timeOfDay(micros) / 60e6) % 60;

export const secondOf = (micros: bigint): number => Math.floor(timeOfDay(micros) / 1e6) % 60;
