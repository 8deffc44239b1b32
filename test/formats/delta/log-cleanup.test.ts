import { readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { testLake } from '../../support/lake.ts';
import { actionsIn, newTable, reopen } from '../../support/tables.ts';
import { age, DAY, hookedAt, pathIn, pathsOf, plant } from '../../support/upkeep.ts';

const logPath = (version, suffix) => `_delta_log/${String(version).padStart(20, '0')}.${suffix}`;
const logOf = (table) =>
  readdirSync(pathIn(table, '_delta_log'))
    .filter((name) => /^\d/.test(name))
    .map((name) => name.replace(/\b0+(?=\d)/g, ''));

async function appendUpTo(table, last) {
  for (let { version } = await table.snapshot(); version < last; version++) await table.append([{ id: version }]);
}

/** Versions 0 to 7, with checkpoints at 3 and 6. */
async function grown(properties = {}, lake?) {
  const table = await newTable(
    { schema: 'id INT', properties: { 'delta.checkpointInterval': 3, ...properties } },
    lake,
  );
  await appendUpTo(table, 7);
  return table;
}

describe('log clean-up', () => {
  it('deletes what has expired, oldest first, and keeps the checkpoint that the retained versions need', async () => {
    const deleted = [];
    const table = await grown({}, testLake({ wrap: hookedAt('delete', (paths) => deleted.push(...paths)) }));
    const compacted = (from, to) => logPath(from, `${String(to).padStart(20, '0')}.compacted.json`);
    for (const path of [logPath(2, 'crc'), logPath(6, 'crc'), compacted(6, 7), compacted(7, 8), logPath(1, 'notes')])
      plant(table, path);
    age(table, 32);
    await appendUpTo(table, 9);
    expect(logOf(table)).toEqual([
      '1.notes',
      '6.checkpoint.parquet',
      '6.crc',
      '6.json',
      '7.8.compacted.json',
      '7.json',
      '8.json',
      '9.checkpoint.parquet',
      '9.json',
    ]);
    expect(deleted).toEqual(deleted.toSorted());
    const again = await reopen(table);
    expect(await (await again.snapshot({ version: 7 })).count()).toBe(7);
    await expect(again.snapshot({ version: 5 })).rejects.toMatchObject({ code: 'VersionNotFound' });
  });

  it.each([
    ['within the default 30 days', {}, 29],
    ['within the retention that the table asks for', { 'delta.logRetentionDuration': 'interval 10 weeks' }, 60],
    ['that a writer may be racing for', { 'delta.logRetentionDuration': 'interval 0 seconds' }, 0],
    ['where it is switched off', { 'delta.enableExpiredLogCleanup': false }, 60],
    ['where checkpoints are protected', { 'delta.feature.checkpointProtection': 'supported' }, 60],
  ])('keeps commits %s', async (_, properties, days) => {
    const table = await grown(properties);
    age(table, days);
    await appendUpTo(table, 9);
    expect(logOf(table)).toHaveLength(13);
  });

  it("goes by the store's clock", async () => {
    const ahead = (store) => ({ ...store, writer: { ...store.writer, now: async () => Date.now() + 4 * DAY } });
    const table = await grown({ 'delta.logRetentionDuration': 'interval 2 days' }, testLake({ wrap: ahead }));
    expect(logOf(table)).toEqual(['6.checkpoint.parquet', '6.json', '7.json']);
  });

  it('keeps the commits that stand in for a damaged checkpoint, and fails no write', async () => {
    const table = await grown();
    plant(table, logPath(6, 'checkpoint.parquet'), 'damaged');
    age(table, 32);
    await appendUpTo(await reopen(table), 9);
    expect(logOf(table)).toHaveLength(13);
  });

  it('deletes the old sidecars that no checkpoint names', async () => {
    const table = await grown({ 'delta.checkpointPolicy': 'v2' });
    const sidecars = '_delta_log/_sidecars';
    const { protocol, metaData } = actionsIn(table, 0);
    const { size } = statSync(pathIn(table, logPath(6, 'checkpoint.parquet')));
    const actions = [
      { checkpointMetadata: { version: 6 } },
      { protocol: protocol[0] },
      { metaData: metaData[0] },
      { sidecar: { path: 'used.parquet', sizeInBytes: size, modificationTime: 0 } },
    ];
    plant(table, `${sidecars}/unused.parquet`);
    renameSync(pathIn(table, logPath(6, 'checkpoint.parquet')), pathIn(table, `${sidecars}/used.parquet`));
    plant(
      table,
      logPath(6, 'checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json'),
      actions.map((action) => JSON.stringify(action)).join('\n'),
    );
    age(table, 32);
    plant(table, `${sidecars}/young.parquet`);
    await appendUpTo(await reopen(table), 9);
    expect(readdirSync(pathIn(table, sidecars))).toEqual(['used.parquet', 'young.parquet']);
    expect(await (await (await reopen(table)).snapshot({ version: 7 })).count()).toBe(7);
  });

  it('does not list a long log again with every checkpoint', async () => {
    let listings = 0;
    const counting = (store) => ({
      ...store,
      list(folder, request) {
        if (folder === '_delta_log' && request?.after === undefined) listings++;
        return store.list(folder, request);
      },
    });
    const table = await grown();
    for (let part = 1; part <= 300; part++) plant(table, logPath(0, `${part}.unknown`));
    await appendUpTo(await testLake({ wrap: counting }).open(table.location), 15);
    expect(listings).toBe(1);
  });

  it('leaves a vacuum the tombstones of the commits that are gone', async () => {
    const table = await newTable({ data: [{ id: 0 }], properties: { 'delta.checkpointInterval': 3 } });
    const old = await pathsOf(table);
    age(table, 30);
    await table.delete();
    await appendUpTo(table, 3);
    for (const version of [0, 1, 2]) rmSync(pathIn(table, logPath(version, 'json')));
    expect((await table.vacuum()).files).toEqual([]);
    age(table, 30);
    expect((await table.vacuum()).files).toEqual(old);
  });
});
