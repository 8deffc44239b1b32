import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cast } from '../../src/columns/cast.ts';
import { columnOf, scalarsOf } from '../../src/columns/scalars.ts';
import { widerType } from '../../src/expression/coercion.ts';
import {
  allOf,
  bindPredicate,
  columnsOf,
  conjunctsOf,
  parseSchema,
  parseType,
  select,
} from '../../src/expression/index.ts';
import { arrayOf, DOUBLE, field, INTEGER, STRING, structOf, TIMESTAMP, typeName, VOID } from '../../src/model/types.ts';
import { SEEDED } from '../support/arbitraries.ts';
import { batchOf, failure, rowsWhere, typed, valuesOf } from './support.ts';
import { nullableOf, scalarOf } from './values.ts';

const fields = parseSchema(
  'id BIGINT, n INT, Day DATE, price DECIMAL(9,2), s STRUCT<Inner: STRUCT<x: INT>>, m MAP<INT, INT>',
);

describe('names', () => {
  test('are found in any letter case and kept as the schema has them', () => {
    const expr = bindPredicate("DAY IS NULL OR S.inner['X'] > ID OR day IS NULL", fields);
    expect(columnsOf(expr)).toEqual(['Day', 's', 'id']);
    expect(expr.args[1].args[0].args[0].path).toEqual(['s', 'Inner', 'x']);
  });

  test.each([
    ['n > 1 AND prise > 1', 'InvalidInput', 'Did you mean "price"?\nAt line 1, column 11'],
    ['s.iner IS NULL', 'InvalidInput', 'Did you mean "Inner"?'],
    ['uper(id) IS NULL', 'Unsupported', 'Did you mean "upper"?'],
    ['constructor(id)', 'Unsupported', 'no function'],
    ['n IN (SELECT 1)', 'Unsupported', 'Subqueries'],
    ['n + 1', 'InvalidInput', 'must be BOOLEAN'],
    ['day > 5', 'InvalidInput', 'DATE cannot be compared with INT'],
    ["day = 'soon'", 'InvalidInput', "'soon' is not a valid DATE"],
    ['n.x = 1', 'InvalidInput', 'INT has no such part'],
    ['m = m', 'InvalidInput', 'no order'],
    ['year(n) = 1', 'InvalidInput', 'year does not take (INT)'],
    ["n RLIKE '('", 'InvalidInput', 'regular expression'],
  ])('%s is refused before any row is read', (text, code, words) => {
    expect(() => bindPredicate(text, fields)).toThrow(failure(code, words));
  });
});

test.each([
  ["day = '2027-01-02'", '=', 20820],
  ['id = 7', '=', 7n],
  ['3 + 4 < id', '>', 7n],
  ['n > 5.5', '>', 5],
  ['n >= -5.5', '>', -6],
  ['n < 1e10', '<=', 2 ** 31 - 1],
  ['price <= 1', '<=', 100n],
  ['n IN (1.5, 2, 2L)', '=', 2],
  [typed`day >= ${[TIMESTAMP, 86_400_000_000n]}`, '>=', 1],
  [typed`day >= ${[TIMESTAMP, 86_400_000_001n]}`, '>', 1],
])('%s compares the bare column with a constant', (text, operator, value) => {
  expect(bindPredicate(text, fields)).toMatchObject({
    operator,
    args: [{ kind: 'column' }, { kind: 'literal', value }],
  });
});

const NUMBERS = ['TINYINT', 'INT', 'BIGINT', 'FLOAT', 'DOUBLE', 'DECIMAL(4,1)', 'DECIMAL(25,3)'].map(parseType);

test.each(NUMBERS.map(typeName))('moving a constant to %s answers as widening the column does', (name) => {
  const type = parseType(name);
  const literals = fc.constantFrom(...NUMBERS).chain((other) => fc.tuple(fc.constant(other), scalarOf(other)));
  const agrees = (values, [other, value], operator) => {
    const common = widerType(type, other);
    const own = columnOf(type, values);
    const spread = cast(
      columnOf(
        other,
        values.map(() => value),
      ),
      common,
      'ansi',
    );
    const batch = batchOf(
      `c ${name}, wide ${typeName(common)}, v ${typeName(common)}`,
      own,
      cast(own, common, 'ansi'),
      spread,
    );
    const moved = { strings: [`c ${operator} (CAST(`, ` AS ${typeName(other)}))`], values: [{ type: other, value }] };
    expect(valuesOf(moved, batch)).toEqual(valuesOf(`wide ${operator} (v)`, batch));
  };
  const operators = fc.constantFrom('=', '!=', '<', '<=', '>', '>=', '<=>', 'IN', 'NOT IN');
  fc.assert(fc.property(fc.array(nullableOf(type), { minLength: 1 }), literals, operators, agrees), SEEDED);
});

