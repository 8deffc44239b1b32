import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sql } from '../../../src/model/sql.ts';
import { tempFolder, testLake } from '../../support/lake.ts';
import { actionsIn, newTable, reopen } from '../../support/tables.ts';
import { python, run } from '../../support/tools.ts';
import { expectBothAgree, expectSparkAgrees, linesOf } from './agreement.ts';
import { FEED } from './kinds.ts';
import { nameOf, pathOf, spark } from './spark.ts';

interface Row {
  readonly id: number;
  readonly n: number;
  readonly p: string;
}

/** The same writes, as each engine spells them. */
interface Writer {
  append(rows: Row[]): Promise<unknown>;
  increment(where: string): Promise<unknown>;
  delete(where: string): Promise<unknown>;
  merge(rows: Row[]): Promise<unknown>;
  optimize(): Promise<unknown>;
  checkpoint(): Promise<unknown>;
}

const lakeletOn = (table): Writer => ({
  append: (rows) => table.append(rows),
  increment: (where) => table.update({ set: { n: sql`n + 1` }, where }),
  delete: (where) => table.delete({ where }),
  merge: (rows) => table.merge(rows, { on: ['id'] }),
  optimize: () => table.optimize(),
  async checkpoint() {
    for (const interval of [1, 1000]) await table.alter({ properties: { 'delta.checkpointInterval': interval } });
  },
});

function sparkOn(table): Writer {
  const name = nameOf(table);
  const select = (rows: Row[]) =>
    `SELECT * FROM VALUES ${rows.map(({ id, n, p }) => `(${id}, ${n}, '${p}')`)} AS t(id, n, p)`;
  return {
    append: (rows) => spark.execute(`INSERT INTO ${name} (id, n, p) ${select(rows)}`),
    increment: (where) => spark.execute(`UPDATE ${name} SET n = n + 1 WHERE ${where}`),
    delete: (where) => spark.execute(`DELETE FROM ${name} WHERE ${where}`),
    merge: (rows) =>
      spark.execute(`MERGE INTO ${name} t USING (${select(rows)}) s ON t.id = s.id
        WHEN MATCHED THEN UPDATE SET n = s.n, p = s.p WHEN NOT MATCHED THEN INSERT (id, n, p) VALUES (s.id, s.n, s.p)`),
    optimize: () => spark.execute(`OPTIMIZE ${name}`),
    checkpoint: () => spark.checkpoint(table),
  };
}

function deltaRsOn(table): Writer {
  const script = join(import.meta.dirname, 'delta_rs_write.py');
  const operations = ['append', 'increment', 'delete', 'merge', 'optimize', 'checkpoint'].map((name) => [
    name,
    async (...values: unknown[]) => run(await python(), [script, pathOf(table), name, JSON.stringify(values)]),
  ]);
  return Object.fromEntries(operations);
}

const rowsOf = (n: number, ids: number[]): Row[] => ids.map((id) => ({ id, n, p: id % 2 ? 'a b' : '5%/x' }));
const checkpointsOf = (table) =>
  readdirSync(join(pathOf(table), '_delta_log')).filter((name) => /^\d+\.checkpoint\./.test(name));

/**
 * Each writer appends; then each updates rows that all of them wrote, and so on through delete, merge, optimize and
 * checkpoint. After every step a new Lakelet reader has to find the rows of a plain model.
 */
