import { trimmed } from './trim.ts';
import { zoneOffsetAtLocal } from './zones.ts';

export const SECONDS_PER_DAY = 86_400;
export const MICROS_PER_SECOND = 1_000_000n;
export const MICROS_PER_DAY = 86_400_000_000n;

/** A day of the proleptic Gregorian calendar. Months and days count from 1. */
export interface CivilDate {
  readonly year: number;
  readonly month: number;
  readonly day: number;
}

const DAYS_BEFORE_MONTH = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
const LEAP_DAYS_BEFORE_1970 = 477;

const isLeap = (year: number): boolean => year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);

const daysBeforeMonth = (year: number, month: number): number =>
  DAYS_BEFORE_MONTH[month - 1] + (month > 2 && isLeap(year) ? 1 : 0);

export const daysInMonth = (year: number, month: number): number =>
  daysBeforeMonth(year, month + 1) - daysBeforeMonth(year, month);

/** Days since the epoch. `Date` is no help here: it ends in the year 275,760, long before a DATE does. */
export function daysOf(year: number, month: number, day: number): number {
  const past = year - 1;
  const leapDays = Math.floor(past / 4) - Math.floor(past / 100) + Math.floor(past / 400) - LEAP_DAYS_BEFORE_1970;
  return (year - 1970) * 365 + leapDays + daysBeforeMonth(year, month) + day - 1;
}

/** As {@link daysOf}, or `undefined` for a day that does not exist or that a DATE cannot hold. */
export function checkedDaysOf(year: number, month: number, day: number): number | undefined {
  if (!(month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month))) return undefined;
  const days = daysOf(year, month, day);
  return days === (days | 0) ? days : undefined;
}

export function civilOf(days: number): CivilDate {
  // Each estimate is at most one off.
  let year = 1970 + Math.floor(days / 365.2425);
  if (daysOf(year, 1, 1) > days) year--;
  else if (daysOf(year + 1, 1, 1) <= days) year++;
  const dayOfYear = days - daysOf(year, 1, 1);
  let month = 1 + Math.floor(dayOfYear / 31);
  if (daysBeforeMonth(year, month + 1) <= dayOfYear) month++;
  return { year, month, day: dayOfYear - daysBeforeMonth(year, month) + 1 };
}

export function floorDivide(dividend: bigint, divisor: bigint): bigint {
  const quotient = dividend / divisor;
  return dividend % divisor < 0n ? quotient - 1n : quotient;
}

export const dayOfTimestamp = (micros: bigint): number => Number(floorDivide(micros, MICROS_PER_DAY));

/** Microseconds since midnight. */
export const timeOfDay = (micros: bigint): number =>
  Number(micros - floorDivide(micros, MICROS_PER_DAY) * MICROS_PER_DAY);

/** The numbers at the start of a text, from the year down to the microsecond. */
interface Fields {
  readonly values: number[];
  /** How many of them the text gave. */
  readonly given: number;
  readonly rest: string;
}

const SEPARATORS = '--T::.';
const DAY = 2;
const SECOND = 5;
const FRACTION = 6;

/** Reads up to the field `last`. A regular expression takes three times as long, and this runs for every row. */
function scanFields(text: string, last: number): Fields | undefined {
  const values = [0, 1, 1, 0, 0, 0, 0];
  let at = text[0] === '-' || text[0] === '+' ? 1 : 0;
  for (let field = 0; ; field++, at++) {
    let value = 0;
    let digits = 0;
    for (; at < text.length; at++, digits++) {
      const digit = text.charCodeAt(at) - 0x30;
      if (digit < 0 || digit > 9) break;
      if (field !== FRACTION || digits < 6) value = value * 10 + digit;
    }
    if (field === FRACTION) for (; digits < 6; digits++) value *= 10;
    else if (field === 0 ? digits < 4 || digits > 7 : digits < 1 || digits > 2) return undefined;
    values[field] = field === 0 && text[0] === '-' ? -value : value;
    const continues = at < text.length && (text[at] === SEPARATORS[field] || (field === DAY && text[at] === ' '));
    if (field === last || !continues) return { values, given: field + 1, rest: text.slice(at) };
  }
}

/** Days since the epoch, from `yyyy[-m[-d]]`. As in Spark, what follows a space or `T` is ignored. */
export function parseDate(text: string): number | undefined {
  const fields = scanFields(trimmed(text), DAY);
  if (fields === undefined) return undefined;
  const { values, given, rest } = fields;
  return rest === '' || (given > DAY && /^[ T]/.test(rest))
    ? checkedDaysOf(values[0], values[1], values[2])
    : undefined;
}

/**
 * Microseconds since the epoch, from `yyyy[-m[-d[ h[:m[:s[.fraction][zone]]]]]]`, with a space or `T` before the time.
 * Without a zone the time is UTC. A TIMESTAMP_NTZ keeps the clock's reading, and so ignores the zone.
 */
export function parseTimestamp(text: string, zones: 'apply' | 'ignore' = 'apply'): bigint | undefined {
  const fields = scanFields(trimmed(text), FRACTION);
  if (fields === undefined || (fields.rest !== '' && fields.given <= SECOND)) return undefined;
  const [year, month, day, hour, minute, second, fraction] = fields.values;
  const days = checkedDaysOf(year, month, day);
  if (days === undefined || hour > 23 || minute > 59 || second > 59) return undefined;
  const local = days * SECONDS_PER_DAY + hour * 3600 + minute * 60 + second;
  const offset = fields.rest === '' ? 0 : zoneOffsetAtLocal(trimmed(fields.rest), local);
  if (offset === undefined) return undefined;
  const seconds = zones === 'apply' ? local - offset : local;
  const rounded = seconds * 1e6 + fraction;
  if (Math.abs(rounded) < 2 ** 52) return BigInt(rounded);
  const micros = BigInt(seconds) * MICROS_PER_SECOND + BigInt(fraction);
  return micros === BigInt.asIntN(64, micros) ? micros : undefined;
}

export const padded = (value: number, digits: number): string => String(value).padStart(digits, '0');

/** `yyyy-MM-dd`, with a sign before a year that is negative or has more than four digits. */
export function formatDate(days: number): string {
  const { year, month, day } = civilOf(days);
  const sign = year < 0 ? '-' : year > 9999 ? '+' : '';
  return `${sign}${padded(Math.abs(year), 4)}-${padded(month, 2)}-${padded(day, 2)}`;
}

/** `yyyy-MM-dd HH:mm:ss` in UTC, and as many digits of a second as the value needs. */
export function formatTimestamp(micros: bigint): string {
  const time = timeOfDay(micros);
  const seconds = Math.floor(time / 1e6);
  const clock = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60].map((n) => padded(n, 2));
  const fraction = time % 1e6 === 0 ? '' : `.${padded(time % 1e6, 6).replace(/0+$/, '')}`;
  return `${formatDate(dayOfTimestamp(micros))} ${clock.join(':')}${fraction}`;
}
