import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BATCHES } from '../../src/client/result.ts';
import { scalarsOf } from '../../src/columns/scalars.ts';
import { sql } from '../../src/model/sql.ts';
import { field, INTEGER, LONG, STRING } from '../../src/model/types.ts';
import { Converted, Physical, Repetition } from '../../src/parquet/schema.ts';
import { expectRejection, HandBuilt, idsIn } from '../formats/delta/hand-built.ts';
import { anyType, SEEDED, scalarOf } from '../support/arbitraries.ts';
import { chunksIn, footerOf, parquetOf, range, withFooter } from './support.ts';

const tableOf = (schema, file, options?) => new HandBuilt(schema, options).add(file).open();

async function scalarsIn(table, options?) {
  return (await table.read(options))[BATCHES].flatMap(({ columns }) => scalarsOf(columns.at(-1)));
}

/** A file of the one column `x`, with a row group for each value. */
const fileOf = (type, values) =>
  parquetOf(
    `x ${type}`,
    values.map((value) => [[value]]),
  );

/** Replaces the annotations of a file's last leaf. */
const annotated = (file, members) =>
  withFooter(file, (footer) => Object.assign(footer[2].at(-1), { 6: undefined, 10: undefined, ...members }));

test('any rows of any type come back as they were written, from any part of a row group', async () => {
  const samples = anyType().chain((type) =>
    fc.tuple(fc.constant(type), fc.array(scalarOf(type), { minLength: 1, maxLength: 24, size: 'max' })),
  );
  const codecs = fc.constantFrom('uncompressed', 'snappy', 'gzip', 'lz4_raw', 'zstd');
  const property = fc.asyncProperty(samples, codecs, fc.nat(12), async ([type, values], codec, from) => {
    const fields = [field('id', INTEGER), field('x', type)];
    const table = await tableOf(fields, parquetOf(fields, [values.map((value, id) => [id, value])], codec));
    expect(await scalarsIn(table)).toEqual(values);
    const some = values.filter((_, id) => id >= from && id % 3 !== 1).slice(0, 5);
    expect(await scalarsIn(table, { where: `id >= ${from} AND id % 3 <> 1`, limit: 5 })).toEqual(some);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 60 });
});

