import { readFileSync } from 'node:fs';
import { parquetMetadata } from 'hyparquet';
import { expect, it } from 'vitest';
import { filesOnDisk, newTable, valuesIn } from '../support/tables.ts';

it.each([
  ['no NaN', { d: 1, s: { f: 1 } }, ['id', 'd', 's.f']],
  ['NaN in a column', { d: Number.NaN, s: { f: 1 } }, ['id', 's.f']],
  ['NaN in a struct', { d: 1, s: { f: Number.NaN } }, ['id', 'd']],
])("bounds only the leaves whose greatest value Parquet's statistics can name, with %s", async (_, row, bounded) => {
  const data = [
    { id: 1, d: 2, s: { f: 2 } },
    { id: 2, ...row },
  ];
  const table = await newTable({ schema: 'id INT, d DOUBLE, s STRUCT<f: FLOAT>', data });
  const file = readFileSync(filesOnDisk(table).find((path) => path.endsWith('.parquet')));
  const chunks = parquetMetadata(new Uint8Array(file).buffer).row_groups[0].columns;
  const withBounds = chunks.filter((chunk) => chunk.meta_data.statistics?.max_value || chunk.column_index_offset);
  expect(withBounds.map((chunk) => chunk.meta_data.path_in_schema.join('.'))).toEqual(bounded);
  expect(await valuesIn(table)).toEqual(data.map(Object.values));
});
