import fc from 'fast-check';
import { expect, test } from 'vitest';
import { comparatorFor } from '../../src/columns/compare.ts';
import { arrayOf, DOUBLE, INTEGER, mapOf, STRING } from '../../src/model/types.ts';
import { SEEDED } from '../support/arbitraries.ts';

test('strings sort as their UTF-8 bytes do', () => {
  const text = fc.string({
    unit: fc.constantFrom('a', 'é', '\ue000', '\uffff', '😀', '😁', '\u{10000}'),
    maxLength: 3,
  });
  const agrees = (a, b) => Math.sign(comparatorFor(STRING)(a, b)) === Buffer.compare(Buffer.from(a), Buffer.from(b));
  fc.assert(fc.property(text, text, agrees), SEEDED);
});

test('NaN equals itself and is above infinity, and the zeros are equal', () => {
  const compare = comparatorFor(DOUBLE);
  expect([compare(NaN, NaN), compare(NaN, Infinity), compare(1, NaN), compare(-0, 0)]).toEqual([0, 1, -1, 0]);
});

test('arrays sort item by item, nulls first', () => {
  expect([[1, 0], [1], [1, null], [], [0, 9]].sort(comparatorFor(arrayOf(INTEGER)))).toEqual([
    [],
    [0, 9],
    [1],
    [1, null],
    [1, 0],
  ]);
});

test('maps have no order', () => expect(() => comparatorFor(mapOf(STRING, STRING))).toThrow('no order'));
