import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { tempFolder, testLake } from '../../support/lake.ts';
import { nameOf, spark } from './spark.ts';

/** Spark records a condition as its own tree of it, and a clone's source by its name in SQL. */
const SPELT_OTHERWISE = /predicates?$|^source$/i;
/** What Lakelet records besides: for a later restore, and because its clones can be deep. */
const OUR_OWN = ['oldestRetainedVersion', 'isShallow'];
/** Sizes and numbers of files are each engine's own affair. */
const COUNTS_ROWS = /Rows/;

function parsed(text: string) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** What `DESCRIBE HISTORY` says of each commit, oldest first, without the values that are bound to differ. */
async function historyOf(folder: string) {
  const { arrow } = await spark.query(`DESCRIBE HISTORY ${nameOf(folder)}`);
  const entries = [...arrow].map(({ operation, operationParameters, operationMetrics, userMetadata }) => {
    const parameters = [...operationParameters]
      .filter(([name, value]) => value !== null && !OUR_OWN.includes(name))
      .map(([name, value]) => [name, SPELT_OTHERWISE.test(name) ? typeof parsed(value) : parsed(value)]);
    const metrics = [...(operationMetrics ?? [])]
      .filter(([name]) => !name.endsWith('TimeMs'))
      .map(([name, value]) => [name, COUNTS_ROWS.test(name) ? value : 'some']);
    return {
      operation,
      parameters: Object.fromEntries(parameters),
      metrics: Object.fromEntries(metrics),
      userMetadata,
    };
  });
  return entries.reverse();
}

type Step = readonly [statement: string, write: (table) => Promise<unknown>];

/** Spark runs each statement on a table `$t`, and Lakelet does the same to another. */
async function expectSameHistory(create: string, options: object, steps: readonly Step[]) {
  const [theirs, ours] = [join(tempFolder(), 'table'), join(tempFolder(), 'table')];
  await spark.execute(`CREATE TABLE ${nameOf(theirs)} ${create}`);
  const table = await testLake().create(ours, options);
  for (const [statement, write] of steps) {
    await spark.execute(statement.replace('$t', nameOf(theirs)));
    await write(table);
  }
  const [expected, found] = [await historyOf(theirs), await historyOf(ours)];
  expect(expected.length).toBeGreaterThan(steps.length);
  expect(found).toEqual(expected);
  return { theirs, table };
}

const rows = (...ids: number[]) => ids.map((id) => ({ id, n: 0 }));
const alter = (clause: string, changes: object): Step => [`ALTER TABLE $t ${clause}`, (table) => table.alter(changes)];

describe("Spark's DESCRIBE HISTORY shows Lakelet's commits as it does its own", () => {
  test('for writes of rows', () =>
    expectSameHistory(
      "USING delta COMMENT 'Notes' AS SELECT int(id), 0 n FROM range(1, 7)",
      { schema: 'id INT, n INT', description: 'Notes', data: rows(1, 2, 3, 4, 5, 6) },
      [
        ['UPDATE $t SET n = 1 WHERE id = 1', (table) => table.update({ set: { n: 1 }, where: 'id = 1' })],
        ['DELETE FROM $t WHERE id = 2', (table) => table.delete({ where: 'id = 2' })],
        [
          `MERGE INTO $t target USING (SELECT * FROM VALUES (3, 0), (8, 0) AS t(id, n)) source ON target.id = source.id
           WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE AND id = 4 THEN DELETE`,
          (table) =>
            table.merge(rows(3, 8), {
              on: ['id'],
              whenMatched: { update: 'all' },
              whenNotMatched: { insert: 'all' },
              whenNotMatchedBySource: { where: 'id = 4', delete: true },
            }),
        ],
        ['INSERT INTO $t VALUES (7, 0)', (table) => table.append(rows(7))],
        ['INSERT OVERWRITE $t VALUES (1, 0), (2, 0)', (table) => table.overwrite(rows(1, 2))],
        ['INSERT INTO $t REPLACE WHERE id = 2 VALUES (2, 0)', (table) => table.overwrite(rows(2), { where: 'id = 2' })],
        [
          'CREATE OR REPLACE TABLE $t USING delta AS SELECT 1 id',
          (table) => testLake().create(table.location, { data: [{ id: 1 }], ifExists: 'replace' }),
        ],
      ],
    ));

  test('for changes of the definition', () =>
    expectSameHistory(
      '(id INT, n INT, s STRUCT<a: INT>) USING delta CLUSTER BY (id)',
      { schema: 'id INT, n INT, s STRUCT<a: INT>', clusterBy: ['id'] },
      [
        alter("ADD COLUMNS (x DECIMAL(5,2) COMMENT 'Price', s.b INT)", {
          addColumns: "x DECIMAL(5,2) COMMENT 'Price', s.b INT",
        }),
        alter("ALTER COLUMN s.a COMMENT 'First'", { comments: { 's.a': 'First' } }),
        alter("ALTER COLUMN n COMMENT 'Count', id COMMENT 'Key'", { comments: { n: 'Count', id: 'Key' } }),
        alter('CLUSTER BY (n, s.a)', { clusterBy: ['n', 's.a'] }),
        alter('ADD CONSTRAINT keyed CHECK (id > 0)', { constraints: { keyed: 'id > 0' } }),
        alter('DROP CONSTRAINT keyed', { constraints: { keyed: null } }),
        ["COMMENT ON TABLE $t IS 'Notes'", (table) => table.alter({ description: 'Notes' })],
        alter("SET TBLPROPERTIES (team = 'a', delta.columnMapping.mode = 'name')", {
          properties: { team: 'a', 'delta.columnMapping.mode': 'name' },
        }),
        alter('UNSET TBLPROPERTIES (team)', { properties: { team: null } }),
        alter('RENAME COLUMN s.b TO c', { renameColumns: { 's.b': 'c' } }),
        alter('DROP COLUMNS (x, s.c)', { dropColumns: ['x', 's.c'] }),
      ],
    ));

  test('for upkeep', async () => {
    const { theirs, table } = await expectSameHistory(
      'USING delta AS SELECT 1 id, 0 n',
      { schema: 'id INT, n INT', data: rows(1) },
      [
        ['INSERT INTO $t VALUES (2, 0)', (table) => table.append(rows(2))],
        ['OPTIMIZE $t ZORDER BY (id)', (table) => table.optimize({ zOrderBy: ['id'] })],
        ['RESTORE $t TO VERSION AS OF 0', (table) => table.restore({ version: 0 })],
        ['VACUUM $t RETAIN 0 HOURS', (table) => table.vacuum({ retentionHours: 0, force: true })],
      ],
    );
    const [theirClone, ourClone] = [join(tempFolder(), 'table'), join(tempFolder(), 'table')];
    await spark.execute(`CREATE TABLE ${nameOf(theirClone)} SHALLOW CLONE ${nameOf(theirs)}`);
    await table.clone(ourClone, { shallow: true });
    expect(await historyOf(ourClone)).toEqual(await historyOf(theirClone));
  });

  test('with the message of a transaction', async () => {
    const folder = join(tempFolder(), 'table');
    const table = await testLake().create(folder, { data: rows(1) });
    await table.transaction((tx) => Promise.all([tx.delete(), tx.append(rows(2))]), { message: 'Start "afresh"' });
    expect((await historyOf(folder))[1]).toMatchObject({
      operation: 'TRANSACTION',
      parameters: { operations: [{ operation: 'DELETE' }, { operation: 'WRITE' }] },
      userMetadata: 'Start "afresh"',
    });
  });
});
