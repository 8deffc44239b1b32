import { isValid } from '../columns/bitmap.ts';
import type { FixedColumn } from '../columns/column.ts';
import { floorDivide, MICROS_PER_DAY, MICROS_PER_SECOND, SECONDS_PER_DAY } from '../columns/temporal.ts';
import { zoneOffsetAt, zoneOffsetAtLocal } from '../columns/zones.ts';
import { LakeError } from '../model/errors.ts';
import type { DataType } from '../model/types.ts';
import { type LeafNode, Physical } from './schema.ts';

/**
 * Spark 2, and later Sparks in their legacy mode, count days by the Julian calendar before 15 October 1582, and use
 * Java's old time zones before 1900. Such values are rebased so that they name the day and hour that was written.
 */
export interface LegacyCalendar {
  readonly dateTime: boolean;
  readonly int96: boolean;
  readonly timeZone: string;
}

export function legacyCalendarOf(metadata: (key: string) => string | undefined): LegacyCalendar | undefined {
  const version = metadata('org.apache.spark.version');
  if (version === undefined) return undefined;
  const [major, minor] = version.split('.').map(Number);
  const dateTime = major < 3 || metadata('org.apache.spark.legacyDateTime') !== undefined;
  const int96 = major < 3 || (major === 3 && minor < 1) || metadata('org.apache.spark.legacyINT96') !== undefined;
  return dateTime || int96 ? { dateTime, int96, timeZone: metadata('org.apache.spark.timeZone') ?? 'UTC' } : undefined;
}

export function needsRebase({ type, physical }: LeafNode, wanted: DataType, calendar: LegacyCalendar): boolean {
  if (type.kind === 'date') return calendar.dateTime;
  if (wanted.kind !== 'timestamp') return false;
  return physical === Physical.int96 ? calendar.int96 : calendar.dateTime;
}

const FIRST_GREGORIAN_DAY = -141427;
/** Java's old zones begin in 1900. */
const FIRST_ZONED_MICROS = -25567n * MICROS_PER_DAY;

/** The first date and the first timestamp that both calendars agree on. */
export const FIRST_COMMON_VALUE = { date: FIRST_GREGORIAN_DAY, timestamp: FIRST_ZONED_MICROS };

export function rebase(column: FixedColumn, { timeZone }: LegacyCalendar): FixedColumn {
  const values = column.values.slice();
  const isDate = column.type.kind === 'date';
  const first = isDate ? FIRST_COMMON_VALUE.date : FIRST_COMMON_VALUE.timestamp;
  let rebaseMicros: ((micros: bigint) => bigint) | undefined;
  for (let row = 0; row < values.length; row++) {
    if (values[row] >= first || !isValid(column.validity, row)) continue;
    if (isDate) {
      values[row] = rebaseDays(values[row] as number);
    } else {
      rebaseMicros ??= microsRebaser(timeZone);
      values[row] = rebaseMicros(values[row] as bigint);
    }
  }
  return { ...column, values };
}

function rebaseDays(days: number): number {
  if (days >= FIRST_GREGORIAN_DAY) return days;
  // With years that start on 1 March, the calendars differ by the century leap days that only Julius kept.
  const JULIAN_MARCH_OF_YEAR_0 = -719470;
  const year = Math.floor((4 * (days - JULIAN_MARCH_OF_YEAR_0) + 3) / 1461);
  return days - (Math.floor(year / 100) - Math.floor(year / 400) - 2);
}

function microsRebaser(timeZone: string): (micros: bigint) => bigint {
  // Before 1900 the old zones use their latest standard offset, the least of a year. Spark froze them in a table,
  // which agrees with the zones as they were in 2021.
  const offsets = Array.from({ length: 12 }, (_, month) => zoneOffsetAt(timeZone, Date.UTC(2021, month) / 1000));
  if (offsets.includes(undefined)) {
    throw new LakeError('Unsupported', `It holds timestamps before 1900 in the unknown zone "${timeZone}".`);
  }
  const standard = BigInt(Math.min(...(offsets as number[]))) * MICROS_PER_SECOND;
  return (micros) => {
    const julian = micros + standard;
    const day = floorDivide(julian, MICROS_PER_DAY);
    const local = julian + (BigInt(rebaseDays(Number(day))) - day) * MICROS_PER_DAY;
    const seconds = Number(floorDivide(local, MICROS_PER_SECOND));
    // Of a time that the clocks showed twice, Spark takes the later.
    const later = zoneOffsetAt(timeZone, seconds + SECONDS_PER_DAY) as number;
    const offset = zoneOffsetAt(timeZone, seconds - later) === later ? later : zoneOffsetAtLocal(timeZone, seconds);
    return local - BigInt(offset as number) * MICROS_PER_SECOND;
  };
}
