import { describe, expect, test } from 'vitest';
import { formatSchemaString } from '../../../src/formats/delta/schema.ts';
import { fieldsIn, parquetOf } from '../../parquet/support.ts';
import { countingTo, expectRejection, HandBuilt } from './hand-built.ts';

const FEED_ON = { features: ['changeDataFeed'], properties: { 'delta.enableChangeDataFeed': 'true' } };

/** The changes in their order, each as its version, its kind and its values. */
async function changesOf(built, range) {
  const rows = (await (await built.open()).changes(range)).rows();
  return rows.map(({ _commit_version, _change_type, _commit_timestamp, ...row }) => [
    _commit_version,
    _change_type,
    ...Object.values(row),
  ]);
}

const single = (...values) => [values.map((value) => [value])];

/** Version 2 replaces a file of some values with one of others. */
function rewrite(type, before, after, options?, dataChange = true) {
  const built = new HandBuilt(`x ${type}`, options);
  const add = built.file(single(...before));
  return built
    .commit({ add })
    .commit({ add: built.file(single(...after), { dataChange }) }, { remove: { ...add, dataChange } });
}

describe('without change files', () => {
  test('rows that a rewrite only carried over cancel, one for one, and deletes come first', async () => {
    const built = rewrite('STRING', ['a', 'b', 'b', 'b', null, 'c'], ['d', null, 'b', 'a', 'a']);
    const changes = await changesOf(built, { from: 2 });
    expect(changes.map(([, kind]) => kind)).toEqual(['delete', 'delete', 'delete', 'insert', 'insert']);
    expect(
      changes
        .map(([, kind, x]) => `${kind} ${x}`)
        .sort()
        .join(),
    ).toBe('delete b,delete b,delete c,insert a,insert d');
  });

  test('a NaN is carried over, and 0 that becomes -0 is a change', async () => {
    expect(await changesOf(rewrite('DOUBLE', [Number.NaN, 0], [-0, Number.NaN]), { from: 2 })).toEqual([
      [2, 'delete', 0],
      [2, 'insert', -0],
    ]);
  });

  test('rows are compared whole, whatever the read selects and filters', async () => {
    const built = new HandBuilt('id INT, tags ARRAY<STRING>');
    const rows = (tag) => [[1, 2, 3].map((id) => [id, [id === 1 ? 'same' : tag]])];
    const add = built.file(rows('old'));
    const table = await built
      .commit({ add })
      .commit({ remove: add }, { add: built.file(rows('new')) })
      .open();
    const options = { from: 2, columns: ['id'], where: "_change_type = 'insert' AND id < 3" };
    expect((await table.changes(options)).rows()).toEqual([{ id: 2 }]);
  });

  test('with the feed on, the writer has said that every row changed', async () => {
    expect(await changesOf(rewrite('INT', [1], [1], FEED_ON), { from: 2 })).toEqual([
      [2, 'delete', 1],
      [2, 'insert', 1],
    ]);
  });

  test('a compaction changes nothing, and none of its files is read', async () => {
    const table = await rewrite('INT', [1], [1], {}, false).open();
    expect(await table.changes({ from: 2 })).toMatchObject({ numRows: 0, metrics: { filesRead: 0 } });
  });

  test('deletion vectors give the rows that they add and those that they drop', async () => {
    const built = new HandBuilt('x INT', { features: ['deletionVectors'] });
    const file = built.file([...single(0, 1), ...single(2, 3)]);
    const [first, second, third] = [[0], [0, 3], [2]].map((rows) => ({ ...file, deletionVector: built.vector(rows) }));
    built.commit({ add: first }).commit({ remove: first }, { add: second }).commit({ remove: second }, { add: third });
    const changes = await changesOf(built.commit({ remove: third }), { from: 0 });
    expect(changes.map((change) => change.join(' '))).toEqual([
      ...['1 insert 1', '1 insert 2', '1 insert 3'],
      '2 delete 3',
      ...['3 delete 2', '3 insert 0', '3 insert 3'],
      ...['4 delete 0', '4 delete 1', '4 delete 3'],
    ]);
  });

  test.each([undefined, {}])('a remove with the partition values %j gets those of its add', async (partitionValues) => {
    const built = new HandBuilt('x INT, p STRING', { partitionBy: ['p'] });
    built.add(single(1), { partitionValues: { p: 'here' } });
    built.commit({ remove: { path: '0.parquet', dataChange: true, partitionValues } });
    expect(await changesOf(built, { from: 2 })).toEqual([[2, 'delete', 1, 'here']]);
  });

  test('a removed file that has been vacuumed is named', async () => {
    const built = rewrite('INT', [1], [2]);
    built.delete('0.parquet');
    await expectRejection(changesOf(built, { from: 2 }), 'FileNotFound', '0.parquet', 'vacuum');
  });
});

