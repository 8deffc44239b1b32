import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { sql } from '../../src/model/sql.ts';
import { typeName } from '../../src/model/types.ts';
import { actionsIn, expectRefusal, newTable, reopen, valuesIn } from '../support/tables.ts';

const columnsOf = async (table) =>
  (await table.snapshot()).schema.fields.map(({ name, type }) => `${name} ${typeName(type)}`);

describe('mergeSchema', () => {
  it('adds columns and fields of structs, also inside arrays', async () => {
    const table = await newTable({
      schema: 'id INT, s STRUCT<a: INT>, l ARRAY<STRUCT<a: DATE>>',
      data: [{ id: 1, s: { a: 1 } }],
    });
    const row = { id: 2, s: { a: 2, b: 'x' }, l: [{ a: '2027-01-02', c: true }], extra: 1.5 };
    await expectRefusal(table, () => table.append([row]), 'SchemaMismatch');
    await table.append([row], { mergeSchema: true });
    expect(await columnsOf(table)).toEqual([
      'id INT',
      's STRUCT<a: INT, b: STRING>',
      'l ARRAY<STRUCT<a: DATE, c: BOOLEAN>>',
      'extra DOUBLE',
    ]);
    expect(await valuesIn(table, { columns: ['id', 's', 'extra'] })).toEqual([
      [1, { a: 1, b: null }, null],
      [2, { a: 2, b: 'x' }, 1.5],
    ]);
  });

  it('takes a column that only a later piece of a stream has, in one commit', async () => {
    const table = await newTable({ schema: 'id INT', properties: { 'delta.columnMapping.mode': 'id' } });
    const pieces = (function* () {
      yield [{ id: 1 }];
      yield [{ id: 2, late: 'x' }];
    })();
    expect(await table.append(pieces, { mergeSchema: true })).toMatchObject({ version: 1 });
    expect(await valuesIn(table)).toEqual([
      [1, null],
      [2, 'x'],
    ]);
  });
});

