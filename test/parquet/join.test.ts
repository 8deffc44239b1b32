import { parquetMetadata, parquetReadObjects, readColumnIndex, readOffsetIndex } from 'hyparquet';
import { expect, test } from 'vitest';
import { parquetOf, range } from './support.ts';

const SCHEMA = 'id INT, tags ARRAY<STRING>, nothing DOUBLE';
const GROUPS = [range(0, 50_000), range(50_000, 50_003), range(50_003, 50_100)];
const rowOf = (id) => [id, [`tag ${id % 3}`], null];
const joined = parquetOf(
  SCHEMA,
  GROUPS.map((ids) => ids.map(rowOf)),
);

test('another reader finds every row of a joined file', async () => {
  const rows = await parquetReadObjects({ file: joined.buffer });
  expect(JSON.stringify(rows.map(Object.values))).toBe(JSON.stringify(GROUPS.flat().map(rowOf)));
  const { num_rows, row_groups } = parquetMetadata(joined.buffer);
  expect([num_rows, ...row_groups.map((group) => group.num_rows)]).toEqual([50_100n, 50_000n, 3n, 97n]);
});

test('the page indexes of a joined file lead to the same pages as they did before', () => {
  const indexed = (file, group) => {
    const { schema, row_groups } = parquetMetadata(file.buffer);
    const at = (offset, length) => ({ view: new DataView(file.buffer, Number(offset), length), offset: 0 });
    return row_groups[group].columns.map((chunk) => {
      const { page_locations } = readOffsetIndex(at(chunk.offset_index_offset, chunk.offset_index_length));
      const leaf = schema.find(({ name }) => name === chunk.meta_data.path_in_schema.at(-1));
      return {
        bounds: readColumnIndex(at(chunk.column_index_offset, chunk.column_index_length), leaf),
        pages: page_locations.map(({ offset, compressed_page_size: size, first_row_index: firstRow }) => ({
          firstRow,
          bytes: Buffer.from(file.buffer, Number(offset), size).toString('base64'),
        })),
      };
    });
  };
  expect(indexed(joined, 0)[0].pages.length).toBeGreaterThan(1);
  for (const [group, ids] of GROUPS.entries()) {
    expect(indexed(joined, group)).toEqual(indexed(parquetOf(SCHEMA, [ids.map(rowOf)]), 0));
  }
});
