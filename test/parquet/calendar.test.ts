import { expect, it } from 'vitest';
import { fixedColumn } from '../../src/columns/column.ts';
import { TIMESTAMP } from '../../src/model/types.ts';
import { rebase } from '../../src/parquet/calendar.ts';
import { expectFailure } from '../support/failures.ts';

const micros = (time: string) => BigInt(Date.parse(time)) * 1000n;
const rebased = (timeZone: string, stored: string) =>
  rebase(fixedColumn(TIMESTAMP, BigInt64Array.of(micros(stored))), { dateTime: true, int96: true, timeZone }).values[0];

it.each([
  ['a Julian day', 'UTC', '1000-01-06T12:00Z', '1000-01-01T12:00Z'],
  ['a zone that is only an offset', '+05:45', '1000-01-06T23:00Z', '1000-01-01T23:00Z'],
  ['local mean time', 'America/Los_Angeles', '1850-06-01T08:00Z', '1850-06-01T07:52:58Z'],
  ['the later of a time that came twice', 'America/Los_Angeles', '1883-11-18T20:00Z', '1883-11-18T20:00Z'],
  ['a zone whose offset has changed since', 'Asia/Almaty', '1850-05-31T18:00Z', '1850-05-31T18:52:12Z'],
])('rebases %s as Spark does', (_, zone, stored, meant) => {
  expect(rebased(zone, stored)).toBe(micros(meant));
});

it('refuses an old timestamp in a zone that it does not know', () => {
  expectFailure(() => rebased('Mars/Olympus', '1850-01-01'), 'Unsupported', 'Mars/Olympus');
});
