import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { encodeRoaring64 } from '../../../src/codecs/roaring.ts';
import { encodeZ85 } from '../../../src/codecs/z85.ts';
import { vectorPath } from '../../../src/formats/delta/deletion-vectors.ts';
import { range } from '../../parquet/support.ts';
import { testLake } from '../../support/lake.ts';
import { expectRejection, HandBuilt, idsIn, logFile } from './hand-built.ts';

const WITH_VECTORS = { features: ['deletionVectors'], properties: { 'delta.checkpointInterval': '1' } };
const FOUR_ROWS = [range(0, 4).map((id) => [id])];

describe.each(['commits', 'a checkpoint'])('file actions that follow an add in %s', (source) => {
  async function after(actionsFor) {
    const built = new HandBuilt('id INT', WITH_VECTORS);
    const add = built.file(FOUR_ROWS, { path: 'a%20b.parquet', deletionVector: built.vector([0]) });
    built.commit({ add });
    await (source === 'commits' ? built.add([[[9]]]) : built.append([9]));
    for (const actions of actionsFor(add, { ...add, deletionVector: built.vector([0, 2]) })) built.commit(...actions);
    return (await idsIn(await built.open())).sort();
  }

  test.each([
    ['a remove takes the file out', (add) => [[{ remove: add }]], [9]],
    ['so does one that escapes the path otherwise', (add) => [[{ remove: { ...add, path: '%61 b.parquet' } }]], [9]],
    ['a remove with another vector does not', (_, other) => [[{ remove: other }]], [1, 2, 3, 9]],
    ['a new vector replaces the old', (add, other) => [[{ remove: add }, { add: other }]], [1, 3, 9]],
    ['also when its add comes first', (add, other) => [[{ add: other }, { remove: add }]], [1, 3, 9]],
    ['the same add again counts once', (add) => [[{ add }]], [1, 2, 3, 9]],
    ['an add after a remove brings the file back', (add) => [[{ remove: add }], [{ add }]], [1, 2, 3, 9]],
  ])('%s', async (_, actionsFor, ids) => expect(await after(actionsFor)).toEqual(ids));
});

describe('deletion vectors', () => {
  test('an inline vector is read', async () => {
    const bytes = Buffer.concat([Buffer.from('d1d33964', 'hex'), encodeRoaring64(Uint32Array.of(1, 2))]);
    const vector = { storageType: 'i', pathOrInlineDv: encodeZ85(bytes), sizeInBytes: bytes.length, cardinality: 2 };
    const table = await new HandBuilt('id INT', WITH_VECTORS).add(FOUR_ROWS, { deletionVector: vector }).open();
    expect(await idsIn(table)).toEqual([0, 3]);
  });

  const rewritten = (edit) => (built, vector) => built.write(vectorPath(vector), edit(built.read(vectorPath(vector))));
  test.each([
    ['is truncated', rewritten((bytes) => bytes.subarray(0, -5)), 'CorruptTable', 'truncated'],
    ['has a changed byte', rewritten((bytes) => bytes.with(-5, 1)), 'CorruptTable', 'checksum'],
    ['holds fewer rows than the log says', (_, vector) => vector.cardinality++, 'CorruptTable', 'the log says 2'],
    ['reaches past its file', (built, vector) => Object.assign(vector, built.vector([4])), 'CorruptTable', '4 rows'],
    ['is kept in an unknown way', (_, vector) => Object.assign(vector, { storageType: 'x' }), 'Unsupported', '"x"'],
  ])('one that %s is refused with its data file named', async (_, spoil, code, cause) => {
    const built = new HandBuilt('id INT', WITH_VECTORS);
    const deletionVector = built.vector([1]);
    spoil(built, deletionVector);
    await expectRejection((await built.add(FOUR_ROWS, { deletionVector }).open()).read(), code, '0.parquet', cause);
  });

  test('one that is missing fails only the reads that need its file', async () => {
    const built = new HandBuilt('id INT, p INT', { ...WITH_VECTORS, partitionBy: ['p'] });
    const deletionVector = built.vector([1]);
    built.add(FOUR_ROWS, { deletionVector, partitionValues: { p: '1' } }).delete(vectorPath(deletionVector));
    const table = await built.add([[[9]]], { partitionValues: { p: '2' } }).open();
    expect(await idsIn(table, { where: 'p = 2' })).toEqual([9]);
    await expectRejection(table.read(), 'FileNotFound', vectorPath(deletionVector));
  });
});

