import { rmSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { testLake } from '../support/lake.ts';
import { actionsIn, changesIn, expectRefusal, filesOnDisk, newTable, reopen, valuesIn } from '../support/tables.ts';
import { EVERYTHING, firstTime, hookedAt, pathIn, pathsOf } from '../support/upkeep.ts';

const SCHEMA = 'id INT, p STRING';
const rows = (...ids) => ids.map((id) => ({ id, p: 'a' }));
const idsIn = async (table) => (await valuesIn(table)).map(([id]) => id);

describe('restore', () => {
  it('brings back the rows of a version or a time as a new version', async () => {
    const table = await newTable({ schema: SCHEMA, data: rows(1) });
    await table.append(rows(2));
    await table.overwrite(rows(3));
    const result = await table.restore({ version: 1, message: 'undo' });
    expect(result).toMatchObject({
      version: 3,
      metrics: { numRestoredFiles: 2, numRemovedFiles: 1, numOfFilesAfterRestore: 2 },
    });
    expect(await idsIn(await reopen(table))).toEqual([1, 2]);
    const history = await table.history();
    expect(history[0]).toMatchObject({
      operation: 'RESTORE',
      operationParameters: { version: '1' },
      userMetadata: 'undo',
    });
    await table.restore({ timestamp: history[1].timestamp });
    expect(await idsIn(table)).toEqual([3]);
    expect(await table.restore({ version: 2 })).toMatchObject({ version: 4, committed: false });
  });

  it('brings back deletion vectors, and its changes are just the rows that differ', async () => {
    const properties = { 'delta.enableDeletionVectors': true, 'delta.enableChangeDataFeed': true };
    const table = await newTable({ schema: SCHEMA, data: rows(1, 2, 3, 4, 5, 6), properties });
    await table.delete({ where: 'id = 1' });
    await table.restore({ version: 0 });
    expect(await changesIn(table, 2)).toEqual(['insert 1 a']);
    await table.update({ set: { p: 'b' }, where: 'id = 2' });
    await table.restore({ version: 1 });
    expect(await changesIn(table, 4)).toEqual(['delete 1 a', 'delete 2 b', 'insert 2 a']);
    expect(await idsIn(await reopen(table))).toEqual([2, 3, 4, 5, 6]);
  });

  it('brings back the definition, but lowers neither the protocol nor the column counter', async () => {
    const table = await newTable({
      schema: SCHEMA,
      data: rows(1),
      clusterBy: ['id'],
      description: 'first',
      properties: { 'delta.columnMapping.mode': 'name' },
    });
    await table.alter({
      addColumns: 'x INT',
      renameColumns: { p: 'q' },
      description: null,
      clusterBy: ['q'],
      constraints: { low: 'id < 5' },
      properties: { 'delta.enableDeletionVectors': true },
    });
    await table.restore({ version: 0 });
    const [first, now] = await Promise.all([table.snapshot({ version: 0 }), table.snapshot()]);
    expect(now).toMatchObject({ schema: first.schema, clusterBy: first.clusterBy, description: 'first' });
    expect(now.properties).toEqual({ ...first.properties, 'delta.columnMapping.maxColumnId': '3' });
    expect(actionsIn(table, 2).protocol).toEqual([]);
    await table.append(rows(9));
    expect(await idsIn(table)).toEqual([1, 9]);
  });

  it('goes back across a change of partitioning', async () => {
    const table = await newTable({ schema: SCHEMA, partitionBy: ['p'], data: rows(1) });
    await table.overwrite([{ other: true }], { overwriteSchema: true, partitionBy: [] });
    await table.restore({ version: 0 });
    expect(await valuesIn(await reopen(table))).toEqual([[1, 'a']]);
  });

  it.each([
    [1, [1, 4]],
    [-1, [-2, 1]],
  ])('hands out no identity twice with a step of %i, even of a column that was gone', async (step, expected) => {
    const schema = `id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 1 INCREMENT BY ${step}), p STRING`;
    const table = await newTable({ schema, data: [{ p: 'a' }] });
    await table.append([{ p: 'b' }, { p: 'c' }]);
    await table.alter({ dropColumns: ['id'] });
    await table.restore({ version: 0 });
    await table.append([{ p: 'd' }]);
    expect(await idsIn(table)).toEqual(expected);
  });

  it('keeps the row ids of what comes back, and gives new ones where there were none', async () => {
    const table = await newTable({ schema: SCHEMA, data: rows(1, 2) });
    await table.overwrite(rows(3));
    await table.alter({ properties: { 'delta.enableRowTracking': true } });
    await table.overwrite(rows(4, 5));
    const firstIds = ({ version }) => actionsIn(table, version).add.map(({ baseRowId }) => baseRowId);
    expect(firstIds(await table.restore({ version: 2 }))).toEqual([0]);
    expect(firstIds(await table.restore({ version: 0 }))).toEqual([3]);
    expect(firstIds(await table.append(rows(6)))).toEqual([5]);
  });

  it('records in-commit timestamps as starting when they last did', async () => {
    const table = await newTable({ schema: SCHEMA });
    const turn = (on) => table.alter({ properties: { 'delta.enableInCommitTimestamps': on } });
    const sinceAfter = async (version) => {
      await table.restore({ version });
      return (await table.snapshot()).properties['delta.inCommitTimestampEnablementVersion'];
    };
    for (const on of [true, false, true]) await turn(on);
    await table.alter({ addColumns: 'x INT' });
    expect(await sinceAfter(1)).toBe('3');
    expect(await sinceAfter(0)).toBeUndefined();
    expect(await sinceAfter(1)).toBe('7');
    for (const { version, timestamp } of await table.history({ limit: 7 })) {
      expect((await table.snapshot({ timestamp })).version).toBe(version);
    }
  });

  it('names a data file or a vector that is gone', async () => {
    const table = await newTable({
      schema: SCHEMA,
      data: rows(1, 2, 3),
      properties: { 'delta.enableDeletionVectors': true },
    });
    const [old] = await pathsOf(table);
    await table.delete({ where: 'id = 1' });
    await table.restore({ version: 0 });
    rmSync(filesOnDisk(table).find((path) => path.startsWith(pathIn(table, 'deletion_vector'))));
    await expectRefusal(table, () => table.restore({ version: 1 }), 'FileNotFound', 'deletion_vector');
    await table.overwrite(rows(4));
    await table.vacuum(EVERYTHING);
    await expectRefusal(table, () => table.restore({ version: 0 }), 'FileNotFound', old, 'vacuumed');
  });

  it('refuses what names no version, and takes no rows from an append-only table', async () => {
    const table = await newTable({ schema: SCHEMA });
    await table.append(rows(1));
    await table.alter({ properties: { 'delta.appendOnly': true } });
    await expectRefusal(table, () => table.restore({}), 'InvalidInput', 'version');
    await expectRefusal(table, () => table.restore({ version: 9 }), 'VersionNotFound');
    await expectRefusal(table, () => table.restore({ version: 0 }), 'ConstraintViolation', 'append-only');
  });

  it('conflicts with an append that comes first, as the result would not be that version', async () => {
    const table = await newTable({ schema: SCHEMA });
    await table.append(rows(1));
    const lake = testLake({
      wrap: hookedAt(
        'putIfAbsent',
        firstTime(() => table.append(rows(2))),
      ),
    });
    await expect((await lake.open(table.location)).restore({ version: 0 })).rejects.toMatchObject({ code: 'Conflict' });
  });
});
