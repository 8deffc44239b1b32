import { type DataType, type Field, fieldsOf, itemType } from '../model/types.ts';
import { allBits, bitAt, clearBit, rowRange } from './bitmap.ts';
import {
  allocateFixed,
  type Batch,
  type BytesColumn,
  type Column,
  type FixedColumn,
  type FlatColumn,
  type ListColumn,
  type Rows,
  type StructColumn,
  slotsOf,
  type Validity,
} from './column.ts';
import { checkOffset } from './scalars.ts';
import { flatten, take } from './take.ts';

/** Columns of one type, end to end. A single column is returned as it is. */
export function concat(type: DataType, columns: readonly Column[]): Column {
  if (columns.length === 1) return columns[0];
  const parts = columns.map(flatten);
  const length = parts.reduce((total, part) => total + part.length, 0);
  const common = { type, length, validity: concatValidity(parts, length) };
  switch (type.kind) {
    case 'string':
    case 'binary': {
      const strings = parts as BytesColumn[];
      const offsets = concatOffsets(strings, length);
      const bytes = new Uint8Array(offsets[length]);
      let at = 0;
      for (const part of strings) {
        bytes.set(part.bytes.subarray(0, part.offsets[part.length]), at);
        at += part.offsets[part.length];
      }
      return { layout: 'bytes', ...common, offsets, bytes };
    }
    case 'array':
    case 'map': {
      const lists = parts as ListColumn[];
      const items = lists.map((list) => list.items);
      return { layout: 'list', ...common, offsets: concatOffsets(lists, length), items: concat(itemType(type), items) };
    }
    case 'struct':
    case 'variant': {
      const children = (parts as StructColumn[]).map((struct) => struct.children);
      return { layout: 'struct', ...common, children: concatEach(fieldsOf(type), children) };
    }
    default: {
      const values = allocateFixed(type, length);
      let at = 0;
      for (const part of parts as FixedColumn[]) {
        values.set(part.values as never, at);
        at += part.length * slotsOf(type);
      }
      return { layout: 'fixed', ...common, values };
    }
  }
}

export function concatBatches(fields: readonly Field[], batches: readonly Batch[]): Batch {
  const parts = batches.map((batch) => batch.columns);
  const length = batches.reduce((total, batch) => total + batch.length, 0);
  return { fields, columns: concatEach(fields, parts), length };
}

function concatEach(fields: readonly Field[], parts: readonly (readonly Column[])[]): Column[] {
  return fields.map(({ type }, i) =>
    concat(
      type,
      parts.map((columns) => columns[i]),
    ),
  );
}

function concatValidity(parts: readonly FlatColumn[], length: number): Validity {
  if (parts.every((part) => part.validity === null)) return null;
  const joined = allBits(length);
  let at = 0;
  for (const { validity, length: rows } of parts) {
    if (validity !== null) for (let row = 0; row < rows; row++) if (!bitAt(validity, row)) clearBit(joined, at + row);
    at += rows;
  }
  return joined;
}

function concatOffsets(parts: readonly (BytesColumn | ListColumn)[], length: number): Int32Array {
  const joined = new Int32Array(length + 1);
  let at = 0;
  for (const { offsets, length: rows } of parts) {
    const base = joined[at];
    checkOffset(base + offsets[rows]);
    for (let row = 1; row <= rows; row++) joined[at + row] = base + offsets[row];
    at += rows;
  }
  return joined;
}

/** A column with other values in some sorted rows: `values` has one for each. */
export function replaceRows(column: Column, rows: Rows, values: Column): Column {
  if (rows.length === 0) return column;
  if (rows.length === column.length) return values;
  const sources = rowRange(0, column.length);
  for (let i = 0; i < rows.length; i++) sources[rows[i]] = column.length + i;
  return take(concat(column.type, [column, values]), sources);
}
