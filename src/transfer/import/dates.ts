/** Dates and times as people write them. */
import { exactCast } from '../../columns/cast-scalar.ts';
import type { DateOrder } from '../../model/files.ts';
import { STRING, TIMESTAMP } from '../../model/types.ts';

const ISO = /^(?:\d{4}|[+-]\d{4,7})-\d\d-\d\d(?:$|[T ]\d\d:\d\d:\d\d)/;
const NUMERIC = /^(\d{4}|\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d?)(?!\d)/;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
const DAY_FIRST = /^(?<day>\d\d?)(?:st|nd|rd|th|\.)?[ -](?<month>[a-z]{3,9})\.?,?[ -](?<year>\d{4}|\d\d)(?![\d:])/i;
const MONTH_FIRST = /^(?<month>[a-z]{3,9})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})(?!\d)/i;
const CLOCK = /^(?:T|,? +)(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)?(?:\s?([ap])m)? ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$/i;
const MONTHS = 'january february march april may june july august september october november december'.split(' ');
/** As in POSIX, 69 is 1969 and 68 is 2068. */
const FIRST_SHORT_YEAR = 69;

const toTimestamp = exactCast(STRING, TIMESTAMP);

interface Day {
  readonly year: string;
  readonly month: string;
  readonly day: string;
  /** What follows the day. */
  readonly rest: string;
}

/** A date or time in ISO 8601, where the text spells one that exists and a timestamp holds all of it. */
export function isoMoment(text: string, order: DateOrder): string | undefined {
  const iso = ISO.test(text) && toTimestamp(text) !== undefined;
  if (iso) return text;
  const found = dayOf(text, order);
  const time = found && (found.rest === '' ? '' : timeOf(found.rest));
  if (found === undefined || time === undefined) return undefined;
  const { year, month, day } = found;
  const century = year.length > 2 ? '' : Number(year) < FIRST_SHORT_YEAR ? '20' : '19';
  const spelt = `${century}${year}-${Number(month)}-${Number(day)}${time}`;
  return toTimestamp(spelt) === undefined ? undefined : spelt;
}

/** Whether a date leaves out its century, which no other value can settle. */
export const lacksCentury = (text: string): boolean => !ISO.test(text) && dayOf(text, 'dmy')?.year.length === 2;

/** Points between day and month are written only where the day comes first. */
export const isDayFirst = (text: string): boolean => /^\d\d?\.\d\d?\./.test(text);

function dayOf(text: string, order: DateOrder): Day | undefined {
  const numeric = NUMERIC.exec(text);
  if (numeric) {
    const [whole, first, separator, second, third] = numeric;
    const rest = text.slice(whole.length);
    // 1.2.10 is a version.
    if (separator === '.' && whole.length < 'dd.mm.yy'.length) return undefined;
    if (first.length === 4 || order === 'ymd') return { year: first, month: second, day: third, rest };
    if (third.length < 2) return undefined;
    const [day, month] = order === 'dmy' ? [first, second] : [second, first];
    return { year: third, month, day, rest };
  }
  const dated = text.replace(WEEKDAY, '');
  const named = DAY_FIRST.exec(dated) ?? MONTH_FIRST.exec(dated);
  if (!named?.groups) return undefined;
  const { year, month, day } = named.groups;
  const number = MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
  return { year, month: String(number), day, rest: dated.slice(named[0].length) };
}

function timeOf(text: string): string | undefined {
  const parts = CLOCK.exec(text);
  if (parts === null) return undefined;
  const [, hours, minutes, seconds = ':00', half, zone = ''] = parts;
  if (half && Number(hours) > 12) return undefined;
  const hour = half ? (Number(hours) % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : Number(hours);
  return ` ${hour}:${minutes}${seconds.replace(',', '.')}${zone.toUpperCase()}`;
}
