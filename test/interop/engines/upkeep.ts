import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { tempFolder } from '../../support/lake.ts';
import { filesOnDisk, newTable } from '../../support/tables.ts';
import { expectBothAgree, linesOf } from './agreement.ts';
import { FEED, VECTORS } from './kinds.ts';
import { nameOf, pathOf, spark } from './spark.ts';

/** Three versions: two appends to the same partitions, then a delete that leaves a deletion vector. */
async function usedTable(properties = {}) {
  const rows = (first: number) => [0, 1, 2, 3].map((i) => ({ id: first + i, n: 0, p: i < 3 ? '50% off' : null }));
  const table = await newTable({
    schema: 'id INT, n INT, p STRING',
    partitionBy: ['p'],
    properties: { ...FEED, ...VECTORS, ...properties },
    data: rows(0),
  });
  await table.append(rows(4));
  await table.delete({ where: 'id = 1' });
  return table;
}

const IDS = ['0', '2', '3', '4', '5', '6', '7'];

describe("Spark and delta-rs read a table after Lakelet's", () => {
  test('optimize, Z-order and vacuum', async () => {
    const table = await usedTable();
    await table.optimize();
    expect(await table.files()).toHaveLength(2);
    await table.append([{ id: 8, p: '50% off' }]);
    await table.optimize({ zOrderBy: ['id', 'n'] });
    const { version } = await table.delete({ where: 'id = 8' });
    await expectBothAgree(table, { changes: { from: 0, to: version } });

    const before = filesOnDisk(table).length;
    await table.vacuum({ retentionHours: 0, force: true });
    expect(filesOnDisk(table).length).toBeLessThan(before);
    expect(linesOf(await expectBothAgree(table), 'id')).toEqual(IDS);
  });

  test('restore', async () => {
    const table = await usedTable();
    await table.delete({ where: 'id IN (2, 7)' });
    await table.append([{ id: 8 }]);
    const { version } = await table.restore({ version: 2 });
    expect(linesOf(await expectBothAgree(table), 'id')).toEqual(IDS);
    const feed = await expectBothAgree(table, { changes: { from: version, to: version } });
    expect(linesOf(feed, 'id', '_change_type')).toEqual(['2 insert', '7 insert', '8 delete']);
  });

  test('log clean-up', async () => {
    // Spark travels back no further than deleted files are kept.
    const table = await usedTable({
      'delta.checkpointInterval': 2,
      'delta.deletedFileRetentionDuration': 'interval 60 days',
    });
    await table.update({ set: { n: 1 }, where: 'id = 4' });
    const log = join(pathOf(table), '_delta_log');
    const longAgo = new Date(Date.now() - 40 * 86_400_000);
    for (const name of readdirSync(log)) utimesSync(join(log, name), longAgo, longAgo);
    await table.update({ set: { n: 2 }, where: 'id = 5' });
    expect((await table.history()).map(({ version }) => version)).toEqual([4, 3, 2]);
    await expectBothAgree(table);
    expect(linesOf(await expectBothAgree(table, { version: 2 }), 'id')).toEqual(IDS);
  });

  test.each([
    ['deep', false],
    ['shallow', true],
  ])('%s clone', async (_, shallow) => {
    const table = await usedTable({ 'delta.columnMapping.mode': 'name', 'delta.enableRowTracking': true });
    const clone = await table.clone(join(tempFolder(), 'the clone'), { shallow });
    await clone.update({ set: { n: 1 }, where: 'id = 4' });
    await table.delete();
    await table.vacuum({ retentionHours: 0, force: true });
    expect(linesOf(await expectBothAgree(clone), 'id')).toEqual(IDS);
  });
});

describe("Spark's row ids and row commit versions", () => {
  test.each([
    ['rewritten files', {}],
    ['deletion vectors', VECTORS],
  ])("follow rows through Lakelet's update, merge and optimize, with %s", async (_, properties) => {
    const rows = (n: number, ids: number[]) => ids.map((id) => ({ id, n }));
    const table = await newTable({ data: rows(0, [0, 1, 2, 3]), properties });
    await table.alter({ properties: { 'delta.enableRowTracking': true } });
    await table.append(rows(0, [4, 5]));
    await table.update({ set: { n: 1 }, where: 'id = 1' });
    await table.merge(rows(2, [4, 6]), { on: ['id'] });
    await table.delete({ where: 'id = 2' });
    const lineage = async () => {
      const columns = 'id, _metadata.row_id, _metadata.row_commit_version';
      const { arrow } = await spark.query(`SELECT ${columns} FROM ${nameOf(table)}`);
      return linesOf(arrow, 'id', 'row_id', 'row_commit_version');
    };

    const before = await lineage();
    expect(before).toEqual(['0 0 1', '1 1 3', '3 3 1', '4 4 4', '5 5 2', expect.stringMatching(/^6 ([6-9]|\d\d) 4$/)]);
    expect(await table.optimize({ zOrderBy: ['n', 'id'] })).toMatchObject({ committed: true });
    expect(await lineage()).toEqual(before);
  });
});
