import type { DuckDBBindings, DuckDBConnection } from '@duckdb/duckdb-wasm/blocking';
import { tableFromIPC } from 'apache-arrow';
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { load, query } from '../../src/duckdb/index.ts';
import { sql } from '../../src/index.ts';
import { definition, expectedRows, rowsOf } from '../interop/every-type.ts';
import { canonicalRows } from '../support/canonical.ts';
import { startDuckDB } from '../support/duckdb.ts';
import { tempFolder, testLake } from '../support/lake.ts';

let database: DuckDBBindings;
let connection: DuckDBConnection;

beforeAll(async () => {
  database = await startDuckDB();
});

beforeEach(() => {
  database.open({});
  connection = database.connect();
  return () => connection.close();
});

const create = (schema, data?) => testLake().create(tempFolder(), { schema, data });
const numbers = (...values) =>
  create(
    'n INT',
    values.map((n) => ({ n })),
  );
const ask = async (text) => tableFromIPC(await query(connection, text));
const column = async (text) => [...(await ask(text)).getChildAt(0)];
const tables = () => column('SELECT table_name FROM duckdb_tables() ORDER BY 1');
const failure = (code, message) => ({ name: 'LakeError', code, message: expect.stringMatching(message) });

describe('load', () => {
  test('brings a table, a snapshot and a selection together for a join, a window and a subquery', async () => {
    const trips = await create('zone INT, fare BIGINT, note STRING', [
      { zone: 1, fare: 10 },
      { zone: 1, fare: 30 },
      { zone: 2, fare: 5 },
    ]);
    await trips.append([
      { zone: 2, fare: 60 },
      { zone: 2, fare: 70 },
      { zone: 2, fare: 900 },
    ]);
    const zones = await create('id INT, name STRING', [
      { id: 1, name: 'Docks' },
      { id: 2, name: 'Airport' },
    ]);
    await load(connection, {
      zones,
      before: await trips.snapshot({ version: 0 }),
      trips: { from: trips, columns: ['zone', 'fare'], where: sql`fare < ${100}` },
    });
    const ranked = await column(`
      SELECT concat_ws(' ', name, fare, rank() OVER (PARTITION BY name ORDER BY fare DESC))
      FROM trips JOIN zones ON zone = id WHERE fare > (SELECT avg(fare) FROM before) ORDER BY fare`);
    expect(ranked).toEqual(['Docks 30 1', 'Airport 60 2', 'Airport 70 1']);
    expect((await ask('FROM trips')).schema.names).toEqual(['zone', 'fare']);
    expect(await tables()).toEqual(['before', 'trips', 'zones']);
  });

  test('carries every type there and back, with rows and without', async () => {
    const table = await create(definition.schema, rowsOf(1));
    await table.append(rowsOf(2));
    await load(connection, { table, none: { from: table, where: 'id < 0' }, empty: await create(definition.schema) });
    expect(await column(`SELECT concat_ws(' ', huge, day, clock, big) FROM "table" WHERE id = 1`)).toEqual([
      '-0.0000000001 1969-12-31 2027-01-02 03:04:05.678901 0',
    ]);
    const types = (name) => column(`SELECT data_type FROM duckdb_columns() WHERE table_name = '${name}'`);
    expect(await types('table')).toEqual(expect.arrayContaining(['DECIMAL(38,10)', 'MAP(INTEGER, BIGINT[])']));
    const copy = await create(definition.schema, await query(connection, 'FROM "table"'));
    for (const name of ['none', 'empty']) {
      expect(await types(name)).toEqual(await types('table'));
      await copy.append(await query(connection, `FROM "${name}"`));
    }
    expect(canonicalRows((await copy.read()).arrow).sort()).toEqual(expectedRows(2));
  });

  test('brings a VOID column as nulls', async () => {
    await load(connection, { t: await create('n INT, v VOID', [{ n: 1 }, { n: 2 }]) });
    expect(await column('SELECT v IS NULL FROM t')).toEqual([true, true]);
  });

  test('refuses a VARIANT at any depth by name, and loads the other columns', async () => {
    const from = await create('n INT, extra STRUCT<v: VARIANT>', [{ n: 1, extra: { v: { a: 1 } } }]);
    await expect(load(connection, { from })).rejects.toMatchObject(failure('Unsupported', /"extra".*VARIANT/));
    await load(connection, { t: { from, columns: ['n'] } });
    expect(await column('FROM t')).toEqual([1]);
  });

  test('replaces an earlier load, and of two at once keeps the later', async () => {
    await load(connection, { t: await create('text STRING', [{ text: 'old' }]) });
    const [a, b] = [await numbers(1, 2), await numbers(3)];
    await Promise.all([load(connection, { t: a }), load(connection, { t: b })]);
    expect(await column('FROM t')).toEqual([3]);
    expect(await tables()).toEqual(['t']);
  });

  test('leaves DuckDB as it was when a stream fails after its first batch', async () => {
    await load(connection, { a: await numbers(1), b: await numbers(2) });
    const from = await numbers(3);
    await from.append([{ n: 4 }]);
    const controller = new AbortController();
    const insert = connection.insertArrowFromIPCStream.bind(connection);
    let inserts = 0;
    connection.insertArrowFromIPCStream = (...args) => {
      insert(...args);
      if (++inserts === 2) controller.abort('enough');
    };
    const loading = load(connection, { a: await numbers(5), b: { from, signal: controller.signal } });
    await expect(loading).rejects.toBe('enough');
    expect(await column('FROM a UNION ALL FROM b')).toEqual([1, 2]);
    expect(await tables()).toEqual(['a', 'b']);
  });

  test('replaces no table when one of the names is a view', async () => {
    await query(connection, 'CREATE TABLE a AS SELECT 1; CREATE VIEW b AS SELECT 2');
    const table = await numbers(3);
    await expect(load(connection, { a: table, b: table })).rejects.toMatchObject(failure('InvalidInput', /b.*View/));
    expect(await column('FROM a UNION ALL FROM b')).toEqual([1, 2]);
    expect(await tables()).toEqual(['a']);
  });

  test("keeps to the connection's schema and open transaction", async () => {
    await query(connection, 'CREATE TABLE t AS SELECT 1; CREATE SCHEMA other; SET schema = other; BEGIN');
    await load(connection, { t: await numbers(2) });
    expect(await column('FROM main.t UNION ALL FROM other.t')).toEqual([1, 2]);
    await query(connection, 'ROLLBACK');
    expect(await tables()).toEqual(['t']);
  });

  test('takes names as names', async () => {
    const names = ['"; DROP TABLE kept; --', '__proto__', 'a.b', 'from', "it's 湖"];
    await query(connection, 'CREATE TABLE kept (n INT)');
    const table = await create('`a"b` INT, `__proto__` INT', [{ 'a"b': 1 }]);
    for (const _ of ['new', 'again']) await load(connection, Object.fromEntries(names.map((name) => [name, table])));
    expect(await tables()).toEqual([...names, 'kept']);
    expect((await ask('FROM "a.b"')).schema.names).toEqual(['a"b', '__proto__']);
  });

  test('says what is wrong with its arguments', async () => {
    const from = await numbers(1);
    for (const [target, sources, message] of [
      [database, { from }, /DuckDB connection/],
      [connection, from, /by name/],
      [connection, { t: 'opfs://t' }, /"t" has to be a table/],
      [connection, { t: from, T: from }, /twice/],
      [connection, { t: { from, were: 'n > 1' } }, /no option "were"/],
      [connection, { t: { from, columns: [] } }, /column/],
      [connection, { '': from }, /zero-length/],
    ]) {
      await expect(load(target, sources)).rejects.toMatchObject(failure('InvalidInput', message));
    }
    expect(await tables()).toEqual([]);
  });
});

