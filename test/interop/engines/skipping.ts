import { describe, expect, test } from 'vitest';
import { newTable } from '../../support/tables.ts';
import { linesOf } from './agreement.ts';
import { VECTORS } from './kinds.ts';
import { nameOf, spark } from './spark.ts';

// Spark passes over files by the statistics in the log, and over row groups and pages by those in Parquet. Each answer
// is compared with a scan that skips nothing.

const [long, highest] = ['z'.repeat(40), '\u{10ffff}'.repeat(40)];

/** Each column's type, and its values as text in ascending order. */
const EDGES: Readonly<Record<string, readonly string[]>> = {
  big: [
    'BIGINT',
    '-9223372036854775808',
    '-9007199254740993',
    '-1',
    '0',
    '9007199254740992',
    '9007199254740993',
    '9223372036854775806',
    '9223372036854775807',
  ],
  huge: [
    'DECIMAL(38,10)',
    `-${'9'.repeat(28)}.9999999999`,
    '-0.0000000001',
    '0',
    '0.0000000001',
    '9007199254740993',
    '9007199254740993.0000000001',
    `${'9'.repeat(28)}.9999999998`,
    `${'9'.repeat(28)}.9999999999`,
  ],
  ratio: ['FLOAT', '-Infinity', '-3.4028235E38', '-0.1', '1.4E-45', '0.1', '16777216', 'Infinity', 'NaN'],
  measure: ['DOUBLE', '-Infinity', '-1.7976931348623157E308', '-0.1', '4.9E-324', '0.1', '1E21', 'Infinity', 'NaN'],
  text: ['STRING', '', 'naïve "x"', `${long}a`, `${long}${long}b`, '\ue000', '\uffff', '🦆'.repeat(40), highest],
  day: [
    'DATE',
    '0001-01-01',
    '1582-10-04',
    '1582-10-10',
    '1899-12-31',
    '1969-12-31',
    '1970-01-01',
    '2027-01-02',
    '9999-12-31',
  ],
  ...Object.fromEntries(
    [
      ['instant', 'TIMESTAMP'],
      ['clock', 'TIMESTAMP_NTZ'],
    ].map(([name, type]) => [
      name,
      [
        type,
        '0001-01-01 00:00:00',
        '1582-10-10 00:00:00.000001',
        '1969-12-31 23:59:59.998999',
        '1969-12-31 23:59:59.999999',
        '1970-01-01 00:00:00',
        '2027-01-02 03:04:05.678001',
        '2027-01-02 03:04:05.678999',
        '9999-12-31 23:59:59.999999',
      ],
    ]),
  ),
};
const edges = Object.entries(EDGES).map(([name, [type, ...values]]) => ({ name, type, values }));
const RANKS = edges[0].values.map((_, rank) => rank);
const literal = ({ type, values }, rank: number) => `CAST('${values[rank]}' AS ${type})`;

function rowOf(rank: number) {
  const parse = (type: string, text: string) =>
    ({ BIGINT: BigInt, FLOAT: (x: string) => Math.fround(Number(x)), DOUBLE: Number })[type]?.(text) ?? text;
  const row = Object.fromEntries(edges.map(({ name, type, values }) => [name, parse(type, values[rank])]));
  return { ...row, s: { measure: row.measure, text: row.text } };
}

/** File i holds the values of rank i and i + 1, so that each value is a minimum once and a maximum once. */
async function edgeTable(properties = {}) {
  const columns = edges.map(({ name, type }) => `${name} ${type}`).join();
  const table = await newTable({ schema: `id INT, ${columns}, s STRUCT<measure: DOUBLE, text: STRING>`, properties });
  for (const file of RANKS.slice(0, -1)) {
    await table.append([0, 1].map((offset) => ({ id: 2 * file + offset, ...rowOf(file + offset) })));
  }
  await table.append([{ id: 100 }, { id: 101, s: {} }]);
  return table;
}

/** Otherwise Spark's filters miss the ten days that October 1582 skipped, in its own files too. */
const JAVA_TIME = { 'spark.sql.datetime.java8API.enabled': 'true' };

/** Spark finds the rows of a full scan, and there are some, in no more than `mostFiles` files. */
async function expectFound(table, where: string, mostFiles: number) {
  const { arrow, filesRead } = await spark.query(`SELECT id FROM ${nameOf(table)} WHERE ${where}`, JAVA_TIME);
  const scanned = linesOf((await table.read({ where, skipping: false })).arrow, 'id');
  expect(scanned, where).not.toEqual([]);
  expect.soft(linesOf(arrow, 'id'), where).toEqual(scanned);
  expect.soft(linesOf((await table.read({ where })).arrow, 'id'), where).toEqual(scanned);
  expect.soft(filesRead, where).toBeLessThanOrEqual(mostFiles);
}

