import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cast } from '../../src/columns/cast.ts';
import { ansiCast, canCast, exactCast } from '../../src/columns/cast-scalar.ts';
import { columnOf, scalarsOf } from '../../src/columns/scalars.ts';
import { formatScalar } from '../../src/columns/text.ts';
import { parseType } from '../../src/expression/index.ts';
import { INTEGER, STRING } from '../../src/model/types.ts';
import { batchOf, dictionaryOf, failure } from '../expression/support.ts';
import { nullableOf } from '../expression/values.ts';
import { SEEDED } from '../support/arbitraries.ts';

const columnIn = (type, values) => batchOf(`c ${type}`, values).columns[0];

function castOne(from, value, to, mode) {
  const column = cast(columnIn(from, [value]), parseType(to), mode);
  return formatScalar(column.type, scalarsOf(column)[0]);
}

const TYPES = 'TINYINT INT BIGINT FLOAT DOUBLE DECIMAL(9,2) DECIMAL(20,2) DECIMAL(38,19) DATE TIMESTAMP'.split(' ');

test.each(TYPES)('casting a column of %s gives what casting each value does', (name) => {
  const from = parseType(name);
  const targets = TYPES.map(parseType).filter((to) => canCast(from, to));
  const agrees = (values, to, exact) => {
    const expected = values.map((value) => (value === null ? null : (exact ? exactCast : ansiCast)(from, to)(value)));
    const run = () => scalarsOf(cast(columnOf(from, values), to, exact ? 'exact' : 'ansi'));
    if (expected.includes(undefined))
      expect(run).toThrow(expect.objectContaining({ row: expected.indexOf(undefined) }));
    else expect(run()).toEqual(expected);
  };
  fc.assert(
    fc.property(fc.array(nullableOf(from), { maxLength: 4 }), fc.constantFrom(...targets), fc.boolean(), agrees),
    SEEDED,
  );
});

describe('exact mode', () => {
  test.each([
    ['DOUBLE', '1.5', 'INT', '1'],
    ['DECIMAL(5,3)', '1.255', 'DECIMAL(5,2)', '1.26'],
    ['STRING', '1.255', 'DECIMAL(5,2)', '1.26'],
    ['BIGINT', '9007199254740993', 'DOUBLE', '9.007199254740992E15'],
    ['INT', '16777217', 'FLOAT', '1.6777216E7'],
    ['DECIMAL(38,20)', '0.10000000000000000001', 'DOUBLE', '0.1'],
    ['DOUBLE', '1e300', 'FLOAT', 'Infinity'],
    ['DOUBLE', 'NaN', 'DECIMAL(5,2)', 'null'],
    ['INT', '2', 'BOOLEAN', 'true'],
    ['TIMESTAMP', '1969-12-31 10:00', 'DATE', '1969-12-31'],
    ['STRING', '2024-01-01 10:00', 'DATE', '2024-01-01'],
    ['STRING', '2024-01-01 00:00:00.0000001', 'TIMESTAMP', '2024-01-01 00:00:00'],
    ['STRING', '2024-01-01 00:00:00+01:00', 'TIMESTAMP_NTZ', '2024-01-01 00:00:00'],
  ])('refuses the %s %s as %s, which ANSI mode makes %s', (from, value, to, changed) => {
    expect(castOne(from, value, to, 'ansi')).toBe(changed);
    expect(() => castOne(from, value, to, 'exact')).toThrow(failure('InvalidInput', 'would change'));
  });

  test.each([
    ['DOUBLE', '0.1', 'FLOAT', '0.1'],
    ['DOUBLE', '0.1', 'DECIMAL(38,20)', '0.10000000000000000000'],
    ['FLOAT', '0.1', 'DECIMAL(12,10)', '0.1000000000'],
    ['DECIMAL(5,2)', '0.10', 'FLOAT', '0.1'],
    ['DOUBLE', '-3', 'TINYINT', '-3'],
    ['STRING', '1.2500', 'DECIMAL(5,2)', '1.25'],
    ['STRING', '2024-01-01T00:00:00.000Z', 'DATE', '2024-01-01'],
  ])('takes the %s %s as %s', (from, value, to, expected) => expect(castOne(from, value, to, 'exact')).toBe(expected));
});

test('a failure names the row, the value and the type, and try mode gives null', () => {
  const column = columnIn('STRING', ['1', null, 'x']);
  const error = { row: 2, code: 'InvalidInput', message: "The STRING value 'x' is not a valid INT." };
  expect(() => cast(column, INTEGER, 'ansi')).toThrow(expect.objectContaining(error));
  expect(scalarsOf(cast(column, INTEGER, 'try'))).toEqual([1, null, null]);
});

test('a dictionary stays one, and fails only for an entry in use', () => {
  const result = cast(dictionaryOf(STRING, ['x', '7'], [1, null, 1]), INTEGER, 'ansi');
  expect([result.layout, scalarsOf(result)]).toEqual(['dictionary', [7, null, 7]]);
  const used = dictionaryOf(STRING, ['x', '7'], [1, 1, 0]);
  expect(() => cast(used, INTEGER, 'ansi')).toThrow(expect.objectContaining({ row: 2 }));
  expect(scalarsOf(cast(used, INTEGER, 'try'))).toEqual([7, 7, null]);
});

test('a nested failure is reported at the outer row, and not from beneath a null', () => {
  const column = columnIn('ARRAY<STRUCT<a: STRING>>', [[['1'], ['2']], [['x']]]);
  const to = parseType('ARRAY<STRUCT<b: INT>>');
  expect(() => cast(column, to, 'ansi')).toThrow(expect.objectContaining({ row: 1 }));
  expect(scalarsOf(cast({ ...column, validity: Uint8Array.of(1) }, to, 'ansi'))).toEqual([[[1], [2]], null]);
});

test('in try mode a map whose key fails is null', () => {
  const column = columnIn('MAP<STRING, STRING>', [[['1', 'x']], [['x', '1']]]);
  expect(scalarsOf(cast(column, parseType('MAP<INT, INT>'), 'try'))).toEqual([[[1, null]], null]);
});

test('renaming fields shares the buffers', () => {
  const column = columnIn('STRUCT<a: INT>', [[1]]);
  const renamed = cast(column, parseType('STRUCT<b: INT>'), 'exact');
  expect(renamed.type.fields[0].name).toBe('b');
  expect(renamed.children[0].values).toBe(column.children[0].values);
});

test('types with no cast between them are refused', () => {
  expect(() => cast(columnIn('DATE', []), INTEGER, 'try')).toThrow('DATE cannot be cast to INT');
});
