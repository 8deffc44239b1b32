import { describe, expect, it } from 'vitest';
import { sql } from '../../src/model/sql.ts';
import { testLake } from '../support/lake.ts';
import { actionsIn, expectRefusal, filesOnDisk, newTable, valuesIn } from '../support/tables.ts';
import { hookedAt } from '../support/upkeep.ts';

/** Evenly spread in [0, 1), and independent for each salt. */
function noise(row, salt) {
  let bits = Math.imul(row + salt * 0x3779b1, 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 15), 0xc2b2ae35);
  return ((bits ^ (bits >>> 13)) >>> 0) / 2 ** 32;
}

const rowsOf = (length, x, y) =>
  Array.from({ length }, (_, id) => ({ id, x: x(noise(id, 1), id), y: y(noise(id, 2), id) }));

const sizeOf = async (table) => (await table.files()).reduce((total, { size }) => total + size, 0);

/** The most files that a filter for one of some rows' values of a column has to read. */
async function mostFilesFor(table, rows, column) {
  const counts = [];
  for (const row of rows) {
    const where = column === 'x' ? sql`x <=> ${row.x}` : sql`y <=> ${row.y}`;
    counts.push((await table.files({ where })).length);
  }
  return Math.max(...counts);
}

describe('Z-order', () => {
  it.each([
    ['even numbers', 'x INT, y DOUBLE', (u) => Math.floor(u * 1e6), (u) => u],
    [
      'heavy skew and longs beyond a double',
      'x DOUBLE, y BIGINT',
      (u) => Math.exp(40 * u),
      (u) => 2n ** 62n + BigInt(Math.floor(u * 500)),
    ],
    [
      'strings with one long prefix, and nulls',
      'x STRING, y DATE',
      (u) => `https://example.org/é/${Math.floor(u * 1e4)}`,
      (u) => (u < 0.05 ? null : new Date(Math.floor(u * 9000) * 864e5)),
    ],
    ['a grid in row order', 'x SMALLINT, y DECIMAL(30,2)', (_, id) => id % 128, (_, id) => (id >> 7) - 60],
    ['columns that rise together', 'x INT, y INT', (_, id) => id, (u, id) => id + Math.floor(u * 100)],
  ])('lets a point filter on either column skip seven tenths of 64 files, with %s', async (_, columns, x, y) => {
    const data = rowsOf(16_384, x, y);
    const table = await newTable({ schema: `id INT, ${columns}`, data });
    const options = { zOrderBy: ['x', 'y'], targetFileSize: Math.ceil((await sizeOf(table)) / 64) };
    const rows = await valuesIn(table);
    expect((await table.optimize(options)).metrics.numAddedFiles).toBe(64);
    const probes = data.filter(({ id }) => id % 331 === 0);
    expect(await mostFilesFor(table, probes, 'x')).toBeLessThanOrEqual(0.3 * 64);
    expect(await mostFilesFor(table, probes, 'y')).toBeLessThanOrEqual(0.3 * 64);
    expect(await valuesIn(table)).toEqual(rows);
    expect((await table.optimize(options)).committed).toBe(false);
  });

  it('deals rows that outgrow memory out to scratch files, and deletes those again', async () => {
    const written = [];
    const lake = testLake({ wrap: hookedAt('put', (path) => written.push(path)) });
    const filler = 'lorem ipsum '.repeat(1400);
    const data = rowsOf(
      4096,
      (u) => u,
      (u) => u,
    ).map((row) => ({ ...row, p: 'a', filler }));
    const table = await newTable(
      { schema: 'id INT, x DOUBLE, y DOUBLE, p STRING, filler STRING', partitionBy: ['p'], data },
      lake,
    );
    const columns = ['id', 'x', 'y', 'p'];
    const rows = await valuesIn(table, { columns });
    await table.optimize({ zOrderBy: ['x', 'y'], targetFileSize: Math.ceil((await sizeOf(table)) / 4) });
    expect(written.filter((path) => path.startsWith('scratch-'))).not.toEqual([]);
    expect(filesOnDisk(table).filter((path) => path.includes('scratch-'))).toEqual([]);
    expect(await table.files()).toHaveLength(4);
    expect(await mostFilesFor(table, data.slice(0, 20), 'x')).toBe(2);
    expect(await valuesIn(table, { columns })).toEqual(rows);
    expect(await table.count({ where: sql`filler = ${filler}` })).toBe(4096);
  });

  it('parts rows with equal keys, and orders by a field of a struct', async () => {
    const data = Array.from({ length: 4000 }, (_, id) => ({ id, s: { k: Number.NaN } }));
    const table = await newTable({ schema: 'id INT, s STRUCT<k: DOUBLE>', data });
    await expectRefusal(table, () => table.optimize({ zOrderBy: ['id'], targetFileSize: 1 }), 'LimitExceeded', 'bytes');
    await table.optimize({ zOrderBy: ['S.K'], targetFileSize: Math.ceil((await sizeOf(table)) / 4) });
    expect((await table.files()).map(({ numRows }) => numRows)).toEqual([1000, 1000, 1000, 1000]);
    expect(actionsIn(table, 1).commitInfo[0].operationParameters.zOrderBy).toBe('["s.k"]');
  });

  it('orders a partition again only for new rows or other columns', async () => {
    const data = ['a', 'b'].map((p, id) => ({ id, x: id, p }));
    const table = await newTable({ schema: 'id INT, x INT, p STRING', partitionBy: ['p'], data });
    const rewritten = async (zOrderBy) => (await table.optimize({ zOrderBy })).metrics.numRemovedFiles;
    expect(await rewritten(['x'])).toBe(2);
    await table.append([{ id: 2, x: 2, p: 'a' }]);
    expect(await rewritten(['x'])).toBe(2);
    expect(await rewritten(['x'])).toBeUndefined();
    expect(await rewritten(['id'])).toBe(2);
  });

  it('orders a clustered table by its own columns, and leaves a large run alone when rows are added', async () => {
    const data = rowsOf(
      8192,
      (u) => u,
      (u) => u,
    );
    const table = await newTable({ schema: 'id INT, x DOUBLE, y DOUBLE', clusterBy: ['x', 'y'], data });
    await expectRefusal(table, () => table.optimize({ zOrderBy: ['id'] }), 'InvalidInput', 'clustered by');
    const targetFileSize = Math.ceil((await sizeOf(table)) / 64);
    await table.optimize({ targetFileSize });
    expect(await mostFilesFor(table, data.slice(0, 20), 'y')).toBeLessThanOrEqual(0.3 * 64);
    expect(new Set(actionsIn(table, 1).add.map((add) => add.clusteringProvider))).toEqual(new Set(['liquid']));
    await table.append(data.slice(0, 10));
    expect((await table.optimize({ targetFileSize })).metrics.numRemovedFiles).toBe(1);
    expect((await table.optimize({ targetFileSize })).committed).toBe(false);
  });
});
