import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fixedColumn } from '../../src/columns/column.ts';
import { columnOf } from '../../src/columns/scalars.ts';
import { arrayOf, DOUBLE, INTEGER, STRING } from '../../src/model/types.ts';
import { RowBag } from '../../src/scan/row-bag.ts';
import { anyType, batchOf, fieldsOfTypes, SEEDED } from '../support/arbitraries.ts';

const columnsOf = (types, rows) =>
  types.map((type, i) => {
    const values = rows.map((row) => row[i]);
    return columnOf(type, values);
  });

function found(types, added, removed) {
  const bag = new RowBag('');
  bag.add(columnsOf(types, added), added.length);
  return [...bag.remove(columnsOf(types, removed), removed.length)];
}

test('each row takes out one copy of the same row, in whatever form the columns are', () => {
  const pairs = fieldsOfTypes(anyType()).chain((fields) => fc.tuple(batchOf(fields), batchOf(fields)));
  const rowsOf = ({ batch, scalars }) => Array.from({ length: batch.length }, (_, i) => scalars.map((all) => all[i]));
  const property = fc.property(pairs, ([first, second]) => {
    const bag = new RowBag('');
    bag.add(first.batch.columns, first.batch.length);
    const left = rowsOf(first).map(fc.stringify);
    const takeOut = (row) => Number(left.includes(row) && left.splice(left.indexOf(row), 1).length);
    const rows = [...rowsOf(second), ...rowsOf(first), ...rowsOf(first)];
    const types = first.batch.fields.map(({ type }) => type);
    expect([...bag.remove(columnsOf(types, rows), rows.length)]).toEqual(rows.map(fc.stringify).map(takeOut));
    expect(bag.size).toBe(0);
  });
  fc.assert(property, { ...SEEDED, numRuns: 100 });
});

test.each([
  ['-0 and 0', [DOUBLE], [0], [-0]],
  ['null and 0', [INTEGER, INTEGER], [null, 0], [0, null]],
  ['strings that join to the same', [STRING, STRING], ['ab', 'c'], ['a', 'bc']],
  ['a string and the same after a NUL', [STRING], ['a'], ['\0a']],
  ['lists that join to the same', [arrayOf(INTEGER), arrayOf(INTEGER)], [[1], []], [[], [1]]],
  [
    'nulls 32 columns apart',
    Array(33).fill(INTEGER),
    Array(33).fill(0).with(0, null),
    Array(33).fill(0).with(32, null),
  ],
])('tells apart %s', (_, types, one, other) => {
  expect(found(types, [one], [other, one])).toEqual([0, 1]);
});

test('a NaN is the same whatever its bits', () => {
  const nan = (bits) => [fixedColumn(DOUBLE, new Float64Array(BigUint64Array.of(bits).buffer))];
  const bag = new RowBag('');
  bag.add(nan(0x7ff8000000000000n), 1);
  expect([...bag.remove(nan(0xfff8000000000001n), 1)]).toEqual([1]);
});

test('tells apart so many rows that some share a hash', () => {
  const rows = (from) => Array.from({ length: 200_000 }, (_, i) => [from + i, Math.imul(from + i, from + i)]);
  const mask = found([INTEGER, INTEGER], rows(0), rows(199_990));
  expect([mask.indexOf(0), mask.lastIndexOf(1)]).toEqual([10, 9]);
});