describe('alter', () => {
  it('renames and drops by turning column mapping on, and a column added again starts empty', async () => {
    const table = await newTable({
      schema: 'id INT, p INT, a STRING, s STRUCT<x: INT>',
      partitionBy: ['p'],
      data: [{ id: 1, p: 2, a: 'old', s: { x: 3 } }],
    });
    const { version } = await table.alter({
      renameColumns: { p: 'part', 's.x': 'y' },
      dropColumns: ['a'],
      addColumns: 'a STRING, s.x INT',
    });
    expect(actionsIn(table, version).protocol).toEqual([{ minReaderVersion: 2, minWriterVersion: 5 }]);
    await table.append([{ id: 2, part: 5, a: 'new', s: { y: 6, x: 7 } }]);
    expect(await valuesIn(await reopen(table))).toEqual([
      [1, 2, { y: 3, x: null }, null],
      [2, 5, { y: 6, x: 7 }, 'new'],
    ]);
    expect(await table.count({ where: 'part = 2 AND s.y = 3' })).toBe(1);
  });

  it('does not take a new column for the one that once had its name', async () => {
    const table = await newTable({ data: [{ a: 1, b: 2 }] });
    await table.alter({ renameColumns: { a: 'c' } });
    await table.alter({ addColumns: 'a BIGINT' });
    expect((await table.read()).rows()).toEqual([{ c: 1, b: 2, a: null }]);
  });

  it('leaves the protocol alone for what needs no feature', async () => {
    const table = await newTable({ schema: 'id INT' });
    const { version } = await table.alter({
      addColumns: 'note STRING',
      comments: { id: 'the key' },
      description: 'Notes',
      properties: { owner: 'me' },
    });
    expect(actionsIn(table, version).protocol).toEqual([]);
    const snapshot = await table.snapshot();
    expect([snapshot.description, snapshot.properties, snapshot.schema.fields[0].metadata]).toEqual([
      'Notes',
      { owner: 'me' },
      { comment: 'the key' },
    ]);
    await table.alter({ properties: { owner: null }, comments: { id: null } });
    expect((await table.snapshot()).properties).toEqual({});
  });

  it('widens without rewriting, and refuses to narrow', async () => {
    const table = await newTable({ schema: 'id INT, f FLOAT, l ARRAY<SMALLINT>', data: [{ id: 1, f: 0.1, l: [2] }] });
    const { version } = await table.alter({ widenColumns: { id: 'BIGINT', f: 'DOUBLE', l: 'ARRAY<INT>' } });
    expect(actionsIn(table, version)).toMatchObject({ add: [], protocol: [{ readerFeatures: ['typeWidening'] }] });
    await table.append([{ id: 2 ** 40, l: [2 ** 20] }]);
    expect(await valuesIn(table)).toEqual([
      [1, Math.fround(0.1), [2]],
      [2 ** 40, null, [2 ** 20]],
    ]);
    await expectRefusal(table, () => table.alter({ widenColumns: { id: 'INT' } }), 'SchemaMismatch', 'no widening');
  });

  it('checks the rows that exist against a new constraint or NOT NULL', async () => {
    const table = await newTable({
      schema: 'id INT, price INT',
      data: [
        { id: 1, price: -5 },
        { id: null, price: 1 },
      ],
    });
    await expectRefusal(
      table,
      () => table.alter({ constraints: { priced: 'price >= 0' } }),
      'ConstraintViolation',
      'price = -5',
    );
    await expectRefusal(
      table,
      () => table.alter({ properties: { 'delta.constraints.p': 'price >= 0' } }),
      'ConstraintViolation',
    );
    await expectRefusal(table, () => table.alter({ nullable: { id: false } }), 'ConstraintViolation', '"id"');
  });

  it('refuses to rename or drop a column that a constraint reads, until that is dropped', async () => {
    const table = await newTable({ schema: 'id INT, price INT', constraints: { priced: 'price >= 0' } });
    await expectRefusal(table, () => table.alter({ renameColumns: { price: 'cost' } }), 'InvalidInput', 'priced');
    await table.alter({ constraints: { priced: null }, dropColumns: ['price'] });
    expect(await columnsOf(table)).toEqual(['id INT']);
  });

  it('refuses a misspelt or malformed property', async () => {
    const table = await newTable({ schema: 'id INT' });
    await expectRefusal(
      table,
      () => table.alter({ properties: { 'delta.apendOnly': true } }),
      'InvalidInput',
      'delta.appendOnly',
    );
    await expectRefusal(
      table,
      () => table.alter({ properties: { 'delta.appendOnly': 'yes' } }),
      'InvalidInput',
      'true or false',
    );
  });

  it('records from which version in-commit timestamps count', async () => {
    const table = await newTable({ schema: 'id INT' });
    const { version } = await table.alter({ properties: { 'delta.enableInCommitTimestamps': true } });
    const [{ inCommitTimestamp }] = actionsIn(table, version).commitInfo;
    expect((await table.snapshot()).properties).toMatchObject({
      'delta.inCommitTimestampEnablementVersion': '1',
      'delta.inCommitTimestampEnablementTimestamp': String(inCommitTimestamp),
    });
    await table.append([{ id: 1 }]);
    expect(actionsIn(table, 2).commitInfo[0].inCommitTimestamp).toBeGreaterThan(inCommitTimestamp);
  });

  it('gives the files that exist row ids when row tracking is turned on', async () => {
    const table = await newTable({ data: [{ id: 1 }, { id: 2 }] });
    await table.alter({ properties: { 'delta.enableRowTracking': true } });
    await table.append([{ id: 3 }]);
    expect(actionsIn(table, 1).add).toMatchObject([{ baseRowId: 0, dataChange: false }]);
    expect(actionsIn(table, 2)).toMatchObject({
      add: [{ baseRowId: 2 }],
      domainMetadata: [{ configuration: '{"rowIdHighWaterMark":2}' }],
    });
  });
});

