import { expect, onTestFinished, test } from 'vitest';
import { openLakePage } from '../support/browser.ts';
import { tempFolder, testLake } from '../support/lake.ts';
import { python, run } from '../support/tools.ts';

test('in Chromium a response imports into OPFS, and each export imports back', async () => {
  const csv = 'Zip;Amount;Day\r\n01234;1.234,5;31.01.2024\r\n90210;-7,25;\r\n';
  const { page, close } = await openLakePage({ mounts: { '/data/': { 'sales.csv': csv } } });
  onTestFinished(close);
  const tables = await page.evaluate(async () => {
    const lake = new window.lakelet.Lake();
    const result = await (await lake.create('opfs://sales', { data: await fetch('/data/sales.csv') })).read();
    const rows = [result.rows()];
    for (const format of ['csv', 'jsonl', 'parquet', 'arrow']) {
      const copy = await lake.create(`opfs://${format}`, { data: await result.export(format) });
      rows.push((await copy.read()).rows());
    }
    return rows;
  });
  const expected = [
    { Zip: '01234', Amount: 1234.5, Day: new Date('2024-01-31') },
    { Zip: '90210', Amount: -7.25, Day: null },
  ];
  expect(tables).toEqual(Array(5).fill(expected));
});

const WRITE_HIVE = `
import sys, pyarrow as pa, pyarrow.dataset as ds
rows = pa.table({'id': [1, 2, 3], 'at': [{'x': 1.5}, None, {'x': 2.5}], 'city': ['a b', '50%/é', None]})
ds.write_dataset(rows, sys.argv[1], format='parquet', partitioning=['city'], partitioning_flavor='hive')`;

const READ_DELTA = `
import sys, json, deltalake
table = deltalake.DeltaTable(sys.argv[1])
print(json.dumps(table.to_pyarrow_table(filters=[('id', '>', 1)]).sort_by('id').to_pylist()))`;

test('delta-rs reads a folder that pyarrow wrote and Lakelet converted', async () => {
  const folder = tempFolder();
  await run(await python(), ['-c', WRITE_HIVE, folder]);
  await testLake().convert(folder);
  expect(JSON.parse(await run(await python(), ['-c', READ_DELTA, folder]))).toEqual([
    { id: 2, at: null, city: '50%/é' },
    { id: 3, at: { x: 2.5 }, city: null },
  ]);
});
