import { formatTimestamp } from './temporal.ts';

/** ISO 8601 in UTC, with all six digits of the second's fraction. */
export function isoTimestamp(micros: bigint): string {
  const [clock, fraction = ''] = formatTimestamp(micros).replace(' ', 'T').split('.');
  return `${clock}.${fraction.padEnd(6, '0')}Z`;
}
