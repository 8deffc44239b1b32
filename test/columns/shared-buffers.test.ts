import { tableFromIPC, tableToIPC } from 'apache-arrow';
import { expect, it } from 'vitest';
import { sql } from '../../src/model/sql.ts';
import { newTable, valuesIn } from '../support/tables.ts';

it('writes two columns that share their values as two', async () => {
  const data = [1, 2].map((id) => ({ id, n: 0, w: 10 * id }));
  const table = await newTable({ schema: 'id INT, n INT, w BIGINT', data });
  await table.update({ set: { n: sql`id` } });
  expect((await valuesIn(table)).flat()).toEqual([1, 1, 10, 2, 2, 20]);
});

it('gives Arrow that survives IPC where a struct and its field share their nulls', async () => {
  const data = Array.from({ length: 64 }, (_, w) => ({ s: w % 3 ? { a: w } : null, w }));
  const table = await newTable({ schema: 's STRUCT<a: INT NOT NULL>, w INT', data });
  const copy = tableFromIPC(tableToIPC((await table.read()).arrow));
  expect([...copy.getChild('w')]).toEqual(data.map(({ w }) => w));
});