describe('values that are stored as another type', () => {
  const nanos = { 10: { 8: { 1: true, 2: { 3: {} } } } };
  test.each([
    ['milliseconds', 'BIGINT', { 6: Converted.timestampMillis }, [-1n, 5n], 'TIMESTAMP', [-1000n, 5000n]],
    ['nanoseconds', 'BIGINT', nanos, [-1n, 5999n], 'TIMESTAMP', [-1n, 5n]],
    ['unsigned 32 bits', 'INT', { 6: Converted.uint32 }, [1, -1], 'BIGINT', [1n, 2n ** 32n - 1n]],
    ['unsigned 64 bits', 'BIGINT', { 6: Converted.uint64 }, [1n, -1n], 'DECIMAL(20,0)', [1n, 2n ** 64n - 1n]],
    ['text without an annotation', 'STRING', {}, ['a', 'é'], 'STRING', ['a', 'é']],
    ['a narrower integer', 'INT', {}, [-7, 7], 'DECIMAL(12,2)', [-700n, 700n]],
    ['a float', 'FLOAT', {}, [0.1, 0.2], 'DOUBLE', [Math.fround(0.1), Math.fround(0.2)]],
    ['a date', 'INT', { 6: Converted.date }, [-1, 1], 'TIMESTAMP_NTZ', [-86_400_000_000n, 86_400_000_000n]],
  ])('%s read and skip as the type of the table', async (_, stored, annotation, values, type, expected) => {
    const table = await tableOf(`x ${type}`, annotated(fileOf(stored, values), annotation));
    expect(await scalarsIn(table)).toEqual(expected);
    const [{ x: first }] = (await table.read()).rows({ exact: true });
    expect(await scalarsIn(table, { where: sql`x > ${first}` })).toEqual([expected[1]]);
    expect(await scalarsIn(table, { where: sql`x <= ${first}` })).toEqual([expected[0]]);
  });

  test('INT96 reaches the year 9999, and its bounds are not used', async () => {
    // Twelve bytes of a decimal, which are big-endian, serve as the nanoseconds and the Julian day.
    const int96 = (days, nanoseconds) => {
      const bytes = Buffer.alloc(12);
      bytes.writeBigInt64LE(nanoseconds);
      bytes.writeInt32LE(days + 2_440_588, 8);
      return BigInt.asIntN(96, BigInt(`0x${bytes.toString('hex')}`));
    };
    const file = withFooter(fileOf('DECIMAL(28,0)', [int96(0, 1024n), int96(2_932_896, 0n)]), (footer) => {
      footer[2][1] = { 1: Physical.int96, 3: Repetition.optional, 4: 'x' };
      for (const chunk of chunksIn(footer)) chunk[1] = Physical.int96;
    });
    const table = await tableOf('x TIMESTAMP', file);
    expect(await scalarsIn(table)).toEqual([1n, 2_932_896n * 86_400_000_000n]);
    expect(await table.count({ where: "x = TIMESTAMP '9999-12-31 00:00:00'" })).toBe(1);
  });

  test('bytes of a fixed length are binary', async () => {
    const file = annotated(fileOf('DECIMAL(20,0)', [0x0102n, null]), { 7: undefined, 8: undefined });
    expect(await scalarsIn(await tableOf('x BINARY', file))).toEqual([Uint8Array.of(0, 0, 0, 0, 0, 0, 0, 1, 2), null]);
  });

  test.each([
    ['INT', null, 'STRING'],
    ['INT', null, 'ARRAY<INT>'],
    ['ARRAY<INT>', [null, null], 'ARRAY<DATE>'],
    ['STRUCT<a: INT>', [null], 'STRUCT<a: STRING>'],
  ])('a void in the place of %s holds %j for a column that became %s', async (stored, value, type) => {
    const table = await tableOf(`x ${type}`, annotated(fileOf(stored, [value, null]), { 10: { 11: {} } }));
    expect(await scalarsIn(table)).toEqual([value, null]);
    expect(await table.count({ where: 'x IS NULL' })).toBe(value ? 1 : 2);
  });

  test('dates that Spark counted by the Julian calendar name the day that was written', async () => {
    // In that calendar, day -719164 is 1 January of the year 1.
    const file = withFooter(fileOf('DATE', [-719_164, 0]), (footer) => {
      footer[5] = [{ 1: 'org.apache.spark.version', 2: '2.4.8' }];
    });
    const table = await tableOf('x DATE', file);
    expect(await scalarsIn(table, { where: "x >= DATE '0001-01-01'" })).toEqual([-719_162, 0]);
  });

  test('a value that does not fit, or a type that cannot, is refused and named', async () => {
    const tooLong = await tableOf('x INT', fileOf('BIGINT', [2n ** 40n]));
    await expectRejection(tooLong.read(), 'CorruptTable', '0.parquet', '1099511627776');
    const text = await tableOf('x INT', fileOf('STRING', ['1']));
    await expectRejection(text.read(), 'CorruptTable', '0.parquet', '"x" as STRING', 'INT');
  });
});

