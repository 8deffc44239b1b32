import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { comparatorFor } from '../../src/columns/compare.ts';
import { fitUnits } from '../../src/columns/integers.ts';
import { constantColumn } from '../../src/columns/scalars.ts';
import { bind, evaluate, parseExpression, parseType } from '../../src/expression/index.ts';
import { arrayOf, INTEGER, STRING } from '../../src/model/types.ts';
import { SEEDED } from '../support/arbitraries.ts';
import { batchOf, dictionaryOf, failure, rowsWhere, typed, valuesOf } from './support.ts';
import { nullableOf, scalarOf } from './values.ts';

const pairsOf = (type, maxLength) =>
  fc.array(fc.tuple(nullableOf(type), nullableOf(type)), { minLength: 1, maxLength });
const batchOfPairs = (name, pairs) =>
  batchOf(
    `a ${name}, b ${name}`,
    pairs.map(([a]) => a),
    pairs.map(([, b]) => b),
  );

const ACCEPTED = { '=': [0], '!=': [-1, 1], '<': [-1], '<=': [-1, 0], '>': [1], '>=': [0, 1] };

describe.each(['BOOLEAN', 'SMALLINT', 'INT', 'BIGINT', 'FLOAT', 'DOUBLE', 'DECIMAL(38,2)', 'STRING'])('%s', (name) => {
  const type = parseType(name);
  const compare = comparatorFor(type);

  test('compares in the order of its scalars, with a column and with a constant', () => {
    const agrees = (pairs, constant, operator) => {
      const holds = (a, b) => (a === null || b === null ? null : ACCEPTED[operator].includes(Math.sign(compare(a, b))));
      const batch = batchOfPairs(name, pairs);
      expect(valuesOf(`a ${operator} b`, batch)).toEqual(pairs.map(([a, b]) => holds(a, b)));
      const withConstant = { strings: [`a ${operator} `, ''], values: [{ type, value: constant }] };
      expect(valuesOf(withConstant, batch)).toEqual(pairs.map(([a]) => holds(a, constant)));
    };
    fc.assert(
      fc.property(pairsOf(type, 20), scalarOf(type), fc.constantFrom(...Object.keys(ACCEPTED)), agrees),
      SEEDED,
    );
  });

  test('is found in short and long lists', () => {
    const agrees = (pairs, list) => {
      const expected = pairs.map(([a]) => (a === null ? null : list.some((item) => compare(a, item) === 0)));
      expect(valuesOf(typed`a IN ${[arrayOf(type), list]}`, batchOfPairs(name, pairs))).toEqual(expected);
    };
    fc.assert(fc.property(pairsOf(type, 20), fc.array(scalarOf(type), { minLength: 1 }), agrees), SEEDED);
  });
});

const OPERATIONS = { '+': (a, b) => a + b, '-': (a, b) => a - b, '*': (a, b) => a * b, '%': (a, b) => a % b };

test.each(['TINYINT', 'INT', 'BIGINT', 'DECIMAL(18,2)', 'DECIMAL(38,0)'])('%s arithmetic is exact or fails', (name) => {
  const agrees = (pairs, operator) => {
    const batch = batchOfPairs(name, pairs);
    const { type } = bind(parseExpression(`a ${operator} b`), batch.fields);
    const expected = pairs.map(([a, b]) => {
      if (a === null || b === null) return null;
      return operator === '%' && Number(b) === 0
        ? undefined
        : fitUnits(type, OPERATIONS[operator](BigInt(a), BigInt(b)));
    });
    if (expected.includes(undefined)) expect(() => valuesOf(`a ${operator} b`, batch)).toThrow(/overflows|by zero/);
    else expect(valuesOf(`a ${operator} b`, batch)).toEqual(expected);
  };
  fc.assert(fc.property(pairsOf(parseType(name), 3), fc.constantFrom(...Object.keys(OPERATIONS)), agrees), SEEDED);
});

test('logic has three values', () => {
  const [T, F, N] = [true, false, null];
  const batch = batchOf('a BOOLEAN, b BOOLEAN', [T, T, T, F, F, F, N, N, N], [T, F, N, T, F, N, T, F, N]);
  expect(valuesOf('a AND b', batch)).toEqual([T, F, N, F, F, F, N, F, N]);
  expect(valuesOf('a OR b', batch)).toEqual([T, T, T, T, F, N, T, N, N]);
  expect(valuesOf('a <=> b', batch)).toEqual([T, F, F, F, T, F, F, F, T]);
  expect(valuesOf('b IS NOT FALSE', batch)).toEqual([T, F, T, T, F, T, T, F, T]);
  expect(rowsWhere('NOT a', batch)).toEqual([3, 4, 5]);
});

