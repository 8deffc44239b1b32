import * as arrow from 'apache-arrow';
import fc from 'fast-check';
import { readParquet, Table, writeParquet } from 'parquet-wasm/node';
import { expect, it, vi } from 'vitest';
import { type Batch, fixedColumn } from '../../src/columns/column.ts';
import { concatBatches } from '../../src/columns/concat.ts';
import { batchesFromArrow } from '../../src/columns/from-arrow.ts';
import { batchFromRows } from '../../src/columns/from-rows.ts';
import { constantColumn, scalarsOf } from '../../src/columns/scalars.ts';
import { toArrowSchema, toArrowTable } from '../../src/columns/to-arrow.ts';
import * as t from '../../src/model/types.ts';
import { anyBatch, SEEDED } from '../support/arbitraries.ts';

const throughIpc = (table: arrow.Table) => arrow.tableFromIPC(arrow.tableToIPC(table));

const NESTED = [
  t.field('list', t.arrayOf(t.STRING, false)),
  t.field('map', t.mapOf(t.STRING, t.LONG)),
  t.field('json', t.VARIANT),
];

it.each([
  [t.STRING, 'Utf8'],
  [t.BINARY, 'Binary'],
  [t.VOID, 'Null'],
  [t.DATE, 'Date32<DAY>'],
  [t.TIMESTAMP, 'Timestamp<MICROSECOND, UTC>'],
  [t.TIMESTAMP_NTZ, 'Timestamp<MICROSECOND>'],
  [t.decimal(9, 2), 'Decimal[9e+2]'],
])('gives %j the Arrow type %s', (type, name) => {
  expect(String(toArrowSchema([t.field('a', type)]).fields[0].type)).toBe(name);
});

it('names nested parts as Parquet does, and tags a variant', () => {
  const [list, map, json] = toArrowSchema(NESTED).fields;
  expect(list.type.children).toMatchObject([{ name: 'element', nullable: false }]);
  expect(map.type.children).toMatchObject([
    { name: 'key_value', type: { children: [{ name: 'key', nullable: false }, { name: 'value' }] } },
  ]);
  expect(json.type.children).toMatchObject([{ name: 'metadata' }, { name: 'value' }]);
  expect(json.metadata.get('ARROW:extension:name')).toBe('arrow.parquet.variant');
});

it('gives values that Arrow reads, without new Function', () => {
  const fields = [t.field('ok', t.BOOLEAN), t.field('price', t.decimal(9, 2)), ...NESTED.slice(0, 2)];
  const batch = batchFromRows([{}, { ok: true, price: -4.56, list: ['x'], map: { k: 1 } }], fields, 0);
  const construct = vi.fn(Reflect.construct);
  vi.stubGlobal('Function', new Proxy(Function, { construct }));
  const table = throughIpc(toArrowTable(fields, [batch]));
  vi.unstubAllGlobals();
  expect(construct).not.toHaveBeenCalled();
  expect(table.get(0)?.toJSON()).toEqual({ ok: null, price: null, list: null, map: null });
  const { ok, price, list, map } = table.get(1)?.toJSON() ?? {};
  expect([ok, String(price), [...list], map.toJSON()]).toEqual([true, '-456', ['x'], { k: 1n }]);
});

it('shares the buffers of flat columns, and looks dictionaries up', () => {
  const fields = [t.field('n', t.DOUBLE), t.field('s', t.STRING)];
  const values = Float64Array.of(1, 2);
  const columns = [fixedColumn(t.DOUBLE, values), constantColumn(t.STRING, 'x', 2)];
  const table = toArrowTable(fields, [{ fields, columns, length: 2 }]);
  expect(table.data[0].children[0].values.buffer).toBe(values.buffer);
  expect(table.data[0].children[1].typeId).toBe(arrow.Type.Utf8);
  expect([...(table.getChild('s') ?? [])]).toEqual(['x', 'x']);
});

it('keeps the schema of no batches, and the rows of no columns', () => {
  const empty = throughIpc(toArrowTable(NESTED, []));
  expect([empty.numRows, empty.data[0].byteLength < 64]).toEqual([0, true]);
  expect(batchesFromArrow(empty)[0].fields).toEqual(NESTED);
  const rowsOnly: Batch = { fields: [], columns: [], length: 5 };
  expect(throughIpc(toArrowTable([], [rowsOnly, rowsOnly])).numRows).toBe(10);
});

it('stores physical names and ids at every depth, without void fields or tags', () => {
  const inner = [t.field('gone', t.VOID), { ...t.field('json', t.VARIANT), physicalName: 'col-2', id: 2 }];
  const fields = [
    t.field('none', t.VOID),
    { ...t.field('a', t.arrayOf(t.structOf(inner))), physicalName: 'col-1', id: 1 },
  ];
  const batch = batchFromRows([{ none: null, a: [{ json: true }] }], fields, 0);
  const stored = throughIpc(toArrowTable(fields, [batch], { stored: true }));
  expect(stored.schema.fields).toMatchObject([{ name: 'col-1', metadata: new Map([['PARQUET:field_id', '1']]) }]);
  const [json, ...others] = stored.schema.fields[0].type.children[0].type.children;
  expect([json.name, json.metadata, others]).toEqual(['col-2', new Map([['PARQUET:field_id', '2']]), []]);
  expect(stored.get(0)?.['col-1'].get(0)['col-2'].value).toEqual(Uint8Array.of(4));
  expect(toArrowTable(fields, [batch]).schema.fields[1]).toMatchObject({ name: 'a', metadata: new Map() });
});

it('is written by parquet-wasm without loss, NOT NULL fields of null structs included', () => {
  fc.assert(
    fc.property(anyBatch, ({ batch, scalars }) => {
      const ipc = arrow.tableToIPC(toArrowTable(batch.fields, [batch], { stored: true }));
      const back = arrow.tableFromIPC(readParquet(writeParquet(Table.fromIPCStream(ipc))).intoIPCStream());
      expect(concatBatches(batch.fields, batchesFromArrow(back)).columns.map(scalarsOf)).toEqual(scalars);
    }),
    SEEDED,
  );
});
