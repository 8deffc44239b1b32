import fc from 'fast-check';
import { expect, test } from 'vitest';
import { comparatorFor } from '../../src/columns/compare.ts';
import { extremesOf } from '../../src/columns/extremes.ts';
import { columnOf } from '../../src/columns/scalars.ts';
import { parseType } from '../../src/expression/index.ts';
import { STRING } from '../../src/model/types.ts';
import { dictionaryOf } from '../expression/support.ts';
import { nullableOf } from '../expression/values.ts';
import { SEEDED } from '../support/arbitraries.ts';

test.each(['BOOLEAN', 'TINYINT', 'INT', 'BIGINT', 'FLOAT', 'DOUBLE', 'DECIMAL(38,2)', 'STRING'])(
  'the extremes of %s are the ends of its sorted values',
  (name) => {
    const type = parseType(name);
    const agrees = (values) => {
      const present = values.filter((value) => value !== null && !Number.isNaN(value));
      const sorted = present.sort((a, b) => comparatorFor(type)(a, b) || Object.is(b, -0) - Object.is(a, -0));
      expect(extremesOf(columnOf(type, values))).toEqual({
        min: sorted[0] ?? null,
        max: sorted.at(-1) ?? null,
        nulls: values.filter((value) => value === null).length,
        hasNaN: values.includes(Number.NaN),
      });
    };
    fc.assert(fc.property(fc.array(nullableOf(type)), agrees), SEEDED);
  },
);

test('dictionary entries that no row uses do not count', () => {
  const column = dictionaryOf(STRING, ['a', 'm', 'k', 'z'], [1, null, 2, 1]);
  expect(extremesOf(column)).toEqual({ min: 'k', max: 'm', nulls: 1, hasNaN: false });
});
