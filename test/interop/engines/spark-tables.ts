import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { canonicalRows } from '../../support/canonical.ts';
import { tempFolder, testLake } from '../../support/lake.ts';
import { actionsIn, newTable } from '../../support/tables.ts';
import { expectSparkAgrees, linesOf } from './agreement.ts';
import { nameOf, pathOf, type Settings, spark } from './spark.ts';

/** A table that Spark makes from the rest of a CREATE TABLE statement. */
async function sparkTable(definition: string, settings?: Settings) {
  const folder = join(tempFolder(), 'table');
  await spark.execute(`CREATE TABLE ${nameOf(folder)} ${definition}`, settings);
  return testLake().open(folder);
}

/** The bytes of the one file that a commit added, as text in which to look for what its footer names. */
function fileAddedIn(table, version: number): string {
  const [{ path }] = actionsIn(table, version).add;
  return readFileSync(join(pathOf(table), path), 'latin1');
}

async function expectSameMatches(table, where: string) {
  const { arrow } = await spark.query(`SELECT id FROM ${nameOf(table)} WHERE ${where}`);
  const ours = await table.read({ where });
  expect(ours.numRows, where).toBeGreaterThan(0);
  expect(linesOf(ours.arrow, 'id'), where).toEqual(linesOf(arrow, 'id'));
  return ours.metrics;
}

