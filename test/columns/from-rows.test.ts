import * as arrow from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { batchFromRows } from '../../src/columns/from-rows.ts';
import { scalarsOf } from '../../src/columns/scalars.ts';
import { Decimal, Timestamp } from '../../src/columns/values.ts';
import * as t from '../../src/model/types.ts';
import { expectFailure } from '../support/failures.ts';

const FIELDS = [t.field('id', t.LONG, false), t.field('Name', t.STRING), t.field('day', t.DATE)];
const PRICE = t.decimal(5, 2);
const POINT = t.structOf([t.field('x', t.INTEGER), t.field('y', t.INTEGER)]);

const written = (type: t.DataType, a: unknown) =>
  scalarsOf(batchFromRows([{ a }], [t.field('a', type)], 0).columns[0])[0];

describe('keys', () => {
  it('match in any order and letter case, and are null where missing or undefined', () => {
    const batch = batchFromRows([{ name: 'a', ID: 1 }, { id: 2, Name: undefined }, {}], FIELDS, 0);
    expect(batch.fields).toEqual(FIELDS.slice(0, 2));
    expect(batch.columns.map(scalarsOf)).toEqual([
      [1n, 2n, null],
      ['a', null, null],
    ]);
  });

  it('may first appear, or go wrong, far into the rows', () => {
    const rows: object[] = Array.from({ length: 20_000 }, (_, id) => ({ id }));
    const batch = batchFromRows(rows.with(19_000, { day: '1970-01-02' }), FIELDS, 0);
    expect(batch.columns.map((column) => scalarsOf(column).slice(18_999, 19_001))).toEqual([
      [18_999n, null],
      [null, 1],
    ]);
    expectFailure(() => batchFromRows(rows.with(19_000, { id: 0.5 }), FIELDS, 7), 'SchemaMismatch', 'rows[19007]');
  });

  it('are own ones only, of plain objects, instances or Arrow rows', () => {
    class Note {
      id = 1;
    }
    const inheriting = Object.assign(Object.create({ other: 1 }), { id: 2 });
    const rows = [new Note(), inheriting, ...arrow.tableFromArrays({ id: [3] }).toArray()];
    expect(scalarsOf(batchFromRows(rows, FIELDS, 0).columns[0])).toEqual([1n, 2n, 3n]);
  });

  it('get a suggestion when unknown', () => {
    expectFailure(
      () => batchFromRows([{}, { nmae: 'a' }], FIELDS, 11),
      'SchemaMismatch',
      'rows[12]',
      '"nmae"',
      'mean "Name"',
    );
    expectFailure(() => written(POINT, { z: 1 }), 'SchemaMismatch', 'column "a"', 'no field "z"', 'x, y');
  });

  it('may not name one column twice', () => {
    expectFailure(() => batchFromRows([{ id: 1, ID: 2 }], FIELDS, 0), 'SchemaMismatch', 'rows[0]', 'letter case');
  });

  it.each([[null], [5], [[1, 'a']], [new Map([['id', 1]])], [new (class Hidden {})()]])(
    'are not sought in %o',
    (row) => {
      expectFailure(() => batchFromRows([{}, row as object], FIELDS, 0), 'InvalidInput', 'rows[1]', 'plain object');
    },
  );
});

it.each<[t.DataType, unknown, t.Scalar]>([
  [t.BYTE, -128, -128],
  [t.INTEGER, 7n, 7],
  [t.LONG, '-9223372036854775808', -(2n ** 63n)],
  [t.LONG, Decimal.from('12.00'), 12n],
  [t.DOUBLE, 2n ** 60n, 2 ** 60],
  [t.DOUBLE, Decimal.from('0.10'), 0.1],
  [t.FLOAT, 0.1, Math.fround(0.1)],
  [PRICE, 1.15, 115n],
  [PRICE, -999.99, -99_999n],
  [PRICE, '1.500', 150n],
  [PRICE, 3n, 300n],
  [t.decimal(38, 30), 1e-7, 10n ** 23n],
  [t.BINARY, Uint8Array.of(1).buffer, Uint8Array.of(1)],
  [t.DATE, '1970-01-02', 1],
  [t.DATE, '1970-01-02T00:00:00.000Z', 1],
  [t.DATE, new Date('1969-12-31'), -1],
  [t.TIMESTAMP, '1970-01-01T01:00:00.000001+01:00', 1n],
  [t.TIMESTAMP, new Timestamp(-1n), -1n],
  [t.TIMESTAMP_NTZ, new Date(1), 1000n],
  [t.arrayOf(t.FLOAT), Float32Array.of(0.5), [0.5]],
  [t.arrayOf(t.INTEGER), [undefined, 1], [null, 1]],
  [POINT, { Y: 2 }, [null, 2]],
  [
    t.mapOf(t.STRING, t.INTEGER),
    { a: 1, A: undefined },
    [
      ['a', 1],
      ['A', null],
    ],
  ],
  [t.mapOf(t.INTEGER, t.STRING), [[1, 'a']], [[1, 'a']]],
])('takes value %#', (type, value, scalar) => expect(written(type, value)).toEqual(scalar));