describe('older spellings of nested columns', () => {
  const { optional, repeated, required } = Repetition;
  const list = { 3: optional, 4: 'x', 5: 1, 6: Converted.list };
  const int = (repetition, name) => ({ 1: Physical.int32, 3: repetition, 4: name });
  const group = (name) => ({ 3: repeated, 4: name, 5: 1 });
  // With elements that are never null, every spelling has the same levels.
  const ints = (nullable) => [field('x', { kind: 'array', element: INTEGER, containsNull: false }, nullable)];
  const respelled = (fields, values, elements) =>
    withFooter(parquetOf(fields, [values.map((value) => [value])]), (footer) => footer[2].splice(1, 9, ...elements));

  test.each([
    ['two levels', [list, int(repeated, 'array')], 'ARRAY<INT>', [1, 2]],
    ["Hive's bag", [list, group('bag'), int(required, 'array_element')], 'ARRAY<INT>', [1, 2]],
    ["Avro's array of records", [list, group('array'), int(required, 'a')], 'ARRAY<STRUCT<a: INT>>', [[1], [2]]],
    ["Thrift's tuple", [list, group('x_tuple'), int(required, 'a')], 'ARRAY<STRUCT<a: INT>>', [[1], [2]]],
  ])('a list as %s', async (_, elements, type, expected) => {
    const table = await tableOf(`x ${type}`, respelled(ints(true), [[1, 2], [], null], elements));
    expect(await scalarsIn(table)).toEqual([expected, [], null]);
  });

  test('a repeated field without an annotation', async () => {
    const table = await tableOf('x ARRAY<INT>', respelled(ints(false), [[1, 2], []], [int(repeated, 'x')]));
    expect(await scalarsIn(table)).toEqual([[1, 2], []]);
  });

  test('a map under MAP_KEY_VALUE, with other names for its parts', async () => {
    const map = { 3: optional, 4: 'x', 5: 1, 6: Converted.mapKeyValue };
    const elements = [map, { ...group('map'), 5: 2 }, int(required, 'k'), int(optional, 'v')];
    const values = [[[1, null]], [], null];
    const table = await tableOf('x MAP<INT, INT>', respelled('x MAP<INT, INT>', values, elements));
    expect(await scalarsIn(table)).toEqual(values);
  });
});

