import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { describe, expect, onTestFinished, test } from 'vitest';
import { LakeError } from '../../../src/model/errors.ts';
import { countingTo, expectRejection, HandBuilt, idsIn, logFile } from '../../formats/delta/hand-built.ts';
import { tempFolder, testLake } from '../../support/lake.ts';
import { serve } from '../../support/static-server.ts';
import { newTable, valuesIn } from '../../support/tables.ts';

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? relative(folder, join(entry.parentPath, entry.name)) : []))
    .sort();

async function hosted(folder) {
  const host = await serve({ mounts: { '/': folder } });
  onTestFinished(host.close);
  return testLake().open(host.url);
}

/** All that a folder gives away: its names, its bytes, and every column of its Parquet as another reader decodes it. */
async function exposedBy(folder) {
  const texts = readdirSync(folder, { recursive: true });
  for (const path of filesIn(folder)) {
    const bytes = readFileSync(join(folder, path));
    texts.push(bytes.toString('latin1'));
    if (!path.endsWith('.parquet')) continue;
    const rows = await parquetReadObjects({ file: Uint8Array.from(bytes).buffer, compressors });
    texts.push(JSON.stringify(rows, (_, value) => (typeof value === 'bigint' ? String(value) : value)));
  }
  return texts.join('\n');
}

const SECRETS = ['row', 'partition', 'update', 'column', 'field', 'check', 'message', 'note', 'app'].map(
  (where) => `secret${where}`,
);

/** A table that has forgotten a secret in each way that it can. */
async function tableWithSecrets() {
  const table = await newTable({
    schema: 'id INT, name STRING, zone STRING, pay STRING, home STRUCT<city: STRING, street: STRING>',
    partitionBy: ['zone'],
    constraints: { named: "name <> 'secretcheck'" },
    properties: {
      'delta.enableDeletionVectors': true,
      'delta.enableChangeDataFeed': true,
      'delta.enableRowTracking': true,
      'delta.checkpointInterval': 3,
      note: 'secretnote',
    },
  });
  const row = (id, name, zone) => ({
    id,
    name,
    zone,
    pay: 'secretcolumn',
    home: { city: 'Oslo', street: 'secretfield' },
  });
  const rows = [
    row(1, 'Ann', 'a'),
    row(2, 'secretrow', 'a'),
    row(3, 'secretupdate', 'a'),
    row(4, 'Di', 'secretpartition'),
  ];
  await table.append(rows, { message: 'secretmessage', txn: { appId: 'secretapp', version: 1 } });
  await table.delete({ where: "name = 'secretrow' OR zone = 'secretpartition'" });
  await table.update({ set: { name: 'Cy' }, where: 'id = 3' });
  await table.alter({ dropColumns: ['pay', 'home.street'] });
  return table;
}

describe('without history', () => {
  test('nothing that was deleted is in the output, not even where an earlier publication had it', async () => {
    const [table, site] = [await tableWithSecrets(), tempFolder()];
    await table.publish(site, { history: true });
    const before = await exposedBy(site);
    expect(SECRETS.filter((secret) => !before.includes(secret))).toEqual([]);

    expect(await table.publish(site)).toMatchObject({ version: 4, files: 3 });
    expect(await exposedBy(site)).not.toMatch(/secret|street|pay\b/);
    const published = await hosted(site);
    expect(await valuesIn(published)).toEqual([
      [1, 'Ann', 'a', { city: 'Oslo' }],
      [3, 'Cy', 'a', { city: 'Oslo' }],
    ]);
    expect(await published.snapshot()).toMatchObject({ version: 0, partitionBy: ['zone'] });
  });

  test("a file's hidden columns, tags and stale bounds stay behind", async () => {
    const built = new HandBuilt('id INT, hidden STRING');
    const members = { tags: { owner: 'secrettag' }, stats: '{"numRecords":1,"maxValues":{"id":987654321}}' };
    built.add([[[1, 'secrethidden']]], members).commit({ metaData: new HandBuilt('id INT').metaData });
    const site = tempFolder();
    await (await built.open()).publish(site);
    expect(await exposedBy(site)).not.toMatch(/secret|hidden|987654321/);
    expect(await idsIn(await hosted(site))).toEqual([1]);
  });
});

describe('with history', () => {
  test('a commit keeps a time that only its file had', async () => {
    const [built, site] = [new HandBuilt('id INT').commit({ commitInfo: { operation: 'NOTE' } }), tempFolder()];
    for (const version of [0, 1]) utimesSync(join(built.folder, logFile(version)), 0, 1000 * (version + 1));
    await (await built.open()).publish(site, { history: true });
    const published = await hosted(site);
    expect(await published.history()).toMatchObject([
      { operation: 'NOTE', timestamp: new Date(2e6) },
      { timestamp: new Date(1e6) },
    ]);
    expect((await published.snapshot({ timestamp: 1.5e6 })).version).toBe(0);
  });

  test('a vacuumed file is left out, unless the latest version needs it', async () => {
    const [built, site] = [await countingTo(2), tempFolder()];
    const table = await built.open();
    const [first, second] = await table.files();
    await table.delete({ where: 'id = 1' });
    built.delete(first.path);
    await table.publish(site, { history: true });
    await expectRejection((await (await hosted(site)).snapshot({ version: 1 })).read(), 'FileNotFound');
    built.delete(second.path);
    await expectRejection(table.publish(site, { history: true }), 'FileNotFound', second.path);
    expect(await idsIn(await hosted(site))).toEqual([2]);
  });

  test('a shallow clone is refused, and can be published without', async () => {
    const clone = await (await (await countingTo(1)).open()).clone(tempFolder(), { shallow: true });
    const site = tempFolder();
    await expectRejection(clone.publish(site, { history: true }), 'Unsupported', 'without history');
    await clone.publish(site);
    expect(await idsIn(await hosted(site))).toEqual([1]);
  });

  test('never gives the name of a published file to other bytes', async () => {
    const publish = async (id) => (await new HandBuilt('id INT').add([[[id]]]).open()).publish(site, { history: true });
    const site = tempFolder();
    await publish(1);
    await expectRejection(publish(2), 'InvalidInput', '0.parquet');
    expect(await idsIn(await hosted(site))).toEqual([1]);
  });
});

