import * as arrow from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import type { Batch, Column } from '../../src/columns/column.ts';
import { conform } from '../../src/columns/conform.ts';
import { batchesFromArrow } from '../../src/columns/from-arrow.ts';
import { columnOf, scalarsOf } from '../../src/columns/scalars.ts';
import { rowsOf } from '../../src/columns/to-rows.ts';
import * as t from '../../src/model/types.ts';
import { expectFailure } from '../support/failures.ts';

function batchOf(columns: Record<string, Column>): Batch {
  const fields = Object.entries(columns).map(([name, { type }]) => t.field(name, type));
  return { fields, columns: Object.values(columns), length: Object.values(columns)[0].length };
}

const conformed = (column: Column, to: t.DataType, more: Partial<t.Field> = {}) =>
  scalarsOf(conform(batchOf({ a: column }), [{ ...t.field('a', to), ...more }], 10).columns[0]);

const struct = (fields: Record<string, t.DataType>, nullable = true) =>
  t.structOf(Object.entries(fields).map(([name, type]) => t.field(name, type, nullable)));

describe('names', () => {
  it("take the table's order, spelling and types at every depth, and are null where missing", () => {
    const given = t.arrayOf(struct({ Y: t.INTEGER, x: t.STRING }));
    const fields = [t.field('id', t.LONG), t.field('points', t.arrayOf(struct({ x: t.STRING, z: t.DATE, y: t.LONG })))];
    const batch = conform(batchOf({ POINTS: columnOf(given, [[[1, 'a']]]) }), fields, 0);
    expect(batch.columns.map(scalarsOf)).toEqual([[null], [[['a', null, 1n]]]]);
    expect([batch.fields, batch.columns.map(({ type }) => type)]).toEqual([fields, fields.map(({ type }) => type)]);
  });

  it('may be neither unknown nor repeated', () => {
    const one = columnOf(t.LONG, [1n]);
    const fields = [t.field('total', t.LONG)];
    expectFailure(() => conform(batchOf({ totl: one }), fields, 0), 'SchemaMismatch', '"totl"', 'mean "total"');
    expectFailure(() => conform(batchOf({ total: one, TOTAL: one }), fields, 0), 'SchemaMismatch', '"TOTAL"', 'twice');
    const nested = () => conformed(columnOf(struct({ zipp: t.LONG }), [[1n]]), struct({ zip: t.LONG }));
    expectFailure(nested, 'SchemaMismatch', 'Column "a"', 'mean "zip"');
  });
});

describe('values', () => {
  it("from tableFromArrays take the table's types", () => {
    const table = arrow.tableFromArrays({
      id: [1, 2],
      price: [1.15, null],
      at: [new Date(5), new Date(6)],
      day: ['1970-01-02', null],
      note: [null, null],
    });
    const types = { id: t.LONG, price: t.decimal(5, 2), at: t.TIMESTAMP, day: t.DATE, note: t.STRING };
    const { fields } = struct(types);
    expect(rowsOf([conform(batchesFromArrow(table)[0], fields, 0)], fields)).toEqual([
      { id: 1, price: 1.15, at: new Date(5), day: new Date('1970-01-02'), note: null },
      { id: 2, price: null, at: new Date(6), day: null, note: null },
    ]);
  });

  const BAD_VARIANT = [Uint8Array.of(1, 0, 0), Uint8Array.of(0x18, 1)];

  it.each<[t.DataType, t.Scalar, t.DataType, string]>([
    [t.DOUBLE, 1.5, t.LONG, '1.5'],
    [t.DOUBLE, 2 ** 53, t.LONG, '2^53'],
    [t.LONG, 2n ** 31n, t.INTEGER, 'out of range'],
    [t.decimal(9, 3), 1001n, t.decimal(9, 2), '1.001'],
    [t.decimal(9, 0), 1000n, t.decimal(3, 0), '1000'],
    [t.decimal(9, 0), 2n ** 64n + 5n, t.decimal(9, 0), '18446744073709551621 has too many digits'],
    [t.decimal(2, 0), -100n, t.decimal(9, 0), '-100 has too many digits'],
    [t.TIMESTAMP, 1n, t.DATE, 'would change'],
    [t.STRING, 'soon', t.TIMESTAMP, 'soon'],
    [t.LONG, 1n, t.STRING, 'STRING and the data has BIGINT'],
    [t.LONG, 1n, t.TIMESTAMP, 'TIMESTAMP and the data has BIGINT'],
    [t.STRING, '1', t.INTEGER, 'INT and the data has STRING'],
    [t.BOOLEAN, true, t.VOID, 'VOID'],
    [t.arrayOf(t.DOUBLE), [1, 2.5], t.arrayOf(t.LONG), 'a.element'],
    [
      t.mapOf(t.STRING, t.LONG),
      [
        ['1.0', 1n],
        ['1', 2n],
      ],
      t.mapOf(t.decimal(5, 0), t.LONG),
      'key 1 twice',
    ],
    [t.VARIANT, BAD_VARIANT, t.VARIANT, 'cut short'],
  ])('that would change or do not fit are refused (%#)', (from, scalar, to, problem) => {
    expectFailure(
      () => conformed(columnOf(from, [null, scalar]), to),
      'SchemaMismatch',
      'rows[11], column "a',
      problem,
    );
  });

  it('under a null are not held against the data', () => {
    const hidden = (type: t.DataType, scalar: t.Scalar) => ({
      ...columnOf(type, [scalar]),
      validity: Uint8Array.of(0),
    });
    expect(conformed(hidden(t.arrayOf(t.DOUBLE), [0.5, null]), t.arrayOf(t.LONG, false))).toEqual([null]);
    expect(conformed(hidden(struct({ x: t.decimal(1, 0) }), [99n]), struct({ x: t.LONG }))).toEqual([null]);
  });
});

