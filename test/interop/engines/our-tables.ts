import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sql } from '../../../src/model/sql.ts';
import { canonicalRows } from '../../support/canonical.ts';
import { actionsIn, newTable, reopen } from '../../support/tables.ts';
import * as everyType from '../every-type.ts';
import { askDeltaRs, expectBothAgree, linesOf } from './agreement.ts';
import { FEED, KINDS, type Kind, VECTORS } from './kinds.ts';
import { nameOf, pathOf, spark } from './spark.ts';

const upTo = (last: number) => Array.from({ length: last }, (_, index) => index + 1);

/** Takes a table of some kind through each sort of write. Resolves to the versions of all but the first. */
async function edit(table, { row = () => ({}), midway }: Kind) {
  const rows = (n: number, ids: number[]) => ids.map((id) => ({ id, n, ...row(id) }));
  await table.append(rows(0, upTo(8)));
  await midway?.(table);
  const { version: from } = await table.update({ set: { n: sql`n + 1` }, where: 'id <= 2' });
  await table.delete({ where: 'id = 3' });
  await table.merge(rows(2, [2, 4, 9]), {
    on: ['id'],
    whenMatched: [{ where: 'source.id = 4', delete: true }, { update: { n: sql`source.n` } }],
    whenNotMatched: { insert: 'all' },
  });
  const { version: to } = await table.overwrite(rows(3, [10]), { where: 'id IN (8, 10)' });
  return { from, to };
}

const EDITED = ['1 1', '2 2', '5 0', '6 0', '7 0', '9 2', '10 3'];
const EDITS = [
  ...['1 0 update_preimage', '1 1 update_postimage', '2 0 update_preimage', '2 1 update_postimage'],
  ...['2 1 update_preimage', '2 2 update_postimage', '3 0 delete', '4 0 delete'],
  ...['8 0 delete', '9 2 insert', '10 3 insert'],
];

/** Deletes the commits that the newest checkpoint covers, but for its own. */
function keepOnlyCheckpoint(table, version: number) {
  const log = join(pathOf(table), '_delta_log');
  for (const name of readdirSync(log)) if (Number.parseInt(name, 10) < version) rmSync(join(log, name));
}