describe("finding a table's columns in a file", () => {
  test('order and letter case do not count, and what the file lacks is null', async () => {
    const rows = [
      [[1, 2], 3, [9]],
      [null, 4, null],
    ];
    const file = parquetOf('s STRUCT<b: INT, a: INT>, ID INT, t STRUCT<old: INT>', [rows]);
    const table = await tableOf('id INT, s STRUCT<a: INT, c: DATE>, t STRUCT<young: INT>, added STRING', file);
    expect((await table.read()).rows()).toEqual([
      { id: 3, s: { a: 2, c: null }, t: { young: null }, added: null },
      { id: 4, s: null, t: null, added: null },
    ]);
    expect(await idsIn(table, { where: 'added IS NULL AND s.c IS NULL AND t IS NOT NULL' })).toEqual([3]);
  });

  const mapped = (name, type, id, physicalName) => ({
    ...field(name, type),
    metadata: { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': physicalName },
  });
  const schema = [mapped('a', STRING, 1, 'p'), mapped('b', STRING, 2, 'q')];
  const mapping = (mode) => ({ features: ['columnMapping'], properties: { 'delta.columnMapping.mode': mode } });
  const stored = [
    { ...field('p', STRING), id: 2 },
    { ...field('q', STRING), id: 1 },
  ];

  test.each([
    ['name', { a: 'in p', b: 'in q' }],
    ['id', { a: 'in q', b: 'in p' }],
  ])('mapping by %s goes by that alone', async (mode, row) => {
    const table = await tableOf(schema, parquetOf(stored, [[['in p', 'in q']]]), mapping(mode));
    expect((await table.read({ where: `a = '${row.a}'` })).rows()).toEqual([row]);
  });

  test('mapping by id refuses a file without ids', async () => {
    const table = await tableOf(schema, parquetOf('p STRING', [[['in p']]]), mapping('id'));
    await expectRejection(table.read(), 'CorruptTable', 'no field ids');
  });
});

describe('unusual files', () => {
  test('a file without rows, and an empty row group that points nowhere', async () => {
    const holed = withFooter(fileOf('INT', [1, 2, 3]), (footer) => {
      footer[4][1][3] = 0n;
      chunksIn(footer)[1][9] = -1n;
    });
    const table = await new HandBuilt('x INT').add([[]]).add(holed).open();
    expect(await idsIn(table)).toEqual([1, 3]);
    expect(await table.count()).toBe(2);
  });

  test('a footer that is longer than the first fetch', async () => {
    const fields = range(0, 2000).map((i) => field(`column_${i}`, LONG));
    const file = parquetOf(fields, [[fields.map((_, i) => BigInt(i))]]);
    expect(Buffer.from(file).readUInt32LE(file.length - 8)).toBeGreaterThan(128 * 1024);
    expect(await idsIn(await tableOf(fields, file), { columns: ['column_1999'] })).toEqual([1999]);
  });

  test.each([undefined, 0, 200_000, 9_000_000])(
    'a recorded size of %s, which is not that of the file',
    async (size) => {
      const table = await new HandBuilt('x INT').add([range(0, 80_000).map((x) => [x])], { size }).open();
      expect(await idsIn(table, { where: 'x % 79999 = 0' })).toEqual([0, 79_999]);
    },
  );

  test('string bounds in signed order, as old writers left them, are not used', async () => {
    const file = withFooter(parquetOf('x STRING', [[['a'], ['é']]]), (footer) => {
      footer[7] = undefined;
      chunksIn(footer)[0][12] = { 1: 'a', 2: 'é', 3: 0n, 5: 'a', 6: 'é' };
    });
    expect(await idsIn(await tableOf('x STRING', file), { where: "x = 'é'" })).toEqual(['é']);
  });

  test('a column that outgrows 2 GiB in one row group is refused, and a part of it can be read', async () => {
    const text = 'x'.repeat(2 ** 16);
    const built = new HandBuilt('x INT, p STRING', { partitionBy: ['p'] });
    const table = await built.add([range(0, 2 ** 15 + 1).map(() => [1])], { partitionValues: { p: text } }).open();
    await expectRejection(table.read(), 'LimitExceeded', '0.parquet', '2 GiB');
    expect((await table.read({ limit: 1 })).rows()).toEqual([{ x: 1, p: text }]);
  });
});

describe('damaged files', () => {
  const file = fileOf('INT', [1, 2]);
  const edited = (edit) => withFooter(file, edit);

  test.each([
    ['a truncated file', file.slice(0, -9), 'CorruptTable', 'truncated'],
    ['an empty file', new Uint8Array(), 'CorruptTable', 'truncated'],
    ['a file that lost its start', file.slice(-20), 'CorruptTable', 'footer is longer'],
    ['a footer without a schema', edited((footer) => delete footer[2]), 'CorruptTable', 'footer is damaged'],
    ['a chunk past the end', edited((footer) => (chunksIn(footer)[0][7] = 9999n)), 'CorruptTable', 'outside the file'],
    ['too many rows', edited((footer) => (footer[4][0][3] = 2n)), 'CorruptTable', 'as many rows'],
    ['the wrong codec', edited((footer) => (chunksIn(footer)[0][4] = 6)), 'CorruptTable', 'cannot be decoded'],
    ['LZO', edited((footer) => (chunksIn(footer)[0][4] = 3)), 'Unsupported', 'LZO'],
    ['an encrypted footer', file.with(-1, 'E'.charCodeAt(0)), 'Unsupported', 'encryption'],
    ['encrypted columns', edited((footer) => (footer[8] = { 1: {} })), 'Unsupported', 'encryption'],
  ])('%s is refused with its name and the cause', async (_, bytes, code, cause) => {
    await expectRejection((await tableOf('x INT', bytes)).read(), code, '0.parquet', cause);
  });

  test('a list with damaged levels fails where a filter passes over its first rows', async () => {
    const rows = range(0, 30).map((id) => [id, [id, null]]);
    const damaged = parquetOf('id INT, x ARRAY<INT>', [rows]);
    // Rows of two items each have the repetition levels 0, 1, 0, 1…, packed behind the header of their run.
    const page = Number(chunksIn(footerOf(damaged))[1][9]);
    damaged[Buffer.from(damaged).indexOf(Buffer.of(0xaa, 0xaa, 0xaa), page) - 1] = 0xff;
    const table = await tableOf('id INT, x ARRAY<INT>', damaged);
    await expectRejection(table.read({ where: 'id > 3' }), 'CorruptTable', 'cannot be decoded');
  });
});
