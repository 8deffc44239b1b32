import { describe, expect, it } from 'vitest';
import { LakeError } from '../../src/model/errors.ts';
import { testLake } from '../support/lake.ts';
import { actionsIn, changesIn, expectRefusal, filesOnDisk, newTable, reopen, valuesIn } from '../support/tables.ts';
import { firstTime, hookedAt, pathsOf, storedRowIds } from '../support/upkeep.ts';

const SCHEMA = 'id INT, p STRING';
const range = (length, from = 0) => Array.from({ length }, (_, i) => from + i);

/** Three files in each of the partitions a, b and null. */
async function fragmented(options = {}, lake?) {
  const table = await newTable({ schema: SCHEMA, partitionBy: ['p'], ...options }, lake);
  for (const id of range(3)) await table.append(['a', 'b', null].map((p, i) => ({ id: 3 * id + i, p })));
  return table;
}

describe('optimize', () => {
  it('merges the small files of each partition, changes no row, and then has nothing to do', async () => {
    const table = await fragmented({ properties: { 'delta.enableChangeDataFeed': true, 'delta.appendOnly': true } });
    const rows = await valuesIn(table);
    const progress = [];
    const result = await table.optimize({ message: 'tidy', onProgress: (step) => progress.push(step) });
    expect(result).toMatchObject({ version: 4, metrics: { numRemovedFiles: 9, numAddedFiles: 3 } });
    expect(progress.at(-1)).toMatchObject({ rows: 9, filesRead: 9, filesTotal: 9 });
    expect(await valuesIn(table)).toEqual(rows);
    const { commitInfo, add, remove } = actionsIn(table, 4);
    expect(commitInfo).toMatchObject([
      { operation: 'OPTIMIZE', userMetadata: 'tidy', operationParameters: { auto: 'false' } },
    ]);
    expect([...add, ...remove].filter(({ dataChange }) => dataChange)).toEqual([]);
    expect(await changesIn(table, 4)).toEqual([]);
    expect(await table.optimize()).toMatchObject({ version: 4, committed: false });
  });

  it.each([2000, 30_000])(
    'fills files to a target of %i bytes, so that a second run leaves them',
    async (targetFileSize) => {
      const data = range(12_000).map((id) => ({ id, p: (id * 7919).toString(36) }));
      const table = await newTable({ schema: SCHEMA });
      await table.transaction(async (tx) => {
        for (let at = 0; at < (targetFileSize > 2000 ? data.length : 800); at += targetFileSize > 2000 ? 400 : 20) {
          await tx.append(data.slice(at, at + (targetFileSize > 2000 ? 400 : 20)));
        }
      });
      const rows = await valuesIn(table);
      await table.optimize({ targetFileSize });
      const sizes = (await table.files()).map(({ size }) => size);
      expect(sizes.length).toBeGreaterThan(2);
      expect(sizes.filter((size) => size < targetFileSize).length).toBeLessThanOrEqual(1);
      expect(Math.max(...sizes)).toBeLessThan(3 * targetFileSize);
      expect(await valuesIn(table)).toEqual(rows);
      expect((await table.optimize({ targetFileSize })).committed).toBe(false);
    },
  );

  it('keeps to the partitions that `where` chooses', async () => {
    const table = await fragmented();
    expect((await table.optimize({ where: "p != 'a'" })).metrics.numRemovedFiles).toBe(3);
    expect((await table.optimize({ where: 'p IS NULL' })).metrics.numRemovedFiles).toBe(3);
    expect(await table.files({ where: "p = 'a'" })).toHaveLength(3);
  });

  it.each([
    [{ where: 'id = 1' }, '"id" is no partition column'],
    [{ zOrderBy: ['p'] }, 'partition column'],
    [{ zOrderBy: ['tags'] }, 'simple type'],
    [{ zOrderBy: ['late'] }, 'delta.dataSkippingStatsColumns'],
    [{ zOrderBy: 'id' }, 'array'],
    [{ targetFileSize: 0 }, 'above 0'],
    [{ zorderBy: ['id'] }, 'zOrderBy'],
  ])('refuses %j', async (options, words) => {
    const schema = `${SCHEMA}, tags ARRAY<INT>, late INT`;
    const table = await newTable({ schema, partitionBy: ['p'], properties: { 'delta.dataSkippingNumIndexedCols': 2 } });
    await expectRefusal(table, () => table.optimize(options), 'InvalidInput', words);
  });

  it('rewrites a file for its deletion vector if that hides many rows, or on a purge', async () => {
    const data = range(200).map((id) => ({ id, p: id < 100 ? 'a' : 'b' }));
    const properties = { 'delta.enableDeletionVectors': true };
    const table = await newTable({ schema: SCHEMA, partitionBy: ['p'], data, properties });
    await table.delete({ where: 'id < 20 OR id = 150' });
    const masked = async () => (await table.files()).filter(({ hasDeletes }) => hasDeletes).length;
    expect((await table.optimize()).metrics.numDeletionVectorsRemoved).toBe(1);
    expect(await masked()).toBe(1);
    await table.optimize({ purge: true });
    expect(await masked()).toBe(0);
    expect(await table.history({ limit: 1 })).toMatchObject([{ operation: 'REORG' }]);
    expect(await table.count({ skipping: false })).toBe(179);
    expect((await table.optimize({ purge: true })).committed).toBe(false);
  });

  it.each([{}, { zOrderBy: ['id'] }])('keeps the id and the version of every row with %j', async (options) => {
    const table = await fragmented({
      properties: { 'delta.enableRowTracking': true, 'delta.columnMapping.mode': 'id' },
    });
    const given = range(3, 1).flatMap((version) =>
      actionsIn(table, version).add.map(({ baseRowId, stats }) => [
        Object.values(JSON.parse(stats).minValues)[0],
        baseRowId,
        version,
      ]),
    );
    await table.optimize(options);
    expect(await storedRowIds(table)).toEqual(given.sort(([a], [b]) => a - b));
  });

  it('lets an append come first, even on a serializable table, but not a delete from its files', async () => {
    let rival = (other) => other.append([{ id: 50, p: 'a' }]);
    let hook = async () => {};
    const lake = testLake({ wrap: hookedAt('putIfAbsent', () => hook()) });
    const table = await fragmented({ properties: { 'delta.isolationLevel': 'Serializable' } }, lake);
    const other = await reopen(table);
    hook = firstTime(() => rival(other));
    expect(await table.optimize({ txn: { appId: 'nightly', version: 1 } })).toMatchObject({ version: 5 });
    rival = () => other.delete({ where: 'id = 50' });
    hook = firstTime(() => rival(other));
    await expect(table.optimize()).rejects.toMatchObject({ code: 'Conflict' });
    expect(await table.count()).toBe(9);
  });

  it.each([{}, { zOrderBy: ['id'] }])('leaves nothing behind when %j is aborted', async (options) => {
    const table = await fragmented();
    const files = filesOnDisk(table);
    const controller = new AbortController();
    const onProgress = ({ rows }) => rows > 6 && controller.abort('enough');
    await expect(table.optimize({ ...options, signal: controller.signal, onProgress })).rejects.toBe('enough');
    expect(filesOnDisk(table)).toEqual(files);
  });
});