describe('Spark and delta-rs read what Lakelet wrote', () => {
  test.each(Object.entries(KINDS))('%s, after each sort of write', async (_, kind) => {
    const { columns, properties, options, expected = {}, refusal, feedRefusal = refusal } = kind;
    const table = await newTable({ schema: `id INT NOT NULL, n INT, ${columns}`, properties, ...options });
    const changes = await edit(table, kind);

    const answer = await expectBothAgree(table, {}, refusal);
    expect(linesOf(answer, 'id', 'n')).toEqual(EDITED);
    for (const [column, values] of Object.entries(expected)) {
      expect(linesOf(answer, 'id', column).map((line) => line.replace(/^\d+ /, ''))).toEqual(values);
    }
    if (properties?.['delta.enableChangeDataFeed']) {
      const feed = await expectBothAgree(table, { changes }, feedRefusal);
      expect(linesOf(feed, 'id', 'n', '_change_type')).toEqual(EDITS);
    }

    // Spark is stricter about a table that it writes than about one that it reads.
    await spark.execute(`INSERT INTO ${nameOf(table)} (id, n) VALUES (11, 4)`);
    expect((await table.read({ where: 'id = 11' })).rows()).toMatchObject([{ n: 4, ...kind.filledIn }]);
  });

  test('every type, as it was given, through a rewrite and the change feed', async () => {
    const table = await newTable({ ...everyType.definition, properties: FEED });
    for (const version of [1, 2, 3]) await table.append(everyType.rowsOf(version));
    await table.delete({ where: 'id % 3 = 1' });
    const answer = await expectBothAgree(table);
    expect(canonicalRows(answer, everyType.columnNames)).toEqual(everyType.expectedRows(3, (id) => id % 3 !== 1));
    await expectBothAgree(table, { changes: { from: 3, to: 4 } });
  });

  test('constraints, which Spark enforces', async () => {
    const table = await newTable({ schema: 'id INT NOT NULL, n INT', constraints: { counted: 'n >= 0' } });
    const insert = (values: string) => spark.execute(`INSERT INTO ${nameOf(table)} VALUES (${values})`);
    await expect(insert('1, -1')).rejects.toThrow('CHECK constraint counted');
    await expect(insert('NULL, 1')).rejects.toThrow('NOT_NULL');
  });

  test('names with spaces, which Spark alters only with column mapping', async () => {
    const table = await newTable({ data: [{ 'first name': 'a' }] });
    const alter = () => spark.execute(`ALTER TABLE ${nameOf(table)} ADD COLUMN n INT`);
    await expect(alter()).rejects.toThrow('DELTA_INVALID_CHARACTERS_IN_COLUMN_NAMES');
    await table.alter({ properties: { 'delta.columnMapping.mode': 'name' } });
    await alter();
    expect((await table.read()).rows()).toEqual([{ 'first name': 'a', n: null }]);
  });

  test('every codec', async () => {
    const table = await newTable({ schema: 'codec STRING' });
    for (const codec of ['none', 'snappy', 'gzip', 'lz4_raw', 'zstd']) {
      await table.alter({ properties: { 'delta.parquet.compression.codec': codec } });
      await table.append([{ codec }]);
    }
    expect((await expectBothAgree(table)).numRows).toBe(5);
  });

  test('deletion vectors of every container, over several row groups', async () => {
    const table = await newTable({ schema: 'id INT', properties: VECTORS, data: upTo(300_000).map((id) => ({ id })) });
    await table.delete({ where: 'id < 140000 AND id % 3 = 0' });
    const { version } = await table.delete({ where: 'id BETWEEN 200000 AND 230000 OR id = 299999' });
    const cardinality = 46_666 + 30_001 + 1;
    expect(actionsIn(table, version).add).toMatchObject([{ deletionVector: { cardinality } }]);
    expect((await table.read()).metrics.rowGroupsRead).toBeGreaterThan(1);
    expect((await expectBothAgree(table)).numRows).toBe(300_000 - cardinality);
  });

  test('variants, with the type of each value', async () => {
    const values = [
      [
        { b: [1, 'two', null], a: { ü: true } },
        '{"a":{"ü":true},"b":[1,"two",null]}',
        'OBJECT<a: OBJECT<`ü`: BOOLEAN>, b: ARRAY<VARIANT>>',
      ],
      ['x'.repeat(70), `"${'x'.repeat(70)}"`, 'STRING'],
      [2n ** 63n - 1n, '9223372036854775807', 'BIGINT'],
      [0.25, '0.25', 'DOUBLE'],
      [new Date('2027-01-02T03:04:05.678Z'), '"2027-01-02 03:04:05.678+00:00"', 'TIMESTAMP'],
      [new Uint8Array([1, 2, 3]), '"AQID"', 'BINARY'],
      [upTo(300), JSON.stringify(upTo(300)), 'ARRAY<BIGINT>'],
      [null, null, null],
    ];
    const table = await newTable({
      schema: 'id INT, v VARIANT, s STRUCT<v: VARIANT>, l ARRAY<VARIANT>',
      data: [...values, ['deleted']].map(([v], id) => ({ id, v, s: { v }, l: [v] })),
    });
    await table.delete({ where: `id = ${values.length}` });
    const { arrow } = await spark.query(
      `SELECT id, to_json(v) a, to_json(s.v) b, to_json(l[0]) c, schema_of_variant(v) d FROM ${nameOf(table)}`,
    );
    expect(canonicalRows(arrow).map((row) => JSON.parse(row))).toEqual(
      values.map(([, json, type], id) => [String(id), json, json, json, type]),
    );
    // delta-rs hands a variant over as its two binaries.
    expect(canonicalRows(await askDeltaRs(table))).toEqual(canonicalRows((await table.read()).arrow));
  });

  test('in-commit timestamps, which decide time travel from the version that enabled them', async () => {
    const table = await newTable({ data: [{ id: 0 }] });
    await table.alter({ properties: { 'delta.enableInCommitTimestamps': true } });
    for (const id of [2, 3]) await table.append([{ id }]);
    const { timestamp } = await table.snapshot({ version: 2 });
    const { arrow } = await spark.query(`SELECT * FROM ${nameOf(table)} TIMESTAMP AS OF '${timestamp.toISOString()}'`);
    expect(linesOf(arrow, 'id')).toEqual(['0', '2']);
    const history = (await spark.query(`DESCRIBE HISTORY ${nameOf(table)} LIMIT 3`)).arrow;
    const ours = (await table.history({ limit: 3 })).map((entry) => `${entry.version} ${entry.timestamp * 1000}`);
    expect(linesOf(history, 'version', 'timestamp')).toEqual(ours.reverse());
  });

  test.each([
    ['rewritten files', FEED],
    ['deletion vectors', { ...FEED, ...VECTORS }],
  ])('a transaction of several operations, as %s', async (_, properties) => {
    const table = await newTable({ schema: 'id INT, n INT', properties, data: upTo(8).map((id) => ({ id, n: 0 })) });
    await table.transaction(async (tx) => {
      await tx.append([9, 10, 11].map((id) => ({ id, n: 1 })));
      await tx.update({ set: { n: 2 }, where: 'id IN (1, 9)' });
      await tx.delete({ where: 'id IN (2, 10)' });
      await tx.merge([{ id: 3, n: 3 }], { on: ['id'] });
    });
    const answer = await expectBothAgree(table);
    expect(linesOf(answer, 'id', 'n')).toEqual(['1 2', '3 3', '4 0', '5 0', '6 0', '7 0', '8 0', '9 2', '11 1']);
    await expectBothAgree(table, { changes: { from: 0, to: 1 } });
  });

  test.each([
    ['a classic checkpoint', {}],
    [
      'a v2 checkpoint with only struct statistics',
      {
        'delta.checkpointPolicy': 'v2',
        'delta.checkpoint.writeStatsAsStruct': true,
        'delta.checkpoint.writeStatsAsJson': false,
        'delta.enableRowTracking': true,
        ...VECTORS,
      },
    ],
  ])('%s, without the commits before it', async (_, properties) => {
    const table = await newTable({
      schema: 'id INT NOT NULL, n INT, day DATE, s STRUCT<at: TIMESTAMP, price: DECIMAL(20,2)>',
      partitionBy: ['day'],
      properties: { 'delta.checkpointInterval': 5, ...properties },
    });
    const row = (id: number) => ({ day: id % 2 ? '2027-01-02' : null, s: { at: new Date(id), price: id / 4 } });
    const { to } = await edit(table, { row });
    keepOnlyCheckpoint(table, to);
    expect(linesOf(await expectBothAgree(await reopen(table)), 'id', 'n')).toEqual(EDITED);
  });
});