describe('NOT NULL', () => {
  it.each<[t.DataType, t.Scalar[], t.DataType, string]>([
    [t.LONG, [1n, null], t.LONG, '"a"'],
    [struct({ x: t.LONG }), [[1n], [null]], struct({ x: t.LONG }, false), '"a.x"'],
    [t.arrayOf(t.LONG), [[1n, 2n], [null]], t.arrayOf(t.LONG, false), '"a.element"'],
    [t.mapOf(t.LONG, t.LONG), [[], [[1n, null]]], t.mapOf(t.LONG, t.LONG, false), '"a.value"'],
    [t.mapOf(t.LONG, t.LONG), [[], [[null, 1n]]], t.mapOf(t.LONG, t.LONG), '"a.key"'],
  ])('holds at every depth (%#)', (from, scalars, to, path) => {
    const write = () => conformed(columnOf(from, scalars), to, { nullable: false });
    expectFailure(write, 'ConstraintViolation', `rows[11], column ${path}`, 'NOT NULL');
  });

  it('holds for a missing field, only where its struct is present', () => {
    const given = struct({ x: t.LONG });
    const wanted = struct({ x: t.LONG, y: struct({ z: t.LONG }, false) }, false);
    expect(conformed(columnOf(given, [null]), wanted)).toEqual([null]);
    expectFailure(
      () => conformed(columnOf(given, [null, [1n]]), wanted),
      'ConstraintViolation',
      'rows[11], column "a.y"',
    );
  });
});

describe('CHAR and VARCHAR', () => {
  const declared = (type: t.DataType, text: string, scalars: t.Scalar[]) =>
    conformed(columnOf(type, scalars), type, { metadata: { __CHAR_VARCHAR_TYPE_STRING: text } });

  it('count characters, not bytes', () => {
    expect(declared(t.STRING, 'varchar(2)', ['😀é', null])).toEqual(['😀é', null]);
    expectFailure(
      () => declared(t.STRING, 'char(2)', ['ab', 'abc']),
      'ConstraintViolation',
      'rows[11]',
      "'abc'",
      'CHAR(2)',
    );
  });

  it('are found inside a nested type', () => {
    const type = struct({ string: t.STRING, tags: t.mapOf(t.STRING, t.arrayOf(t.STRING)) });
    const text = 'struct<string:string,tags:map<varchar(3),array<char(1)>>>';
    expect(declared(type, text, [['free text', [['abc', ['a']]]]])).toHaveLength(1);
    expectFailure(
      () => declared(type, text, [[null, [['abc', ['ab']]]]]),
      'ConstraintViolation',
      'a.tags.value.element',
    );
    expectFailure(() => declared(type, 'struct<a:char(1)>', []), 'Unsupported', 'disagrees');
  });
});