describe('an error', () => {
  const batch = batchOf(
    'n INT, s STRING, d STRING',
    [0, 2, null],
    ['x', '4', 'y'],
    dictionaryOf(STRING, ['x', '4'], [0, 1, null]),
  );

  test.each([
    ['n != 0 AND 4 / n > 1', [false, true, null]],
    ['n = 0 OR 4 % n = 0', [true, true, null]],
    ['IF(n = 2, int(s) + int(d), -1)', [-1, 8, -1]],
    ['CASE WHEN n IS NULL THEN 0 WHEN n = 0 THEN 1 WHEN int(s) > 0 THEN 2 ELSE 1 div 0 END', [1n, 2n, 0n]],
    ['coalesce(nullif(n, 2), int(d))', [0, 4, null]],
    ['n > 0 AND (d IS NULL OR int(d) = 4)', [false, true, null]],
    ['n = 0 OR n IS NULL OR IF(n = 2, true, 1 / 0 > 1)', [true, true, true]],
  ])('is not raised by a row that does not reach it in %s', (text, expected) =>
    expect(valuesOf(text, batch)).toEqual(expected),
  );

  test.each([
    ['n >= 0 AND 4 / n > 1', 'Division by zero'],
    ['IF(n = 0, int(d), 0)', "'x' is not a valid INT"],
    ['IF(n = 2, 1 / 0, 0)', 'Division by zero'],
    ['n + 2147483646', 'overflows INT'],
  ])('is raised by a row that does in %s', (text, words) =>
    expect(() => valuesOf(text, batch)).toThrow(failure('InvalidInput', words)),
  );

  test('is not raised by an unused dictionary entry, or by the slot of a null', () => {
    expect(valuesOf('10 div n', batchOf('n INT', dictionaryOf(INTEGER, [0, 5], [1, 1, null])))).toEqual([2n, 2n, null]);
    const hidden = { ...batchOf('n INT', [2147483647, 1]).columns[0], validity: Uint8Array.of(2) };
    expect(valuesOf('tinyint(n) + (n + 1)', batchOf('n INT', hidden))).toEqual([null, 3]);
  });
});

describe('a dictionary', () => {
  const TEXTS = [
    'upper(s)',
    "coalesce(s, 'none')",
    's IS NULL',
    "s > 'a' OR n > 0",
    "IF(n > 0, s, 'x') || s",
    'nullif(s, "a")',
    'length(s) + n',
  ];

  test('gives what its flat column gives', () => {
    const entries = ['', 'a', 'b', '😀'];
    const rows = fc.array(fc.tuple(fc.option(fc.nat(3)), fc.option(fc.nat(1))), { maxLength: 12 });
    const agrees = (values, text) => {
      const [codes, numbers] = [0, 1].map((i) => values.map((row) => row[i]));
      const flat = batchOf(
        's STRING, n INT',
        codes.map((code) => entries[code] ?? null),
        numbers,
      );
      expect(valuesOf(text, batchOf('s STRING, n INT', dictionaryOf(STRING, entries, codes), numbers))).toEqual(
        valuesOf(text, flat),
      );
    };
    fc.assert(fc.property(rows, fc.constantFrom(...TEXTS), agrees), SEEDED);
  });

  test('of one entry, as a partition value is, mixes with other columns', () => {
    const numbers = [0, 1, null];
    for (const text of TEXTS) {
      const expected = valuesOf(text, batchOf('s STRING, n INT', ['a', 'a', 'a'], numbers));
      expect(valuesOf(text, batchOf('s STRING, n INT', constantColumn(STRING, 'a', 3), numbers))).toEqual(expected);
    }
  });

  test('is computed on its entries and keeps its codes', () => {
    const batch = batchOf('s STRING', dictionaryOf(STRING, ['a', 'b'], [0, 1, 1, 0]));
    const result = evaluate(bind(parseExpression("upper(s) || '!'"), batch.fields), batch);
    expect(result.codes).toBe(batch.columns[0].codes);
    expect(result.dictionary).toHaveLength(2);
  });
});

test('nested values are reached by field, index and key, and are null under a null', () => {
  const batch = batchOf('s STRUCT<a: ARRAY<STRUCT<x: INT>>, m: MAP<STRING, INT>>', [
    [[[1], [2]], [['k', 3]]],
    [[[4], null], []],
    null,
  ]);
  expect(valuesOf('s.a[1].x', batch)).toEqual([2, null, null]);
  expect(valuesOf("s.m['k'] + s.m.k", batch)).toEqual([6, null, null]);
  expect(rowsWhere('s.a IS NULL', batch)).toEqual([2]);
  expect(rowsWhere('s.a > array(struct(3))', batch)).toEqual([1]);
});

test('a constant fills a batch that has rows and no columns', () => {
  const batch = { fields: [], columns: [], length: 3 };
  expect(valuesOf('1 + 1', batch)).toEqual([2, 2, 2]);
  expect([rowsWhere('true', batch), rowsWhere('NULL', batch)]).toEqual([[0, 1, 2], []]);
});