describe("a table's rules", () => {
  it('refuse a row for which a constraint is false or null, in any write', async () => {
    const table = await newTable({
      schema: 'id INT, price INT',
      constraints: { priced: 'price >= 0' },
      data: [{ id: 1, price: 1 }],
    });
    await expectRefusal(
      table,
      () => table.append([{ id: 2, price: 2 }, { id: 3 }]),
      'ConstraintViolation',
      'rows[1]',
      '"priced"',
    );
    await expectRefusal(table, () => table.update({ set: { price: -1 } }), 'ConstraintViolation', 'price = -1');
    await expectRefusal(
      table,
      () =>
        table.merge(
          [
            { id: 1, price: 3 },
            { id: 9, price: -2 },
          ],
          { on: ['id'] },
        ),
      'ConstraintViolation',
      'rows[1]',
    );
  });

  it('fill a default only where a row leaves the column out', async () => {
    const table = await newTable({ schema: "id INT, state STRING DEFAULT 'new', n INT DEFAULT 1 + 1 NOT NULL" });
    await table.append([{ id: 1 }, { id: 2, state: null }, { id: 3, state: 'done', n: 0 }]);
    expect(await valuesIn(table)).toEqual([
      [1, 'new', 2],
      [2, null, 2],
      [3, 'done', 0],
    ]);
  });

  it('compute a generated column, keep it in step, and refuse another value', async () => {
    const schema = 'id INT, at TIMESTAMP, day DATE GENERATED ALWAYS AS (CAST(at AS DATE))';
    const table = await newTable({ schema, partitionBy: ['day'], data: [{ id: 1, at: '2027-01-02 10:00:00' }] });
    await table.update({ set: { at: sql`at + INTERVAL 1 DAY` } });
    await table.merge([{ id: 2, at: '2027-02-01 00:00:00' }], { on: ['id'] });
    expect(await valuesIn(table, { columns: ['id', 'day'] })).toEqual([
      [1, new Date('2027-01-03')],
      [2, new Date('2027-02-01')],
    ]);
    const wrong = [{ id: 3, at: '2027-01-02 10:00:00', day: '2027-05-05' }];
    await expectRefusal(table, () => table.append(wrong), 'ConstraintViolation', 'rows[0]', '"day"');
  });

  it('hand out identities that go on across writes', async () => {
    const table = await newTable({
      schema: 'id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY -5), n INT',
    });
    await table.append([{ n: 1 }, { n: 2 }]);
    await (await reopen(table)).merge([{ n: 3 }], { on: ['n'] });
    expect(await valuesIn(table)).toEqual([
      [0, 3],
      [5, 2],
      [10, 1],
    ]);
    await expectRefusal(table, () => table.append([{ id: 1, n: 4 }]), 'ConstraintViolation', 'IDENTITY');
    await expectRefusal(table, () => table.update({ set: { id: 1 } }), 'ConstraintViolation', 'identity');
  });

  /** Commits what Lakelet itself would refuse to. */
  async function editedBy(edit) {
    const table = await newTable({ schema: 'id INT' });
    const commit = new URL(`${table.location}/_delta_log/${'0'.repeat(20)}.json`);
    writeFileSync(commit, edit(readFileSync(commit, 'utf8')));
    return reopen(table);
  }

  it('enforce an invariant', async () => {
    const metadata = { 'delta.invariants': JSON.stringify({ expression: { expression: 'id > 3' } }) };
    const table = await editedBy((text) =>
      text.replace('\\"metadata\\":{}', JSON.stringify(`"metadata":${JSON.stringify(metadata)}`).slice(1, -1)),
    );
    await table.append([{ id: 4 }]);
    await expectRefusal(table, () => table.append([{ id: 3 }]), 'ConstraintViolation', 'invariant of "id"');
  });

  it('refuse a write where a stored expression cannot be evaluated, naming it', async () => {
    const table = await editedBy((text) =>
      text.replace('"configuration":{}', '"configuration":{"delta.constraints.odd":"my_udf(id)"}'),
    );
    await expectRefusal(table, () => table.append([{ id: 1 }]), 'Unsupported', '"odd"', 'my_udf(id)');
  });

  it('make a table with an unknown writer feature read-only', async () => {
    const table = await editedBy((text) =>
      text.replace('"minWriterVersion":2', '"minWriterVersion":7,"writerFeatures":["hovering"]'),
    );
    expect(await table.count()).toBe(0);
    await expectRefusal(table, () => table.append([{ id: 1 }]), 'Unsupported', '"hovering"', 'read-only');
  });
});
