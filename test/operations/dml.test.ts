import { makeVector, Table, tableToIPC } from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import { sql } from '../../src/model/sql.ts';
import { actionsIn, changesIn, expectRefusal, newTable, valuesIn } from '../support/tables.ts';

const FEED = { 'delta.enableChangeDataFeed': true };
const VECTORS = { 'delta.enableDeletionVectors': true };
const rowsFrom = (first, count) => Array.from({ length: count }, (_, i) => ({ id: first + i, name: `n${first + i}` }));

/** Ids 0 to 9 in one file, and 10 to 19 in another. */
async function twoFiles(properties = {}) {
  const table = await newTable({ schema: 'id BIGINT, name STRING', data: rowsFrom(0, 10), properties });
  await table.append(rowsFrom(10, 10));
  return table;
}

describe('delete', () => {
  it('rewrites only the file that holds a match', async () => {
    const table = await twoFiles();
    const { metrics } = await table.delete({ where: "name = 'n12'" });
    expect(metrics).toMatchObject({ numDeletedRows: 1, numCopiedRows: 9, numRemovedFiles: 1, numAddedFiles: 1 });
    expect(await table.count()).toBe(19);
    expect(await table.count({ where: 'id = 12' })).toBe(0);
  });

  it('keeps a row whose condition is null', async () => {
    const table = await newTable({
      schema: 'id INT, x INT',
      data: [
        { id: 1, x: 5 },
        { id: 2, x: null },
        { id: 3, x: 6 },
      ],
    });
    await table.delete({ where: 'x != 5' });
    expect(await valuesIn(table)).toEqual([
      [1, 5],
      [2, null],
    ]);
  });

  it('drops a file that matches as a whole without writing anything', async () => {
    const table = await twoFiles(FEED);
    const { version } = await table.delete({ where: 'id >= 10' });
    expect(actionsIn(table, version)).toMatchObject({ add: [], cdc: [], remove: [{ dataChange: true }] });
    expect(await changesIn(table, version)).toHaveLength(10);
  });

  it('commits nothing when nothing matches', async () => {
    const table = await twoFiles();
    expect(await table.delete({ where: 'id = 99' })).toMatchObject({ version: 1, committed: false });
  });

  it('writes a deletion vector for a small change, adds to it, and rewrites for a large one', async () => {
    const table = await twoFiles(VECTORS);
    await table.delete({ where: 'id = 1' });
    const second = await table.delete({ where: 'id = 3' });
    const { add, remove } = actionsIn(table, second.version);
    expect([add[0].path, add[0].deletionVector.cardinality]).toEqual([remove[0].path, 2]);
    expect(JSON.parse(add[0].stats)).toMatchObject({ numRecords: 10, tightBounds: false });
    const third = await table.delete({ where: 'id < 8' });
    expect(actionsIn(table, third.version).add[0].deletionVector).toBeUndefined();
    expect(await valuesIn(table, { columns: ['id'], where: 'id < 10' })).toEqual([[8], [9]]);
  });

  it('refuses a `where` that is undefined or misspelt, which would reach every row', async () => {
    const table = await twoFiles();
    await expectRefusal(table, () => table.delete({ where: undefined }), 'InvalidInput', '`where` is undefined');
    await expectRefusal(table, () => table.delete({ were: 'id = 1' }), 'InvalidInput', 'Did you mean "where"');
    await expectRefusal(table, () => table.delete('id = 1'), 'InvalidInput', 'options as an object');
  });

  it('is refused on an append-only table, as are update and overwrite', async () => {
    const table = await twoFiles({ 'delta.appendOnly': true });
    for (const write of [
      () => table.delete({ where: 'id = 1' }),
      () => table.update({ set: { name: 'x' } }),
      () => table.overwrite([]),
    ]) {
      await expectRefusal(table, write, 'ConstraintViolation', 'append-only');
    }
  });
});

