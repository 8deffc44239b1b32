import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { comparatorFor } from '../../src/columns/compare.ts';
import { KeyIndex } from '../../src/columns/group.ts';
import { columnOf } from '../../src/columns/scalars.ts';
import { sortedRows } from '../../src/columns/sort.ts';
import { parseType } from '../../src/expression/index.ts';

const POOLS = Object.entries({
  BOOLEAN: [false, true],
  TINYINT: [-128, -1, 0, 127],
  INT: [-(2 ** 31), -1, 0, 2048, 2 ** 22, 2 ** 31 - 1],
  BIGINT: [-(2n ** 63n), -(2n ** 31n) - 1n, -1n, 0n, 2n ** 31n, 2n ** 32n - 1n, 2n ** 32n, 2n ** 63n - 1n],
  'DECIMAL(38,2)': [-(10n ** 37n), -(2n ** 64n), -1n, 0n, 2n ** 63n, 2n ** 64n - 1n, 2n ** 96n],
  FLOAT: [-Infinity, -1.5, -0, 0, 1.5, Number.NaN],
  DOUBLE: [-Infinity, -1 - 2 ** -52, -1, -5e-324, -0, 0, 5e-324, 1, Infinity, Number.NaN],
  STRING: ['', '\0', '\0\0', 'abcd', 'abcd\0', 'abcde', 'x'.repeat(99), '\uffff', '😀'],
  'ARRAY<INT>': [[], [null], [1], [1, 2], [2]],
}).map(([name, values]) => ({ type: parseType(name), values: [null, ...values] }));

const ROWS = 40;

const key = fc.constantFrom(...POOLS).chain(({ type, values }) =>
  fc.record({
    type: fc.constant(type),
    values: fc.array(fc.constantFrom(...values), { minLength: ROWS, maxLength: ROWS }),
    descending: fc.boolean(),
    nullsFirst: fc.boolean(),
  }),
);

function compareRows(keys, i, j) {
  for (const { type, values, descending, nullsFirst } of keys) {
    const [a, b] = [values[i], values[j]];
    const byNulls = (+(b === null) - +(a === null)) * (nullsFirst ? 1 : -1);
    const order = a === null || b === null ? byNulls : comparatorFor(type)(a, b) * (descending ? -1 : 1);
    if (order !== 0) return order;
  }
  return 0;
}

describe('keys as words', () => {
  const rows = Array.from({ length: ROWS }, (_, row) => row);
  const forAllKeys = (check) =>
    fc.assert(fc.property(fc.array(key, { minLength: 1, maxLength: 3 }), check), { seed: 4, numRuns: 150 });

  it('sort as their values compare, and leave ties in place', () =>
    forAllKeys((keys) => {
      const columns = keys.map((it) => ({ ...it, column: columnOf(it.type, it.values) }));
      expect([...sortedRows(columns, ROWS)]).toEqual(rows.toSorted((i, j) => compareRows(keys, i, j)));
    }));

  it('share a number exactly where their values are equal', () =>
    forAllKeys((keys) => {
      const columns = keys.map(({ type, values }) => columnOf(type, values));
      const numbers = new KeyIndex().add(columns, ROWS);
      expect(rows.map((row) => numbers.indexOf(numbers[row]))).toEqual(
        rows.map((row) => rows.find((other) => compareRows(keys, row, other) === 0)),
      );
    }));
});
