import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { range } from '../../parquet/support.ts';
import { testLake } from '../../support/lake.ts';
import { countingTo, expectRejection, HandBuilt, HINT, idsIn, logFile, STORES, UNLISTED } from './hand-built.ts';

const EVERY_THIRD = { properties: { 'delta.checkpointInterval': '3' } };
const checkpoint = (version) => logFile(version, 'checkpoint.parquet');
const upTo = (last) => range(1, last + 1);

describe.each(STORES)('$store', ({ options }) => {
  test('says how it found the latest version, and pins it', async () => {
    const built = await countingTo(1);
    const table = await built.open(options);
    const snapshot = await table.snapshot();
    await built.append([2]);
    expect(snapshot).toMatchObject({ version: 1, freshness: options === UNLISTED ? 'probed' : 'listed' });
    expect([await idsIn(snapshot), await idsIn(table)]).toEqual([[1], [1, 2]]);
    await expectRejection(table.snapshot({ version: 3 }), 'VersionNotFound', 'Its latest is 2');
  });

  test('finds the end of a log of any length', async () => {
    const built = new HandBuilt('id INT');
    const following = await built.open(options);
    for (const version of upTo(18)) {
      built.commit({ commitInfo: {} });
      expect((await (await built.open(options)).snapshot()).version).toBe(version);
      if (Number.isInteger(Math.sqrt(version))) expect((await following.snapshot()).version).toBe(version);
    }
  });

  describe('a gap in the log', () => {
    test.each([0, 1, 4, 5])('at version %i is refused by name', async (missing) => {
      const built = await countingTo(6);
      built.delete(logFile(missing));
      const cause = missing === 0 && options === UNLISTED ? 'first commits' : logFile(missing);
      await expectRejection(built.open(options), 'CorruptTable', cause);
    });

    test('ahead of an open table fails reads and appends, and is not filled', async () => {
      const built = await countingTo(1);
      const table = await built.open(options);
      (await built.append([2, 3])).delete(logFile(2));
      const before = readdirSync(built.folder, { recursive: true });
      await expectRejection(table.read(), 'CorruptTable', logFile(2));
      await expectRejection(table.append([{ id: 9 }]), 'CorruptTable', logFile(2));
      expect(readdirSync(built.folder, { recursive: true })).toEqual(before);
    });

    test('before the checkpoint harms only the versions that build on it', async () => {
      const built = await countingTo(4, EVERY_THIRD);
      built.delete(logFile(1));
      const table = await built.open(options);
      expect(await idsIn(table)).toEqual(upTo(4));
      await expectRejection(table.snapshot({ version: 2 }), 'CorruptTable', logFile(1));
    });
  });

  describe.each([
    ['cleaned past it', (built) => built.cleanBefore(6)],
    [
      'cleaned of all but its own commit',
      (built) => built.delete(...[0, 2, 3, 4, 5].map((version) => logFile(version))),
    ],
  ])('an open table whose log is %s', (_, clean) => {
    async function overtaken() {
      const built = await countingTo(1, EVERY_THIRD);
      const table = await built.open(options);
      const overtake = async () => clean(await built.append(range(2, 8)));
      return { built, table, overtake };
    }

    test('reads the latest version, and a snapshot keeps its own', async () => {
      const { table, overtake } = await overtaken();
      const pinned = await table.snapshot();
      await overtake();
      expect([await idsIn(table), await idsIn(pinned)]).toEqual([upTo(7), [1]]);
      await expectRejection(table.snapshot({ version: 1 }), 'VersionNotFound', 'cleaned');
    });

    test('appends at the end', async () => {
      const { built, table, overtake } = await overtaken();
      await overtake();
      expect((await table.append([{ id: 8 }])).version).toBe(8);
      expect(await idsIn(await built.open())).toEqual(upTo(8));
    });

    test('during an append never commits into the cleaned part', async () => {
      const { built, table, overtake } = await overtaken();
      async function* rows() {
        await overtake();
        yield { id: 99 };
      }
      await expect(table.append(rows())).rejects.toMatchObject({
        code: 'Conflict',
      });
      expect(() => built.read(logFile(2))).toThrow('ENOENT');
      expect(await idsIn(table)).toEqual(upTo(7));
    });
  });

  describe('a table that is made anew under an open one', () => {
    async function recreate({ folder }, versions) {
      const lake = testLake();
      await lake.drop(folder);
      const table = await lake.create(folder, { schema: 'id INT' });
      for (const id of upTo(versions)) await table.append([{ id: -id }]);
    }

    test.each([1, 2, 3])('with %i commits is read and appended to as the new one', async (versions) => {
      const built = await countingTo(2);
      const [reading, writing] = [await built.open(options), await built.open(options)];
      await reading.read();
      await recreate(built, versions);
      expect(await idsIn(reading)).toEqual(upTo(versions).map((id) => -id));
      expect((await writing.append([{ id: 9 }])).version).toBe(versions + 1);
    });

    test('during an append does not get its rows', async () => {
      const built = await countingTo(2);
      const table = await built.open(options);
      async function* rows() {
        await recreate(built, 2);
        yield { id: 99 };
      }
      await expectRejection(table.append(rows()), 'Conflict', 'made anew');
      expect(await idsIn(table)).toEqual([-1, -2]);
    });

    test('is not found between the two', async () => {
      const built = await countingTo(1);
      const table = await built.open(options);
      await testLake().drop(built.folder);
      await expectRejection(table.read(), 'TableNotFound');
      await expectRejection(table.append([{ id: 2 }]), 'TableNotFound');
    });
  });

  test.each([
    ['stale', (built) => built.write(HINT, '{"version":3,"size":5}')],
    ['cut short', (built) => built.write(HINT, '{"vers')],
    ['absent', (built) => built.delete(HINT)],
    ['wrong about the size', (built) => built.write(HINT, '{"version":6,"sizeInBytes":999999}')],
    ['wrong about the parts', (built) => built.write(HINT, '{"version":6,"parts":3}')],
    ['ahead of the log', (built) => built.write(HINT, '{"version":500}')],
    ['at the end of the numbers', (built) => built.write(HINT, `{"version":${Number.MAX_SAFE_INTEGER}}`)],
    ['naming a deleted file', (built) => built.delete(checkpoint(6))],
    ['naming a truncated file', (built) => built.write(checkpoint(6), built.read(checkpoint(6)).subarray(0, 99))],
  ])('a _last_checkpoint that is %s is only a hint', async (_, spoil) => {
    const built = await countingTo(7, EVERY_THIRD);
    spoil(built);
    expect(await idsIn(await built.open(options))).toEqual(upTo(7));
  });

  test('a checkpoint stands for its version when every commit is gone', async () => {
    const built = await countingTo(3, EVERY_THIRD);
    built.delete(...range(0, 4).map((version) => logFile(version)));
    const table = await built.open(options);
    expect([await idsIn(table), await table.history()]).toEqual([upTo(3), []]);
    expect((await table.append([{ id: 4 }])).version).toBe(4);
  });

  test('an older version is rebuilt from an older checkpoint', async () => {
    const built = await countingTo(7, EVERY_THIRD);
    built.cleanBefore(3);
    const table = await built.open(options);
    expect(await idsIn(await table.snapshot({ version: 5 }))).toEqual(upTo(5));
    expect((await table.history()).map(({ version }) => version)).toEqual([7, 6, 5, 4, 3]);
    const advice = options === UNLISTED ? 'lakelet publish' : 'history()';
    await expectRejection(table.snapshot({ version: 2 }), 'VersionNotFound', advice);
  });

  test('a truncated checkpoint that nothing can replace is refused by name', async () => {
    const built = await countingTo(4, EVERY_THIRD);
    built.cleanBefore(3);
    built.write(checkpoint(3), built.read(checkpoint(3)).subarray(0, -1));
    await expectRejection(built.open(options), 'CorruptTable', checkpoint(3), 'truncated');
  });

  test.each([
    ['cut inside a line', (text) => text.subarray(0, -9)],
    ['empty', () => ''],
  ])('a commit that is %s fails reads and appends by name', async (_, spoil) => {
    const built = await countingTo(1);
    const table = await built.open(options);
    await built.append([2]);
    built.write(logFile(2), spoil(built.read(logFile(2))));
    await expectRejection(table.count(), 'CorruptTable', logFile(2), 'truncated');
    await expectRejection(table.append([{ id: 3 }]), 'CorruptTable', logFile(2));
  });
});

test('a gap after the newest checkpoint does not send the reader through all the older ones', async () => {
  const built = await countingTo(8, EVERY_THIRD);
  built.delete(logFile(7));
  const paths = [];
  const wrap = (store) => ({ ...store, read: (path, request) => paths.push(path) && store.read(path, request) });
  await expectRejection(built.open({ wrap }), 'CorruptTable', logFile(7));
  expect(paths.filter((path) => path.endsWith('.parquet'))).toEqual([checkpoint(6)]);
});

test('strangers in the log, an incomplete checkpoint and unknown actions are passed over', async () => {
  const built = await countingTo(1);
  built.commit({ futureAction: { path: 7 } }, { commitInfo: 'free text' });
  const strangers = [logFile(9, 'crc'), logFile(9, 'json.tmp'), logFile(2, 'checkpoint.0000000001.0000000002.parquet')];
  for (const path of [...strangers, '_delta_log/.tmp/x.json']) built.write(path, 'not this');
  const snapshot = await (await built.open()).snapshot();
  expect([snapshot.version, await idsIn(snapshot)]).toEqual([2, [1]]);
});