const cyclic: Record<string, unknown> = {};
cyclic.both = [cyclic, cyclic];

it.each<[t.DataType, unknown, ...string[]]>([
  [t.LONG, 2 ** 53, '9007199254740992', 'pass a bigint'],
  [t.LONG, 2n ** 63n, 'to 9223372036854775807'],
  [t.LONG, '', 'the string ""'],
  [t.INTEGER, 1.5, 'the number 1.5', 'whole number'],
  [t.INTEGER, 2 ** 31, 'to 2147483647'],
  [t.INTEGER, '1', 'the string "1"'],
  [t.SHORT, Number.NaN, 'NaN'],
  [t.BYTE, 128, 'from -128 to 127'],
  [t.BOOLEAN, 1, 'true or false'],
  [t.DOUBLE, 2n ** 53n + 1n, 'Number()'],
  [t.DOUBLE, '1.5', 'Number()'],
  [t.FLOAT, 1e39, '3.4e38'],
  [PRICE, 0.1 + 0.2, '0.30000000000000004', '2 after'],
  [PRICE, 1000, '3 digits before'],
  [PRICE, '1.001', 'DECIMAL(5,2)'],
  [PRICE, Infinity, 'Infinity'],
  [t.decimal(38, 0), 1e21, '2^53'],
  [t.STRING, 5, 'the number 5', 'to a string'],
  [t.STRING, 'a\ud83d', '\\ud83d', 'surrogate'],
  [t.BINARY, 'abc', 'Uint8Array'],
  [t.DATE, new Date('2027-01-02T00:00+01:00'), '2027-01-01T23:00:00.000Z', 'midnight UTC'],
  [t.DATE, new Timestamp(1n), 'midnight UTC'],
  [t.DATE, '2027-01-02T10:00', 'midnight UTC'],
  [t.DATE, '2027-02-30', '2027-02-30'],
  [t.TIMESTAMP, new Date(Number.NaN), 'invalid Date'],
  [t.TIMESTAMP, 1_700_000_000_000, 'Pass a Date'],
  [t.TIMESTAMP, '2027-01-02T03:04:05.1234567Z', 'microsecond'],
  [t.TIMESTAMP_NTZ, '2027-01-02T03:04:05+02:00', 'offset'],
  [t.VOID, 0, 'Pass null'],
  [t.arrayOf(t.STRING), 'abc', 'Pass an array'],
  [POINT, new Date(0), 'plain object'],
  [t.mapOf(t.STRING, t.STRING), ['ab'], 'pairs'],
  [
    t.mapOf(t.LONG, t.INTEGER),
    new Map<unknown, number>([
      [1, 1],
      [1n, 2],
    ]),
    'a.key',
    'key 1 twice',
  ],
  [
    t.mapOf(POINT, t.INTEGER),
    [
      [{ x: 1 }, 1],
      [{ X: 1 }, 2],
    ],
    'twice',
  ],
  [t.mapOf(t.STRING, t.INTEGER), [[undefined, 1]], 'null key'],
  [t.VARIANT, cyclic, 'contains itself'],
  [t.VARIANT, { when: new Set() }, 'an instance of Set'],
  [t.VARIANT, new Map([[1, 2]]), 'as a key'],
  [t.VARIANT, [10n ** 38n], '38 digits'],
])('refuses value %#, with the fix', (type, value, ...parts) => {
  expectFailure(() => written(type, value), 'SchemaMismatch', 'rows[0], column "a', ...parts);
});

it('names the row and path of a value deep inside', () => {
  const fields = [t.field('routes', t.mapOf(t.STRING, t.arrayOf(POINT)))];
  const rows = [{ routes: { a: [{}, {}] } }, { routes: {} }, {}, { routes: { a: [], b: [null, { y: 'up' }] } }];
  expectFailure(() => batchFromRows(rows, fields, 10), 'SchemaMismatch', 'rows[13], column "routes.value.element.y"');
});

it("leaves the user's values as they were", () => {
  const row = { a: [1, 2] };
  batchFromRows([row], [t.field('a', t.arrayOf(t.LONG))], 0);
  expect(row).toEqual({ a: [1, 2] });
});