async function takeTurns(table, writers: readonly Writer[], afterRound?: (round: string) => Promise<unknown>) {
  const model = new Map<number, Row>();
  function put(rows: Row[]) {
    for (const row of rows) model.set(row.id, row);
    return rows;
  }
  const having = (digit: number) => [...model.values()].filter(({ id }) => id % 10 === digit);
  const expected = () => [...model.values()].sort((a, b) => a.id - b.id).map(({ id, n, p }) => `${id} ${n} ${p}`);

  const rounds: Record<string, (writer: Writer, turn: number) => Promise<unknown>> = {
    append: (writer, turn) =>
      writer.append(
        put(
          rowsOf(
            0,
            [...Array(10).keys()].map((digit) => 10 * turn + digit),
          ),
        ),
      ),
    update(writer, turn) {
      put(having(turn).map((row) => ({ ...row, n: row.n + 1 })));
      return writer.increment(`id % 10 = ${turn}`);
    },
    delete(writer, turn) {
      for (const { id } of having(turn + 3)) model.delete(id);
      return writer.delete(`id % 10 = ${turn + 3}`);
    },
    merge: (writer, turn) => writer.merge(put(rowsOf(7 + turn, [6, 17, 100 + turn]))),
    async optimize(writer, turn) {
      await writers.at(turn - 1)?.append(put(rowsOf(0, [200 + 2 * turn, 201 + 2 * turn])));
      const before = (await table.files()).length;
      await writer.optimize();
      expect((await table.files()).length).toBeLessThan(before);

      const checkpoints = checkpointsOf(table).length;
      await writer.checkpoint();
      expect(checkpointsOf(table)).toHaveLength(checkpoints + 1);
    },
  };
  for (const [round, step] of Object.entries(rounds)) {
    for (const [turn, writer] of writers.entries()) {
      await step(writer, turn);
      const { arrow } = await (await reopen(table)).read();
      expect(linesOf(arrow, 'id', 'n', 'p'), `${round} by writer ${turn}`).toEqual(expected());
    }
    await afterRound?.(round);
  }
}

describe('Taking turns', () => {
  test('Spark, delta-rs and Lakelet write one table', { timeout: 300_000 }, async () => {
    const properties = { ...FEED, 'delta.checkpointInterval': 1000 };
    const table = await newTable({ schema: 'id INT, n INT, p STRING', partitionBy: ['p'], properties });
    // In this order, each engine comes to write on from another's checkpoint.
    await takeTurns(table, [lakeletOn(table), sparkOn(table), deltaRsOn(table)]);
    await table.delete({ where: 'id = 0' });
    await expectBothAgree(table);
    await expectBothAgree(table, { changes: { from: 0, to: (await table.snapshot()).version } });
  });

  test("Spark and Lakelet write one table with Databricks' default features", { timeout: 300_000 }, async () => {
    const folder = join(tempFolder(), 'table');
    await spark.execute(`CREATE TABLE ${nameOf(folder)} (
        key BIGINT GENERATED ALWAYS AS IDENTITY, id INT, n INT, p STRING, total INT GENERATED ALWAYS AS (id + n)
      ) USING delta CLUSTER BY (id) TBLPROPERTIES (
        delta.enableDeletionVectors = true, delta.enableRowTracking = true, delta.columnMapping.mode = 'name',
        delta.checkpointPolicy = 'v2', delta.checkpoint.writeStatsAsStruct = true,
        delta.checkpoint.writeStatsAsJson = false, delta.enableInCommitTimestamps = true,
        delta.enableChangeDataFeed = true, delta.checkpointInterval = 1000)`);
    const table = await testLake().open(folder);

    /** The identity and the row id that each `id` had when it was first seen. */
    const first = new Map<string, string>();
    async function expectLastingIdentities() {
      const { arrow } = await spark.query(`SELECT *, _metadata.row_id, total - id - n error FROM ${nameOf(table)}`);
      for (const line of linesOf(arrow, 'id', 'key', 'row_id')) {
        const [id] = line.split(' ');
        if (!first.has(id)) first.set(id, line);
        expect(line).toBe(first.get(id));
      }
      // Those of deleted rows count too, as none may be handed out again.
      for (const at of [1, 2])
        expect(new Set([...first.values()].map((line) => line.split(' ')[at])).size).toBe(first.size);
      expect(new Set(linesOf(arrow, 'error'))).toEqual(new Set(['0']));
    }

    await takeTurns(table, [sparkOn(table), lakeletOn(table)], expectLastingIdentities);
    await sparkOn(table).merge(rowsOf(1, [0, 300]));
    await expectLastingIdentities();
    await expectBothAgree(table);
    await expectSparkAgrees(table, { changes: { from: 0, to: (await table.snapshot()).version } });

    // Each engine's update wrote deletion vectors, and Spark's checkpoint had sidecars.
    for (const version of [3, 4]) expect(actionsIn(table, version).add.some((add) => add.deletionVector)).toBe(true);
    expect(existsSync(join(folder, '_delta_log/_sidecars'))).toBe(true);
  });
});
