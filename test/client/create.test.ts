import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectRejection, idsIn } from '../formats/delta/hand-built.ts';
import { tempFolder, testLake } from '../support/lake.ts';
import { actionsIn } from '../support/tables.ts';

const ONE_ROW = { schema: 'id INT', data: [{ id: 1 }] };

function setUp() {
  const root = tempFolder();
  const contents = () => readdirSync(root, { recursive: true }).sort();
  return { lake: testLake(), root, at: (name) => join(root, name), contents };
}

describe('create', () => {
  test('records the definition, under the lowest protocol that serves', async () => {
    const { lake, at } = setUp();
    const definition = { partitionBy: ['day'], properties: { owner: 'me' }, description: 'Notes' };
    const table = await lake.create(at('notes'), { schema: 'id BIGINT NOT NULL, day DATE', ...definition });
    const schema = { fields: [{ name: 'id', nullable: false }, { name: 'day' }] };
    expect(await (await testLake().open(at('notes'))).snapshot()).toMatchObject({ version: 0, schema, ...definition });
    expect(actionsIn(table, 0).protocol).toEqual([{ minReaderVersion: 1, minWriterVersion: 2 }]);
    const local = await lake.create(at('local'), { schema: 'at TIMESTAMP_NTZ' });
    expect(actionsIn(local, 0).protocol).toMatchObject([{ minReaderVersion: 3, readerFeatures: ['timestampNtz'] }]);
  });

  test('infers the columns from data, and commits it with them', async () => {
    const { lake, at } = setUp();
    const data = [{ id: 1, text: 'a', tags: ['b'] }];
    const snapshot = await (await lake.create(at('notes'), { data })).snapshot();
    expect([snapshot.version, (await snapshot.read()).rows()]).toEqual([0, data]);
  });

  test('refuses, opens or replaces a table that exists', async () => {
    const { lake, at } = setUp();
    await lake.create(at('notes'), ONE_ROW);
    const again = (ifExists) => lake.create(at('notes'), { data: [{ text: 'new' }], ifExists });
    await expectRejection(again(undefined), 'TableExists', 'ifExists');
    expect(await idsIn(await again('open'))).toEqual([1]);
    const replaced = await again('replace');
    expect([await idsIn(replaced), await idsIn(await replaced.snapshot({ version: 0 }))]).toEqual([['new'], [1]]);
  });

  test('by several writers at once makes one table', async () => {
    const { at } = setUp();
    const creating = [1, 2, 3].map(() => testLake().create(at('notes'), { ...ONE_ROW, ifExists: 'open' }));
    for (const table of await Promise.all(creating)) expect(await idsIn(table)).toEqual([1]);
    expect(readdirSync(at('notes'))).toHaveLength(2);
  });

  test.each([
    ['a folder with other files', 'photos', ONE_ROW, 'InvalidInput', 'cat.jpg'],
    ['such a folder even to replace it', 'photos', { ...ONE_ROW, ifExists: 'replace' }, 'InvalidInput', 'cat.jpg'],
    ['a place inside a table', 'notes/a/b', ONE_ROW, 'InvalidInput', 'inside the table'],
    ['a folder around a table', '', ONE_ROW, 'InvalidInput', 'other files'],
    [
      'an unknown partition column',
      'new',
      { schema: 'id INT, day DATE', partitionBy: ['dya'] },
      'InvalidInput',
      '"day"',
    ],
    [
      'a misspelt property',
      'new',
      { ...ONE_ROW, properties: { 'delta.apendOnly': true } },
      'InvalidInput',
      'appendOnly',
    ],
    ['data that does not fit', 'new', { schema: 'id INT', data: [{ id: 'x' }] }, 'SchemaMismatch', '"id"'],
  ])('refuses %s, and changes nothing', async (_, name, options, code, cause) => {
    const { lake, at, contents } = setUp();
    await lake.create(at('notes'), ONE_ROW);
    mkdirSync(at('photos/2027'), { recursive: true });
    writeFileSync(at('photos/2027/cat.jpg'), '');
    const before = contents();
    await expectRejection(lake.create(at(name), options), code, cause);
    expect(contents()).toEqual(before);
  });
});

test('list finds the tables at any depth, under locations that open', async () => {
  const { lake, root, at } = setUp();
  const names = ['a b/100%', 'notes', 'notes-copy'];
  for (const name of names) await lake.create(at(name), ONE_ROW);
  mkdirSync(at('empty'));
  const entries = await lake.list(root);
  expect(entries).toMatchObject(names.map((name) => ({ name, format: 'delta' })));
  for (const { location } of entries) expect(await idsIn(await lake.open(location))).toEqual([1]);
  expect(await lake.list(at('absent'))).toEqual([]);
});

describe('drop', () => {
  test('deletes the table, and not one whose name starts like it', async () => {
    const { lake, at } = setUp();
    await lake.create(at('notes'), ONE_ROW);
    const copy = await lake.create(at('notes-copy'), ONE_ROW);
    await lake.drop(at('notes'));
    expect([existsSync(at('notes')), await idsIn(copy)]).toEqual([false, [1]]);
  });

  test.each(['', 'notes/inner', 'absent'])('refuses "%s", which is no table', async (name) => {
    const { lake, at, contents } = setUp();
    await lake.create(at('notes'), ONE_ROW);
    const before = contents();
    await expectRejection(lake.drop(at(name)), 'TableNotFound', 'nothing was deleted');
    expect(contents()).toEqual(before);
  });
});