test("a commit's change files take the place of its adds and removes", async () => {
  const built = new HandBuilt('x INT', FEED_ON);
  const add = built.file(single(1, 2));
  const described = [
    [2, 'update_preimage'],
    [3, 'update_postimage'],
  ];
  const cdc = built.file(parquetOf('x INT, _change_type STRING', [described]), { dataChange: false });
  built.commit({ add }).commit({ remove: add }, { add: built.file(single(1, 3)) }, { cdc });
  expect(await changesOf(built, { from: 2 })).toEqual(described.map(([x, kind]) => [2, kind, x]));
});

describe('across a change of schema', () => {
  const redefined = (built, schema) => ({
    metaData: { ...built.metaData, schemaString: formatSchemaString(fieldsIn(schema)) },
  });

  test('earlier rows take the columns and wider types of the last version', async () => {
    const built = new HandBuilt('x INT').add(single(1));
    built.commit(redefined(built, 'x BIGINT, y STRING'));
    expect(await changesOf(built, { from: 0 })).toEqual([[1, 'insert', 1, null]]);
    expect(await changesOf(built, { from: 0, to: 1 })).toEqual([[1, 'insert', 1]]);
  });

  test.each([1, 2])('rows of a type that is gone are refused, from version %i', async (from) => {
    const built = new HandBuilt('x INT');
    const add = built.file(single(1));
    built.commit({ add }).commit(redefined(built, 'x STRING'), { remove: add });
    await expectRejection(changesOf(built, { from }), 'SchemaMismatch', 'INT to STRING after version 1');
  });
});

describe('the range', () => {
  async function timed() {
    const built = await countingTo(4, { properties: { 'delta.checkpointInterval': '2' }, info: { timestamp: 0 } });
    const history = await (await built.open()).history();
    const versionsIn = async (range) => (await changesOf(built, range)).map(([version]) => version);
    return { built, versionsIn, times: history.map(({ timestamp }) => timestamp).reverse() };
  }

  test('includes both ends, as versions or as times', async () => {
    const { versionsIn, times } = await timed();
    expect(await versionsIn({ from: 2, to: 3 })).toEqual([2, 3]);
    expect(await versionsIn({ from: times[2], to: times[3] })).toEqual([2, 3]);
    expect(await versionsIn({ from: times[2].toISOString().replace('Z', '001Z') })).toEqual([3, 4]);
    expect(await versionsIn({ from: new Date(+times[4] + 1) })).toEqual([]);
    await expectRejection(versionsIn({ from: 5 }), 'VersionNotFound', 'Its latest is 4');
    await expectRejection(versionsIn({ from: 3, to: 2 }), 'InvalidInput', 'after its end');
  });

  test('is refused, not shortened, where its start has been cleaned away', async () => {
    const { built, versionsIn, times } = await timed();
    built.cleanBefore(2);
    await expectRejection(versionsIn({ from: 1 }), 'VersionNotFound', 'cleaned');
    await expectRejection(versionsIn({ from: times[1] }), 'VersionNotFound', 'cleaned');
    expect(await versionsIn({ from: times[2] })).toEqual([2, 3, 4]);
  });
});
