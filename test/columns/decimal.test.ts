import { expect, test } from 'vitest';
import { fitsPrecision, formatDecimal, parseDecimal, rescale } from '../../src/columns/decimal.ts';

test.each([
  ['-.50', -50n, 2],
  ['+1.5e3', 1500n, 0],
  ['12E-4', 12n, 4],
  ['9007199254740993.', 9007199254740993n, 0],
])('%s is read exactly', (text, unscaled, scale) => expect(parseDecimal(text)).toEqual({ unscaled, scale }));

test('malformed or enormous numbers are not read', () => {
  for (const text of ['', '.', '1e', '1,5', '0x1', '1e999999999', '1e-999999999', '9'.repeat(5000)]) {
    expect(parseDecimal(text)).toBeUndefined();
  }
});

test('formatting keeps the scale and the sign of a fraction', () => {
  expect([formatDecimal(-5n, 3), formatDecimal(1200n, 2), formatDecimal(0n, 0)]).toEqual(['-0.005', '12.00', '0']);
});

test('rescaling rounds ties away from zero', () => {
  expect([125n, -125n, 124n, -4n].map((value) => rescale(value, 2, 1))).toEqual([13n, -13n, 12n, 0n]);
  expect(rescale(-7n, 0, 3)).toBe(-7000n);
});

test('precision counts digits on both sides of zero', () => {
  expect([999n, -999n, 1000n, -1000n].map((value) => fitsPrecision(value, 3))).toEqual([true, true, false, false]);
});
