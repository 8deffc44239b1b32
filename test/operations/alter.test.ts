import { describe, expect, it } from 'vitest';
import { expectRefusal, newTable, valuesIn } from '../support/tables.ts';

describe("alter's entry in the history", () => {
  const column = (name: string, type: string, metadata = {}) => ({ name, type, nullable: true, metadata });

  it.each([
    [{ addColumns: 's.b DECIMAL(5,2)' }, 'ADD COLUMNS', { columns: [{ column: column('s.b', 'decimal(5,2)') }] }],
    [{ dropColumns: ['n'] }, 'DROP COLUMNS', { columns: ['n'] }],
    [{ renameColumns: { 's.a': 'b' } }, 'RENAME COLUMN', { oldColumnPath: 's.a', newColumnPath: 's.b' }],
    [{ comments: { n: 'Count' } }, 'CHANGE COLUMN', { column: column('n', 'integer', { comment: 'Count' }) }],
    [{ properties: { team: 7 } }, 'SET TBLPROPERTIES', { properties: { team: '7' } }],
    [{ properties: { owner: null } }, 'UNSET TBLPROPERTIES', { properties: ['owner'], ifExists: 'true' }],
    [{ constraints: { low: 'n < 9' } }, 'ADD CONSTRAINT', { name: 'low', expr: 'n < 9' }],
    [{ constraints: { keyed: null } }, 'DROP CONSTRAINT', { name: 'keyed', expr: 'id > 0', existed: 'true' }],
    [{ clusterBy: ['id', 's.a'] }, 'CLUSTER BY', { oldClusteringColumns: '', newClusteringColumns: 'id,s.a' }],
    [{ dropColumns: ['n'], description: 'Notes' }, 'UPDATE SCHEMA', { dropColumns: ['n'], description: 'Notes' }],
  ])("has Spark's name and parameters for %j", async (changes, operation, parameters) => {
    const table = await newTable({
      schema: 'id INT, n INT, s STRUCT<a: INT>',
      properties: { owner: 'me' },
      constraints: { keyed: 'id > 0' },
    });
    await table.alter(changes);
    const [entry] = await table.history();
    const found = Object.entries(entry.operationParameters).map(([name, text]) => [
      name,
      typeof parameters[name] === 'string' ? text : JSON.parse(text),
    ]);
    expect([entry.operation, Object.fromEntries(found)]).toEqual([operation, parameters]);
  });

  it("keeps every digit of a column's metadata", async () => {
    const schema = 'id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 9007199254740993), n INT';
    const table = await newTable({ schema });
    await table.alter({ comments: { id: 'Key' } });
    expect((await table.history())[0].operationParameters.column).toContain(':9007199254740993');
  });
});

it('renames in the order given, so that two columns can trade names', async () => {
  const table = await newTable({ data: [{ a: 1, b: 2 }] });
  await table.alter({ renameColumns: { a: 'spare', b: 'a', spare: 'b' } });
  expect(await valuesIn(table, { columns: ['a', 'b'] })).toEqual([[2, 1]]);
});

it("keeps the change data feed and a column with one of the feed's names apart", async () => {
  const feed = { 'delta.enableChangeDataFeed': true };
  const [fed, named] = [
    await newTable({ schema: 'id INT', properties: feed }),
    await newTable({ schema: '_Change_Type INT' }),
  ];
  await expectRefusal(fed, () => fed.alter({ addColumns: '_commit_version INT' }), 'InvalidInput', '_commit_version');
  await expectRefusal(named, () => named.alter({ properties: feed }), 'InvalidInput', '_change_type');
});
