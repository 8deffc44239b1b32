import { tableFromIPC, tableToIPC } from 'apache-arrow';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import type { Batch } from '../../src/columns/column.ts';
import { conform } from '../../src/columns/conform.ts';
import { batchesFromArrow } from '../../src/columns/from-arrow.ts';
import { batchFromRows } from '../../src/columns/from-rows.ts';
import { scalarsOf } from '../../src/columns/scalars.ts';
import { toArrowTable } from '../../src/columns/to-arrow.ts';
import { rowsOf } from '../../src/columns/to-rows.ts';
import { type DataType, itemType, type Scalar } from '../../src/model/types.ts';
import { anyBatch, SEEDED } from '../support/arbitraries.ts';

const RUNS = { ...SEEDED, numRuns: 400 };

const throughIpc = (batch: Batch) => batchesFromArrow(tableFromIPC(tableToIPC(toArrowTable(batch.fields, [batch]))))[0];

function withSortedMaps(type: DataType, scalar: Scalar): Scalar {
  if (!Array.isArray(scalar) || type.kind === 'variant') return scalar;
  if (type.kind === 'struct') return type.fields.map((child, i) => withSortedMaps(child.type, scalar[i]));
  const items = scalar.map((item) => withSortedMaps(itemType(type as never), item)) as Scalar[][];
  return type.kind === 'map' ? items.sort(([a], [b]) => (String(a) < String(b) ? -1 : 1)) : items;
}

it('keeps fields and values through Arrow IPC', () => {
  fc.assert(
    fc.property(anyBatch, ({ batch, scalars }) => {
      const back = throughIpc(batch);
      expect(back.fields).toEqual(batch.fields);
      expect(back.columns.map(scalarsOf)).toEqual(scalars);
    }),
    RUNS,
  );
});

it('reads any slice of a slice of an Arrow table', () => {
  fc.assert(
    fc.property(anyBatch, fc.nat(9), fc.nat(3), fc.nat(20), ({ batch, scalars }, first, second, end) => {
      fc.pre(first + second < Math.min(end, batch.length));
      const [sliced] = batchesFromArrow(toArrowTable(batch.fields, [batch]).slice(first, end).slice(second));
      expect(sliced.columns.map(scalarsOf)).toEqual(scalars.map((column) => column.slice(first + second, end)));
    }),
    SEEDED,
  );
});

it('loses nothing when exact rows are written back', () => {
  fc.assert(
    fc.property(anyBatch, ({ batch, scalars }) => {
      const rows = rowsOf([batch], batch.fields, { exact: true });
      const back = conform(batchFromRows(rows, batch.fields, 0), batch.fields, 0);
      expect(back.columns.map(scalarsOf)).toEqual(scalars);
    }),
    RUNS,
  );
});

it('loses nothing but the order of map entries from rows to Arrow IPC and back', () => {
  fc.assert(
    fc.property(anyBatch, ({ batch, scalars }) => {
      const { fields } = batch;
      const rows = rowsOf([batch], fields);
      const back = conform(throughIpc(conform(batchFromRows(rows, fields, 0), fields, 0)), fields, 0);
      const sorted = (columns: Scalar[][]) =>
        columns.map((column, i) => column.map((scalar) => withSortedMaps(fields[i].type, scalar)));
      expect(sorted(back.columns.map(scalarsOf))).toEqual(sorted(scalars));
      expect(rowsOf([back], fields)).toEqual(rows);
    }),
    RUNS,
  );
});