describe('update', () => {
  it('takes a plain value as a literal and only the tag as SQL, each seeing the old row', async () => {
    const table = await newTable({ schema: 'id INT, a STRING, b STRING, c STRING', data: [{ id: 1, a: 'x', b: 'y' }] });
    await table.update({ set: { a: sql`upper(b)`, b: sql`a || ${'!'}`, c: 'upper(b)' } });
    expect(await valuesIn(table)).toEqual([[1, 'Y', 'x!', 'upper(b)']]);
  });

  it('leaves the rows of a rewritten file in their order', async () => {
    const table = await newTable({ data: rowsFrom(0, 4) });
    await table.update({ set: { name: 'new' }, where: 'id = 1' });
    expect((await table.read()).rows().map(({ name }) => name)).toEqual(['n0', 'new', 'n2', 'n3']);
  });

  it('keeps every bit of every other value', async () => {
    const schema = 'id INT, at TIMESTAMP, price DECIMAL(38,10), x DOUBLE, f FLOAT, big BIGINT, s STRUCT<v: VARIANT>';
    const row = {
      at: '2027-01-02T03:04:05.123456Z',
      price: '1234567890123456789012345678.0123456789',
      big: 2n ** 63n - 1n,
    };
    const data = [Number.NaN, -0, 0.1].map((x, id) => ({ id, ...row, x, f: x, s: { v: { n: [id, 'x'] } } }));
    const table = await newTable({ schema, data });
    const others = async () => tableToIPC((await table.read({ columns: ['at', 'price', 'x', 'f', 'big', 's'] })).arrow);
    const before = await others();
    await table.update({ set: { id: 7 }, where: 'id = 1' });
    expect(await others()).toEqual(before);
  });

  it('sets a field of a struct, a map and a partition column', async () => {
    const schema = 'id INT, day DATE, s STRUCT<a: INT, b: INT>, m MAP<STRING, INT>';
    const table = await newTable({
      schema,
      partitionBy: ['day'],
      data: [{ id: 1, day: '2027-01-01', s: { a: 1, b: 2 } }],
    });
    await table.update({ set: { 's.b': sql`s.a + 10`, m: { k: 3 }, day: '2027-01-03' } });
    expect(await valuesIn(table)).toEqual([[1, new Date('2027-01-03'), { a: 1, b: 11 }, { k: 3 }]]);
    expect((await table.files())[0].path).toMatch(/^day=2027-01-03\//);
  });

  it('pairs the fields of a struct by name, at any depth, before it generates from them', async () => {
    const pair = 'STRUCT<a: INT, b: INT>';
    const schema = `s ${pair}, list ARRAY<${pair}>, a INT GENERATED ALWAYS AS (s.a)`;
    const table = await newTable({ schema, data: [{}] });
    await table.update({ set: { s: sql`named_struct('b', 2, 'A', 1)`, list: sql`${[{ b: 4 }]}` } });
    expect(await valuesIn(table)).toEqual([[{ a: 1, b: 2 }, [{ a: null, b: 4 }], 1]]);
    await expectRefusal(table, () => table.update({ set: { s: sql`${{ a: 1, c: 2 }}` } }), 'SchemaMismatch', '"c"');
  });

  it.each([[FEED], [{ ...FEED, ...VECTORS }]])(
    'records both images in the change feed, with %o',
    async (properties) => {
      const table = await twoFiles(properties);
      const { version } = await table.update({ set: { name: 'x' }, where: 'id = 4' });
      expect(await changesIn(table, version)).toEqual(['update_postimage 4 x', 'update_preimage 4 n4']);
    },
  );

  it('names the column and the row that a new value does not fit', async () => {
    const table = await newTable({ schema: 'id INT NOT NULL, n TINYINT', data: [{ id: 1, n: 100 }] });
    await expectRefusal(table, () => table.update({ set: { n: 'many' } }), 'SchemaMismatch', 'Setting "n"');
    await expectRefusal(table, () => table.update({ set: { n: sql`id * 500` } }), 'InvalidInput', '500');
    await expectRefusal(table, () => table.update({ set: { id: null } }), 'ConstraintViolation', 'id = 1');
    await expectRefusal(table, () => table.update({ set: { nn: 1 } }), 'InvalidInput', 'Did you mean "n"');
  });
});

describe('overwrite', () => {
  it('replaces only what `where` matches, and records that in the change feed', async () => {
    const table = await twoFiles(FEED);
    const { version } = await table.overwrite([{ id: 9, name: 'nine' }], { where: 'id BETWEEN 9 AND 10' });
    expect(await changesIn(table, version)).toEqual(['delete 10 n10', 'delete 9 n9', 'insert 9 nine']);
    expect(await table.count()).toBe(19);
    expect((await table.history())[0].operationParameters.predicate).toBe('id BETWEEN 9 AND 10');
  });

  it('refuses a row outside `where`', async () => {
    const table = await twoFiles();
    const write = () => table.overwrite([{ id: 1 }, { id: 50 }], { where: 'id < 5' });
    await expectRefusal(table, write, 'ConstraintViolation', 'rows[1]', 'id = 50');
  });

  it('holds the rows to `where` in the type that the same write widens a column to', async () => {
    const table = await newTable({ schema: 'id INT', properties: { 'delta.enableTypeWidening': true } });
    const wide = new Table({ id: makeVector(BigInt64Array.of(1n, 2n ** 32n + 1n)) });
    const write = () => table.overwrite(wide, { where: 'id IN (1, 7)', mergeSchema: true });
    await expectRefusal(table, write, 'ConstraintViolation', 'id = 4294967297');
  });

  it('says what to do when the new columns lack one that the table is laid out by', async () => {
    for (const layout of ['partitionBy', 'clusterBy']) {
      const table = await newTable({ data: rowsFrom(0, 1), [layout]: ['name'] });
      const write = () => table.overwrite([{ a: 1, b: 2 }], { overwriteSchema: true });
      await expectRefusal(table, write, 'InvalidInput', '"name"', layout);
    }
  });

  it('takes its rows from a stream over the table itself', async () => {
    const table = await twoFiles();
    await table.overwrite(table.stream({ where: 'id % 10 = 0' }));
    expect(await valuesIn(table)).toEqual([
      [0, 'n0'],
      [10, 'n10'],
    ]);
  });

  it('changes the columns only with overwriteSchema, and old versions keep theirs', async () => {
    const table = await twoFiles({ 'delta.columnMapping.mode': 'name' });
    await expectRefusal(table, () => table.overwrite([{ id: 'a', n: 1 }]), 'SchemaMismatch');
    await table.overwrite([{ id: 'a', n: 1 }], { overwriteSchema: true, partitionBy: ['n'] });
    expect(await valuesIn(table)).toEqual([['a', 1]]);
    expect(await (await table.snapshot({ version: 1 })).count({ where: "name LIKE 'n1%'" })).toBe(11);
  });
});

describe('merge', () => {
  it.each([[FEED], [{ ...FEED, ...VECTORS }]])(
    'upserts, touching only the file with a match, with %o',
    async (properties) => {
      const table = await twoFiles(properties);
      const { version, metrics } = await table.merge(
        [
          { id: 3, name: 'x' },
          { id: 30, name: 'y' },
        ],
        { on: ['id'] },
      );
      expect(metrics).toMatchObject({ numTargetRowsUpdated: 1, numTargetRowsInserted: 1, numSourceRows: 2 });
      expect(actionsIn(table, version).remove).toHaveLength(1);
      expect(await changesIn(table, version)).toEqual(['insert 30 y', 'update_postimage 3 x', 'update_preimage 3 n3']);
      expect(await valuesIn(table, { where: 'id IN (2, 3, 30)' })).toEqual([
        [2, 'n2'],
        [3, 'x'],
        [30, 'y'],
      ]);
    },
  );

  it('applies the first clause of each kind whose condition is true', async () => {
    const table = await newTable({ schema: 'id INT, name STRING', data: rowsFrom(0, 6) });
    const source = [0, 1, 2, 8, 9].map((key) => ({ key, op: key % 2 ? 'D' : 'U' }));
    await table.merge(source, {
      on: 'target.id = source.key',
      whenMatched: [
        { where: "op = 'D'", delete: true },
        { where: 'id > 0', update: { name: sql`target.name || source.op` } },
      ],
      whenNotMatched: { where: "op != 'D'", insert: { id: sql`key`, name: 'new' } },
      whenNotMatchedBySource: [
        { where: 'id = 3', delete: true },
        { where: 'id = 4', update: { name: null } },
      ],
    });
    expect(await valuesIn(table)).toEqual([
      [0, 'n0'],
      [2, 'n2U'],
      [4, null],
      [5, 'n5'],
      [8, 'new'],
    ]);
  });

  it('refuses two source rows for one row of the table, naming the key', async () => {
    const table = await twoFiles();
    const write = () => table.merge([{ id: 1 }, { id: 7 }, { id: 7 }], { on: ['id'] });
    await expectRefusal(table, write, 'InvalidInput', 'rows[1] and rows[2]', 'id = 7', 'latestBy');
  });

  it('keeps only the latest source row of each key', async () => {
    const table = await newTable({ schema: 'id INT, name STRING', data: rowsFrom(1, 2) });
    const events = [
      [1, 'c', 3],
      [1, 'b', 2],
      [2, null, 9],
      [2, 'x', 1],
      [5, 'p', 1],
      [5, 'q', 1],
    ];
    await table.merge(
      events.map(([id, name, seq]) => ({ id, name, seq, gone: name === null })),
      {
        on: ['id'],
        latestBy: 'seq',
        whenMatched: [{ where: 'gone', delete: true }, { update: 'all' }],
        whenNotMatched: { where: 'NOT gone', insert: 'all' },
      },
    );
    expect(await valuesIn(table)).toEqual([
      [1, 'c'],
      [5, 'q'],
    ]);
  });

  it('leaves a column alone where a source row leaves it out, and clears it where the row gives null', async () => {
    const table = await newTable({ schema: 'id INT, a INT, b INT', data: [1, 2].map((id) => ({ id, a: 10, b: 20 })) });
    await table.merge(
      [
        { id: 1, a: 11 },
        { id: 2, b: null },
      ],
      { on: ['id'] },
    );
    expect(await valuesIn(table)).toEqual([
      [1, 11, 20],
      [2, 10, null],
    ]);
  });

  it('matches null keys only with <=>, and joins without any key', async () => {
    const data = [
      { id: null, n: 0 },
      { id: 5, n: 0 },
    ];
    const table = await newTable({ schema: 'id INT, n INT', data });
    const bump = { whenMatched: { update: { n: sql`target.n + 1` } } };
    expect((await table.merge([{ id: null }], { on: ['id'], ...bump })).committed).toBe(false);
    await table.merge([{ id: null }, { id: 9 }], { on: 'target.id <=> source.id', ...bump });
    await table.merge([{ low: 4 }, { low: 6 }], { on: 'id > low', whenMatched: { update: { n: sql`low` } } });
    expect(await valuesIn(table)).toEqual([
      [null, 1],
      [5, 4],
    ]);
  });

  it.each([[{}], [VECTORS]])('tells rows apart across the row groups of a file, with %o', async (properties) => {
    const data = Array.from({ length: 140_000 }, (_, id) => ({ id, n: 0 }));
    const table = await newTable({ schema: 'id INT, n INT', data, properties });
    const ids = [5, 131_071, 131_072, 131_077];
    await table.merge(
      ids.map((id) => ({ id, n: id })),
      { on: ['id'] },
    );
    expect(await valuesIn(table, { where: 'n != 0' })).toEqual(ids.map((id) => [id, id]));
    expect(await table.count()).toBe(140_000);
  });

  it('refuses a source column that goes nowhere, unless the schema is merged', async () => {
    const table = await twoFiles();
    await expectRefusal(
      table,
      () => table.merge([{ id: 1, nme: 'x' }], { on: ['id'] }),
      'SchemaMismatch',
      'Did you mean "name"',
    );
    await table.merge([{ id: 1, extra: 2 }], { on: ['id'], mergeSchema: true });
    expect(await valuesIn(table, { where: 'id < 2' })).toEqual([
      [0, 'n0', null],
      [1, 'n1', 2],
    ]);
  });

  it('adds with mergeSchema only the columns that a clause writes', async () => {
    const table = await twoFiles();
    const whenMatched = { where: "op = 'U'", update: { extra: sql`source.extra` } };
    await table.merge([{ id: 1, op: 'U', extra: 2 }], { on: 'id', mergeSchema: true, whenMatched });
    expect(await valuesIn(table, { where: 'extra = 2' })).toEqual([[1, 'n1', 2]]);
  });

  it('converts a column that a clause copies as an append would', async () => {
    const table = await newTable({ schema: 'id INT, n INT, m MAP<STRING, INT>, v VARIANT', data: [{ id: 1 }] });
    const update = { n: sql`source.n`, m: sql`source.m`, v: sql`source.v` };
    const merge = (row) =>
      table.merge([{ id: 1, m: { k: 1 }, v: [1, 'x'], ...row }], { on: 'id', whenMatched: { update } });
    await expectRefusal(table, () => merge({ n: 1.5 }), 'SchemaMismatch', 'rows[0], column "n"');
    await merge({ n: 2 });
    expect(await valuesIn(table)).toEqual([[1, 2, { k: 1 }, [1, 'x']]]);
  });

  it('reads the fields of a source struct that is null in every row', async () => {
    const table = await twoFiles();
    const whenMatched = [{ where: 'after IS NULL', delete: true }, { update: { name: sql`after.name` } }];
    await table.merge([{ id: 1, after: null }], { on: ['id'], whenMatched });
    expect(await table.count()).toBe(19);
  });

  it('does not form every pair where keys repeat on both sides', async () => {
    const rows = (keys) => Array.from({ length: 100_000 }, (_, i) => ({ key: i % keys }));
    const table = await newTable({ data: rows(1) });
    await expectRefusal(table, () => table.merge(rows(1), { on: ['key'] }), 'InvalidInput', 'rows[0] and rows[1]');
    await table.merge(rows(2), { on: ['key'], whenNotMatched: { insert: 'all' } });
    expect([await table.count({ where: 'key = 0' }), await table.count()]).toEqual([100_000, 150_000]);
  });

  it('can be aborted while it tests every pair', async () => {
    const data = Array.from({ length: 100_000 }, (_, id) => ({ id }));
    const table = await newTable({ data });
    const options = { on: 'target.id + source.id < 0', whenMatched: { delete: true } };
    const merge = table.merge(data, { ...options, signal: AbortSignal.timeout(500) });
    await expect(merge).rejects.toMatchObject({ name: 'TimeoutError' });
  });

  it('asks which side an ambiguous name means', async () => {
    const table = await twoFiles();
    const write = () =>
      table.merge([{ id: 1, name: 'x' }], { on: ['id'], whenMatched: { where: "name = 'x'", delete: true } });
    await expectRefusal(table, write, 'InvalidInput', 'source.name or target.name');
  });

  it('changes nothing for an empty source, except by source', async () => {
    const table = await twoFiles();
    expect((await table.merge([], { on: ['id'] })).committed).toBe(false);
    const events = { on: 'id = key', latestBy: 'seq', whenMatched: { update: { name: sql`source.name` } } };
    expect((await table.merge([], events)).committed).toBe(false);
    await table.merge([], { ...events, whenNotMatchedBySource: { where: 'id > 0', delete: true } });
    expect(await valuesIn(table)).toEqual([[0, 'n0']]);
  });
});