describe('auto-compaction', () => {
  const properties = { 'delta.autoOptimize.autoCompact': true };
  const fill = (table, count, partitions) =>
    table.transaction(async (tx) => {
      for (const id of range(count)) await tx.append(partitions.map((p) => ({ id, p })));
    });

  it('compacts a partition that a write leaves with 50 small files, and no other', async () => {
    const table = await newTable({ schema: SCHEMA, partitionBy: ['p'] });
    await fill(table, 48, ['a', 'b']);
    await fill(table, 2, ['b']);
    await table.alter({ properties });
    await table.append([{ id: 0, p: 'a' }]);
    expect(await pathsOf(table)).toHaveLength(99);
    expect(await table.append([{ id: 0, p: 'a' }])).toMatchObject({ version: 5 });
    expect(await table.history({ limit: 1 })).toMatchObject([
      { version: 6, operation: 'OPTIMIZE', operationParameters: { auto: 'true' } },
    ]);
    expect(await pathsOf(table)).toHaveLength(51);
    expect(await table.count({ skipping: false })).toBe(100);
  });

  it('fails no write', async () => {
    let refused = 0;
    const refuse = (path) => {
      if (!path.endsWith('2.json')) return;
      refused++;
      throw new LakeError('QuotaExceeded', 'The disk is full.');
    };
    const table = await newTable({ schema: SCHEMA, properties }, testLake({ wrap: hookedAt('putIfAbsent', refuse) }));
    expect(await fill(table, 50, ['a'])).toMatchObject({ version: 1, committed: true });
    expect(refused).toBe(1);
    expect(filesOnDisk(table)).toHaveLength(52);
  });
});
