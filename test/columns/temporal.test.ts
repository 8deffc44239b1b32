import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatDate, formatTimestamp, parseDate, parseTimestamp } from '../../src/columns/temporal.ts';
import { SEEDED } from '../support/arbitraries.ts';

test("dates agree with JavaScript's calendar", () => {
  const agrees = (days) => {
    const date = new Date(days * 86_400_000).toISOString().split('T')[0];
    expect(parseDate(date)).toBe(days);
  };
  fc.assert(fc.property(fc.integer({ min: -1e8, max: 1e8 }), agrees), SEEDED);
});

test('every date and timestamp survives its text', () => {
  const survives = (days, micros) =>
    parseDate(formatDate(days)) === days && parseTimestamp(formatTimestamp(micros)) === micros;
  fc.assert(fc.property(fc.integer(), fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }), survives), SEEDED);
  for (let days = -800; days < 12_000; days++) expect(parseDate(formatDate(days))).toBe(days);
});

test.each([
  ['2024', '2024-01-01'],
  [' 2024-2-3 ', '2024-02-03'],
  ['2024-02-29T10:00', '2024-02-29'],
  ['12345-01-01', '+12345-01-01'],
  ['-0044-03-15', '-0044-03-15'],
])('the date %s is %s', (text, expected) => expect(formatDate(parseDate(text))).toBe(expected));

test.each([
  '',
  '24-02-03',
  '2023-02-29',
  '1900-02-29',
  '2024-13-01',
  '2024-02T',
  '2024-02-03x',
  '20240203',
  '5881580-07-12',
])('"%s" is no date', (text) => expect(parseDate(text)).toBeUndefined());

test.each([
  ['2024-02-03', '2024-02-03 00:00:00'],
  ['2024-02-03T1:2', '2024-02-03 01:02:00'],
  ['2024-02-03 01:02:03.1234567Z', '2024-02-03 01:02:03.123456'],
  ['2024-02-03 01:02:03.50+0130', '2024-02-02 23:32:03.5'],
  ['2024-02-03 01:02:03 GMT-2', '2024-02-03 03:02:03'],
  ['1969-12-31 23:59:59.000001', '1969-12-31 23:59:59.000001'],
  ['2024-03-31 02:30:00 Europe/Paris', '2024-03-31 01:30:00'],
  ['2024-10-27 02:30:00 Europe/Paris', '2024-10-27 00:30:00'],
])('the timestamp %s is %s', (text, expected) => expect(formatTimestamp(parseTimestamp(text))).toBe(expected));

test.each(['24:00:00', '01:60', '01:02:60', '01:02Z', '01:', '01:02:03+19:00', '01:02:03 Mars/Base'])(
  '"%s" is no time',
  (time) => expect(parseTimestamp(`2024-02-03 ${time}`)).toBeUndefined(),
);

test('a timestamp ends where 64 bits do', () => {
  expect(parseTimestamp('294247-01-10 04:00:54.775807')).toBe(2n ** 63n - 1n);
  expect(parseTimestamp('294247-01-10 04:00:54.775808')).toBeUndefined();
});
