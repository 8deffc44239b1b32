import { MICROS_PER_DAY, MICROS_PER_SECOND } from '../columns/temporal.ts';

/** A unit of time: some months, or a fixed number of microseconds. The other member is zero. */
export interface TimeUnit {
  readonly months: number;
  readonly micros: bigint;
}

const UNITS: Readonly<Record<string, TimeUnit | undefined>> = {
  YEAR: { months: 12, micros: 0n },
  QUARTER: { months: 3, micros: 0n },
  MONTH: { months: 1, micros: 0n },
  WEEK: { months: 0, micros: 7n * MICROS_PER_DAY },
  DAY: { months: 0, micros: MICROS_PER_DAY },
  HOUR: { months: 0, micros: 3600n * MICROS_PER_SECOND },
  MINUTE: { months: 0, micros: 60n * MICROS_PER_SECOND },
  SECOND: { months: 0, micros: MICROS_PER_SECOND },
  MILLISECOND: { months: 0, micros: 1000n },
  MICROSECOND: { months: 0, micros: 1n },
};

/** The unit of a name in the singular or plural. */
export const timeUnitNamed = (name: string): TimeUnit | undefined => UNITS[name.toUpperCase().replace(/S$/, '')];