describe('query', () => {
  test('gives sums as exact decimals, which fit a BIGINT column where they can', async () => {
    const big = 2n ** 63n - 1n;
    const rows = [big, big, -7n, 2n].map((n, i) => ({ key: i >> 1, n }));
    await load(connection, { t: await create('key INT, n BIGINT', rows) });
    const sums = (where) => query(connection, `SELECT sum(n) AS total FROM t WHERE ${where} GROUP BY key ORDER BY key`);
    const inferred = await (await create(undefined, await sums('true'))).read();
    expect(inferred.schema.fields[0].type).toEqual({ kind: 'decimal', precision: 38, scale: 0 });
    expect(inferred.rows().map(({ total }) => String(total))).toEqual([String(2n * big), '-5']);

    const declared = await create('total BIGINT', await sums('key = 1'));
    await expect(declared.append(await sums('true'))).rejects.toThrow(/total/);
    expect((await declared.read()).rows()).toEqual([{ total: -5 }]);
  });

  test.each([
    ['INTERVAL 1 DAY', /"x".*Interval/],
    ["TIME '10:00'", /"x".*Time/],
    [`${2n ** 127n - 1n}::HUGEINT`, /"x".*too many digits/],
  ])('leaves %s for the write to refuse by name', async (value, message) => {
    await expect(create(undefined, await query(connection, `SELECT ${value} AS x`))).rejects.toThrow(message);
  });

  test("passes on DuckDB's error", async () => {
    await expect(query(connection, 'FROM nowhere')).rejects.toMatchObject(failure('InvalidInput', /nowhere/));
  });
});