describe('parameters', () => {
  test('a number finds the FLOAT or DECIMAL that shows as it', () => {
    const batch = batchOf('f FLOAT, m DECIMAL(38,20)', ['0.1', '0.2'], ['0.1', '0.10000000000000000001']);
    expect(rowsWhere(typed`f = ${[DOUBLE, 0.1]}`, batch)).toEqual([0]);
    expect(rowsWhere(typed`f IN ${[arrayOf(DOUBLE), [Math.fround(0.1), 0.2]]}`, batch)).toEqual([0, 1]);
    expect(rowsWhere(typed`m = ${[DOUBLE, 0.1]}`, batch)).toEqual([0]);
    expect(rowsWhere(typed`m = ${[STRING, '0.10000000000000000001']}`, batch)).toEqual([1]);
    expect(rowsWhere('f = 0.1', batch)).toEqual([]);
  });

  test('an array is the list of an IN, with or without parentheses', () => {
    const batch = batchOf('id BIGINT', [1n, 2n, null]);
    const [some, none] = [
      [arrayOf(INTEGER), [2, 3]],
      [arrayOf(VOID), []],
    ];
    expect(rowsWhere(typed`id IN ${some}`, batch)).toEqual([1]);
    expect(rowsWhere(typed`id IN (${some}, 1)`, batch)).toEqual([0, 1]);
    expect(rowsWhere(typed`id IN (${none})`, batch)).toEqual([]);
    expect(rowsWhere(typed`id NOT IN ${none}`, batch)).toEqual([0, 1, 2]);
    expect(rowsWhere(typed`id NOT IN ${[arrayOf(INTEGER), [2, null]]}`, batch)).toEqual([]);
  });

  test('a number can be the amount of an interval', () => {
    const batch = batchOf('day DATE', ['2027-01-02']);
    expect(scalarsOf(batch.columns[0])).toEqual(
      valuesOf(typed`DATE '2027-01-09' + INTERVAL ${[INTEGER, -7]} DAYS`, batch),
    );
  });
});

describe('a collated column', () => {
  const name = { ...field('name', STRING), collation: 'UTF8_LCASE' };
  const collated = [name, field('s', structOf([name, field('plain', STRING)]))];

  test.each([
    "name = 'a'",
    "'a' IN (s.name)",
    "name LIKE 'a%'",
    "substr(name, 1) > 'a'",
    's = s',
    "contains(name, 'a')",
  ])('is refused in %s', (text) =>
    expect(() => bindPredicate(text, collated)).toThrow(failure('Unsupported', 'collation')),
  );

  test.each(['name IS NULL', 'length(name) > 1', "s.plain = 'a'", "name::binary = X'61'"])('is allowed in %s', (text) =>
    expect(bindPredicate(text, collated).type.kind).toBe('boolean'),
  );
});

test('a predicate splits into conjuncts and joins again', () => {
  const expr = bindPredicate('n > 1 AND (true AND id BETWEEN 1 AND 2) AND (n = 5 OR id = 2)', fields);
  expect(conjunctsOf(expr).map(columnsOf)).toEqual([['n'], ['id'], ['id'], ['n', 'id']]);
  expect(allOf(conjunctsOf(expr))).toEqual(expr);
  expect(conjunctsOf(allOf([]))).toEqual([]);
});

test('a clone of a bound expression evaluates on any batch that holds its columns', () => {
  const expr = structuredClone(bindPredicate("id IN (1, 2) AND n || '' RLIKE '^5'", fields));
  expect([...select(expr, batchOf('other INT, n INT, id BIGINT', [0, 0], [6, 55], [1n, 2n]))]).toEqual([1]);
});

test('the clock is read when an expression is bound', () => {
  const before = BigInt(Date.now()) * 1000n;
  const { args } = bindPredicate('day::timestamp < current_timestamp', fields);
  expect(args[1].value).toBeGreaterThanOrEqual(before);
});