describe('publishing again', () => {
  const MODES = [false, true].flatMap((first) => [false, true].map((second) => [first, second]));

  test.each(MODES)('(history %s, then %s) shows an open reader the old rows or the new at every step', async (a, b) => {
    const [built, site] = [await countingTo(2), tempFolder()];
    await (await built.open()).publish(site, { history: a });
    const reader = await hosted(site);
    const pinned = await reader.snapshot();
    await (await built.open()).overwrite([{ id: 7 }]);

    const outcomeOf = (readable) => idsIn(readable).then(String, (error) => error.code);
    const seen = new Set();
    const watched = (write) => async (path, bytes) => {
      await write(path, bytes);
      seen.add(await outcomeOf(reader));
    };
    const wrap = ({ writer, ...store }) => {
      const remove = async (paths) => {
        for (const path of paths) await watched(writer.delete)([path]);
      };
      return { ...store, writer: { ...writer, put: watched(writer.put), delete: remove } };
    };
    await (await built.open({ wrap })).publish(site, { history: b });

    const refusals = a === b ? [] : ['TableNotFound', 'CorruptTable'];
    expect([...seen].filter((outcome) => !refusals.includes(outcome))).toEqual(['1,2', '7']);
    expect(await outcomeOf(pinned)).toBe(a && b ? '1,2' : 'FileNotFound');
  });

  test.each([false, true])('(history %s) clears what a run that died at any step has left', async (history) => {
    const [built, site] = [await countingTo(1), tempFolder()];
    const table = await built.open();
    for (let steps = 1, isDone = false; !isDone; steps++) {
      await table.publish(site, { history: !history });
      let left = steps;
      const dying = (write) => async (path, bytes) => {
        if (left-- <= 0) throw new LakeError('Network', 'Gone.');
        await write(path, bytes);
      };
      const wrap = ({ writer, ...store }) => ({
        ...store,
        writer: { ...writer, put: dying(writer.put), delete: dying(writer.delete) },
      });
      isDone = await (await built.open({ wrap })).publish(site, { history }).then(Boolean, () => false);
      await table.publish(site);
      expect(filesIn(site), `after ${steps} steps`).toHaveLength(5);
    }
  });

  test.each([false, true])('(history %s) and aborting leaves the folder as it was', async (history) => {
    const [built, site] = [await countingTo(1), tempFolder()];
    const abortedRun = async () => {
      const controller = new AbortController();
      const options = { history, signal: controller.signal, onProgress: () => controller.abort('enough') };
      await expect((await built.open()).publish(site, options)).rejects.toBe('enough');
    };
    await abortedRun();
    expect(existsSync(site)).toBe(false);
    await (await built.open()).publish(site, { history });
    const before = await exposedBy(site);
    await built.append([2]);
    await abortedRun();
    expect(await exposedBy(site)).toBe(before);
  });
});

describe('a folder is refused, and left alone, that holds', () => {
  const SPOILERS = {
    'a page': (site) => writeFileSync(join(site, 'index.html'), ''),
    'a file beside the data': (site) => {
      mkdirSync(join(site, 'a'));
      writeFileSync(join(site, 'a', `part-${crypto.randomUUID()}.parquet`), '');
    },
    'a later commit': async (site) => (await testLake().open(site)).append([{ id: 2 }]),
    'a table that was not published': (site) => rmSync(join(site, '_lakelet_published')),
    'a damaged manifest': (site) => writeFileSync(join(site, '_lakelet_published'), '{"lay'),
  };

  test.each(Object.entries(SPOILERS))('%s', async (_, spoil) => {
    const [table, site] = [await (await countingTo(1)).open(), tempFolder()];
    await table.publish(site);
    await spoil(site);
    const before = filesIn(site);
    await expectRejection(table.publish(site), 'InvalidInput', 'did not write');
    expect(filesIn(site)).toEqual(before);
  });

  test('the table itself, or lies inside it', async () => {
    const built = await countingTo(1);
    const table = await built.open();
    await expectRejection(table.publish(built.folder), 'InvalidInput', 'itself');
    await expectRejection(table.publish(join(built.folder, 'site')), 'InvalidInput', 'inside');
    expect(existsSync(join(built.folder, 'site'))).toBe(false);
  });
});

test('a publication is an ordinary table, which can be vacuumed and dropped', async () => {
  const [lake, site] = [testLake(), tempFolder()];
  await (await (await countingTo(1)).open()).publish(site);
  expect(filesIn(site)).toEqual(expect.arrayContaining(['.nojekyll', '_delta_log/_lakelet_index']));
  expect((await (await lake.open(site)).vacuum({ retentionHours: 0, force: true })).files).toEqual([]);
  await lake.drop(site);
  expect(existsSync(site)).toBe(false);
});