const floating = edges.filter(({ type }) => type === 'FLOAT' || type === 'DOUBLE');
const exact = edges.filter((edge) => !floating.includes(edge));

/**
 * A row is found only if no bound of any of these columns shuts it out. Two files hold each value, and Spark also reads
 * those that lack one of the bounds.
 */
async function expectEachRowFound(table, columns: typeof edges, unboundedFiles: number) {
  for (const rank of RANKS) {
    const where = columns.map((edge) => `${edge.name} = ${literal(edge, rank)}`).join(' AND ');
    await expectFound(table, where, 2 + unboundedFiles);
  }
}

describe("Spark's filters over Lakelet's statistics", () => {
  test('find each edge value, whether it is the least or the greatest of its file', async () => {
    const table = await edgeTable();
    // Rounded up, the last microsecond of 9999 has no bound. Nor have the two infinities and NaN.
    await expectEachRowFound(table, exact, 1);
    await expectEachRowFound(table, floating, 3);
  });

  test('skip files by each type of column', async () => {
    const table = await edgeTable();
    // Five of the eight files lie above the value. The one of nulls has no bounds.
    for (const edge of edges) await expectFound(table, `${edge.name} <= ${literal(edge, 1)}`, 3);
    await expectFound(table, "s.text LIKE 'na%'", 3);
    await expectFound(table, 'text IS NULL', 1);
    await expectFound(table, 'big IS NOT NULL AND big != 0', 7);
  });

  test('find NaN above every number', async () => {
    const table = await newTable({ schema: 'id INT, f FLOAT, d DOUBLE, s STRUCT<d: DOUBLE>' });
    const rows = (...values: number[]) => values.map((d, id) => ({ id, f: d, d, s: { d } }));
    for (const file of [rows(1, 2), rows(1, Number.NaN, 2), rows(Number.NaN)]) await table.append(file);
    for (const where of ['f > 5', "d = double('NaN')", 's.d > 5']) await expectFound(table, where, 2);
  });

  test('find each edge value by the struct statistics of a checkpoint', async () => {
    const table = await edgeTable({
      'delta.checkpointInterval': RANKS.length,
      'delta.checkpoint.writeStatsAsJson': false,
      'delta.columnMapping.mode': 'name',
    });
    await expectEachRowFound(table, exact, 1);
    await expectFound(table, floating.map((edge) => `${edge.name} = ${literal(edge, 2)}`).join(' AND '), 5);
  });

  test('hold where a deletion vector has taken the rows at the bounds', async () => {
    const table = await newTable({ schema: 'id INT, n INT', properties: VECTORS });
    for (const first of [0, 10]) await table.append([1, 2, 3, null, null, 4].map((n, id) => ({ id: first + id, n })));
    await table.delete({ where: 'id IN (0, 3, 15)' });
    await expectFound(table, 'n IS NULL AND id < 10', 1);
    // Spark answers these from the log where it takes the bounds to be tight.
    const { arrow } = await spark.query(`SELECT count(*) n, min(id) least, max(id) most FROM ${nameOf(table)}`);
    expect(linesOf(arrow, 'n', 'least', 'most')).toEqual(['9 1 14']);
  });

  test('keep to three-valued logic over partitions', async () => {
    const data = ['a', 'a b/%', null].map((p, id) => ({ id, p }));
    const table = await newTable({ schema: 'id INT, p STRING', partitionBy: ['p'], data });
    await expectFound(table, "p != 'a'", 1);
    await expectFound(table, "NOT (p <=> 'a b/%')", 2);
  });

  test('give MIN and MAX from the log only where that is exact', async () => {
    const table = await newTable({ schema: 'big BIGINT, ratio FLOAT, zero DOUBLE, day DATE, open DOUBLE' });
    await table.append([{ big: 2n ** 53n + 1n, ratio: Math.fround(0.1), zero: 0, day: '0001-01-01', open: 1 }]);
    await table.append([{ big: -(2n ** 63n), ratio: 1, zero: 1, day: '9999-12-31', open: Number.POSITIVE_INFINITY }]);
    const extremes = async (...columns: string[]) => {
      const select = columns.map((name) => `min(${name}) min_${name}, max(${name}) max_${name}`);
      const { arrow, filesRead } = await spark.query(`SELECT ${select} FROM ${nameOf(table)}`);
      return [filesRead, ...columns.flatMap((name) => linesOf(arrow, `min_${name}`, `max_${name}`))];
    };
    expect(await extremes('big', 'ratio', 'zero', 'day')).toEqual([
      0,
      '-9223372036854775808 9007199254740993',
      '3fb99999a0000000 3ff0000000000000',
      '0000000000000000 3ff0000000000000',
      '-719162 2932896',
    ]);
    expect(await extremes('open')).toEqual([2, '3ff0000000000000 7ff0000000000000']);
  });
});