describe('partitions', () => {
  const AWKWARD = ['a b', '100%', '%20', '10:30', 'why?', 'a/b', '1+1', '#1', '..', 'é😀', 'a=b&c'];

  test('awkward values survive the folder, the log and HTTP', async () => {
    const built = new HandBuilt('id INT, p STRING', { partitionBy: ['p'] });
    const rows = AWKWARD.map((p, id) => ({ id, p }));
    await (await built.open()).append(rows);
    expect(readdirSync(built.folder)).toEqual(expect.arrayContaining(['p=a%20b', 'p=%2520', 'p=a%2Fb']));
    expect(built.read(logFile(1)).toString()).toContain('"path":"p=%252520/');
    const hosted = await (await built.host()).open();
    expect((await hosted.read()).rows().sort((a, b) => a.id - b.id)).toEqual(rows);
  });

  test('values come from the log, not from the folder or the file', async () => {
    const built = new HandBuilt('id INT, p STRING');
    const add = built.file([[[1, 'file']]], { path: 'p=a+b%20%253A/0.parquet', partitionValues: { p: 'log' } });
    built.commit({ metaData: { ...built.metaData, partitionColumns: ['p'] } }, { add });
    expect((await (await (await built.host()).open()).read()).rows()).toEqual([{ id: 1, p: 'log' }]);
  });

  test.each([
    ['TIMESTAMP', '2027-01-02 03:04:05.678', new Date('2027-01-02T03:04:05.678Z')],
    ['TIMESTAMP', '2027-01-02T03:04:05.000000Z', new Date('2027-01-02T03:04:05Z')],
    ['DATE', '0001-01-01', new Date('0001-01-01')],
    ['DECIMAL(9,8)', '1E-8', 1e-8],
    ['DOUBLE', '-Infinity', -Infinity],
    ['BINARY', '\u0001\u0002', Uint8Array.of(1, 2)],
    ['STRING', '', null],
    ['INT', '__HIVE_DEFAULT_PARTITION__', null],
  ])('a %s is read from %j', async (type, text, value) => {
    const built = new HandBuilt(`p ${type}, id INT`, { partitionBy: ['p'] });
    expect(await idsIn(await built.add([[[1]]], { partitionValues: { p: text } }).open())).toEqual([value]);
  });

  test('a value of another type is refused by name', async () => {
    const built = new HandBuilt('id INT, p INT', { partitionBy: ['p'] }).add([[[1]]], { partitionValues: { p: 'x' } });
    await expectRejection((await built.open()).read(), 'CorruptTable', '"x"', '"p"');
  });
});

test('a path outside the table is refused when it is fetched, unless it is allowed', async () => {
  const source = new HandBuilt('id INT');
  const add = { ...source.file([[[1]]]), path: `file://${source.folder}/0.parquet`, stats: '{"numRecords":1}' };
  const clone = new HandBuilt('id INT').commit({ add });
  expect(await (await clone.open()).count()).toBe(1);
  await expectRejection((await clone.open()).read(), 'AccessDenied', 'allowPaths');
  expect(await idsIn(await testLake().open(clone.folder, { allowPaths: [source.folder] }))).toEqual([1]);
});

describe('a log that cannot be read is refused with the cause', () => {
  const protocol = (members) => () => ({ protocol: { minReaderVersion: 3, minWriterVersion: 7, ...members } });
  const metaData = (members) => (built) => ({ metaData: { ...built.metaData, ...members } });
  const column = (members) =>
    metaData({ schemaString: JSON.stringify({ type: 'struct', fields: [{ name: 'id', type: 'long', ...members }] }) });
  const narrowed = { 'delta.typeChanges': [{ fromType: 'string', toType: 'long' }] };
  const add = (members) => (built) => ({ add: built.file([[[1]]], members) });

  test.each([
    ['a reader feature', protocol({ readerFeatures: ['catalogManaged'] }), 'Unsupported', '"catalogManaged"'],
    ['a reader version', protocol({ minReaderVersion: 4 }), 'Unsupported', 'reader version 4'],
    ['a type', column({ type: 'geometry(OGC:CRS84)' }), 'Unsupported', 'geometry'],
    ['a change of type', column({ metadata: narrowed }), 'Unsupported', 'STRING to BIGINT'],
    ['a file format', metaData({ format: { provider: 'orc' } }), 'Unsupported', '"orc"'],
    ['a truncated schema', metaData({ schemaString: '{"type":' }), 'CorruptTable', 'schema in the log is damaged'],
    ['an unknown partition column', metaData({ partitionColumns: ['p'] }), 'CorruptTable', '"p"'],
    ['malformed metadata', metaData({ partitionColumns: 7 }), 'CorruptTable', 'metadata in the log'],
    ['an add without a path', () => ({ add: {} }), 'CorruptTable', logFile(1)],
    ['a malformed add', add({ size: 'large' }), 'CorruptTable', '0.parquet'],
    ['half a deletion vector', add({ deletionVector: { storageType: 'u' } }), 'CorruptTable', logFile(1)],
  ])('%s', async (_, actionFor, code, cause) => {
    const built = new HandBuilt('id INT');
    const table = await built.open();
    built.commit(actionFor(built));
    await expectRejection(table.count(), code, cause);
  });
});