describe('Lakelet reads what Spark wrote', () => {
  test('deletion vectors of every container, over several row groups', async () => {
    const table = await sparkTable(
      `USING delta TBLPROPERTIES (delta.enableDeletionVectors = true) AS SELECT id FROM range(200000)`,
      { 'parquet.block.size': '200000' },
    );
    const deleted = 'id < 70000 AND id % 3 = 0 OR id BETWEEN 140000 AND 160000 OR id = 199999';
    await spark.execute(`DELETE FROM ${nameOf(table)} WHERE ${deleted}`);
    const cardinality = 23_334 + 20_001 + 1;
    const [{ deletionVector }] = actionsIn(table, 1).add;
    expect(deletionVector.cardinality).toBe(cardinality);
    // A bitmap container takes 8 KiB, where these rows would take 43 KiB as an array or runs.
    expect(deletionVector.sizeInBytes >> 13).toBe(1);

    expect((await expectSparkAgrees(table)).numRows).toBe(200_000 - cardinality);
    const metrics = await expectSameMatches(table, 'id BETWEEN 65000 AND 66000 OR id BETWEEN 159990 AND 160010');
    expect(metrics.rowGroupsSkipped).toBeGreaterThan(2);
  });

  test('binary partitions', async () => {
    const table = await sparkTable(`USING delta PARTITIONED BY (p) AS SELECT * FROM VALUES
      (1, X'616263'), (2, X'C3A92F25'), (3, X'0102'), (4, X'F09FA686'), (5, NULL) AS t(id, p)`);
    const answer = await expectSparkAgrees(table);
    expect(linesOf(answer, 'id', 'p')).toEqual(['1 616263', '2 c3a92f25', '3 0102', '4 f09fa686', '5 null']);
    expect((await expectSameMatches(table, "p = X'C3A92F25'")).filesRead).toBe(1);
  });

  test('dates and timestamps of the legacy calendar, in each encoding and in zones other than UTC', async () => {
    const times = [
      ...['0001-01-03 00:00:00', '0100-03-01 00:00:00', '0200-02-28 23:59:59.999', '1000-01-01 12:34:56.789'],
      ...['1500-02-28 23:00:00', '1500-03-01 00:30:00', '1582-10-04 23:59:59.999', '1582-10-15 00:00:00'],
      ...['1850-06-01 00:00:00', '1883-11-18 12:00:00', '1890-06-01 00:00:00', '1899-12-31 23:59:59.999'],
      ...['1900-01-01 00:00:00', '1900-01-01 12:00:00', '1969-12-31 23:59:59.999', '9999-12-30 00:00:00'],
    ];
    const table = await sparkTable(`(id STRING, day DATE, instant TIMESTAMP, clock TIMESTAMP_NTZ,
      nested STRUCT<days: ARRAY<DATE>, instants: MAP<INT, TIMESTAMP>>) USING delta`);
    const writers = [
      ['INT96', 'UTC'],
      ['INT96', 'America/Los_Angeles'],
      ['TIMESTAMP_MICROS', 'Asia/Kolkata'],
      ['TIMESTAMP_MILLIS', 'Australia/Sydney'],
      ['TIMESTAMP_MICROS', 'Europe/Dublin'],
      ['INT96', 'Africa/Casablanca'],
      ['INT96', '+05:45'],
      ['INT96', 'PST'],
    ];
    for (const [index, [encoding, zone]] of writers.entries()) {
      await spark.execute(
        `INSERT INTO ${nameOf(table)} SELECT '${encoding} ${zone} ' || t, date(t), timestamp(t), to_timestamp_ntz(t),
          (array(date(t)), map(1, timestamp(t))) FROM VALUES ${times.map((time) => `('${time}')`)} AS times(t)`,
        {
          'spark.sql.parquet.datetimeRebaseModeInWrite': 'LEGACY',
          'spark.sql.parquet.int96RebaseModeInWrite': 'LEGACY',
          'spark.sql.parquet.outputTimestampType': encoding,
          'spark.sql.session.timeZone': zone,
        },
      );
      expect(fileAddedIn(table, index + 1)).toContain('org.apache.spark.legacyINT96');
    }
    await expectSparkAgrees(table);
    await expectSameMatches(table, "day = '0001-01-03' OR instant BETWEEN '1000-01-01' AND '1000-01-02'");

    // The rewritten files are in today's calendar, and have to name the same days.
    const before = canonicalRows((await table.read({ where: "day != '1850-06-01'" })).arrow);
    await table.delete({ where: "day = '1850-06-01'" });
    expect(canonicalRows(await expectSparkAgrees(table))).toEqual(before);
  });

  test.each([false, true])('variants, with shredding %s', async (shredded) => {
    const documents = [
      { name: 'a', size: 1, tags: ['x', 'y'], at: { lat: 1.5 } },
      { name: 'b', size: 'large', tags: [], extra: [null, { deep: true }] },
      { name: null, size: 2 ** 40, tags: ['z', 7], at: {} },
      { name: 'é'.repeat(100), size: 3, tags: null, at: { lat: -2.25 } },
      'no object',
      [1, 2],
    ];
    const typed = `to_variant_object(named_struct('day', DATE '2027-01-02', 'price', 12345678901234567890.12,
      'instant', TIMESTAMP '2027-01-02 03:04:05.678901', 'clock', TIMESTAMP_NTZ '1969-12-31 23:59:59',
      'blob', X'00FF', 'ratio', 0.5F, 'measure', 1E300))`;
    const rows = documents.map((document, id) => `(${id}, '${JSON.stringify(document)}')`);
    const table = await sparkTable(
      `USING delta TBLPROPERTIES (delta.enableVariantShredding = ${shredded})
       AS SELECT id, parse_json(text) v, named_struct('v', ${typed}) s FROM VALUES ${rows}, (9, NULL) AS t(id, text)`,
    );
    expect(fileAddedIn(table, 0).includes('typed_value')).toBe(shredded);
    const result = await table.read();
    expect(result.rows().map(({ v }) => v)).toEqual([...documents, null]);

    // Spark then says whether a copy has every value under the type that it had.
    const copy = await newTable({ data: result });
    const described = async (source) => {
      const columns = 'id, to_json(v) a, schema_of_variant(v) b, to_json(s.v) c, schema_of_variant(s.v) d';
      return canonicalRows((await spark.query(`SELECT ${columns} FROM ${nameOf(source)}`)).arrow);
    };
    expect(await described(copy)).toEqual(await described(table));
  });

  test('time travel by timestamp, before and after in-commit timestamps are turned on', async () => {
    const table = await sparkTable('USING delta AS SELECT 0 id');
    await spark.execute(`INSERT INTO ${nameOf(table)} VALUES (1)`);
    await spark.execute(`ALTER TABLE ${nameOf(table)} SET TBLPROPERTIES (delta.enableInCommitTimestamps = true)`);
    await spark.execute(`INSERT INTO ${nameOf(table)} VALUES (3)`);
    const history = (await spark.query(`DESCRIBE HISTORY ${nameOf(table)}`)).arrow;
    const times = [...history.getChild('timestamp')].reverse();
    const versionAt = async (time: number) => (await table.snapshot({ timestamp: new Date(time) })).version;

    expect(await Promise.all(times.map(versionAt))).toEqual([0, 1, 2, 3]);
    expect(await Promise.all([times[2] - 1, times[3] - 1].map(versionAt))).toEqual([1, 2]);
    const timestamp = new Date(times[3] - 1);
    const { arrow } = await spark.query(`SELECT * FROM ${nameOf(table)} TIMESTAMP AS OF '${timestamp.toISOString()}'`);
    expect(canonicalRows((await (await table.snapshot({ timestamp })).read()).arrow)).toEqual(canonicalRows(arrow));
  });

  test('each codec that Spark comes with', async () => {
    const table = await sparkTable('(id BIGINT, text STRING) USING delta');
    const extensions = { uncompressed: 'c000', gzip: 'gz', lz4: 'lz4hadoop', lz4_raw: 'lz4raw', zstd: 'zstd' };
    for (const [index, [codec, extension]] of Object.entries(extensions).entries()) {
      // Hadoop's LZ4 cuts a page of this size into several blocks.
      await spark.execute(`INSERT INTO ${nameOf(table)} SELECT id, repeat('${codec}' || id, 50) FROM range(3000)`, {
        'spark.sql.parquet.compression.codec': codec,
      });
      expect(actionsIn(table, index + 1).add[0].path).toContain(`${extension}.parquet`);
    }
    expect((await expectSparkAgrees(table)).numRows).toBe(15_000);
  });
});
