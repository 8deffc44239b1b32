import * as arrow from 'apache-arrow';
import { type DataType, type Field, fieldsOf, isTimestamp, itemType, typeName } from '../model/types.ts';
import { bytesOf, fixedValuesOf, malformed, offsetsOf, type Span, validityOf, viewOf } from './arrow-leaves.ts';
import { fieldFromArrow, typeFromArrow } from './arrow-types.ts';
import { allBits, bitAt, clearBit, isValid } from './bitmap.ts';
import type { Batch, Column, StructColumn, Validity } from './column.ts';
import { concat } from './concat.ts';
import { columnError, fieldPlace, itemPlace, type Place, rowsFrom, skippingNulls } from './place.ts';
import { nullColumn } from './scalars.ts';
import { flatten } from './take.ts';
import { unshred } from './variant/unshred.ts';

/**
 * A column over the data's own buffers, wherever the layouts agree.
 *
 * `type` labels the column in place of its natural type, and converts nothing: it may rename struct fields, which
 * match by position, and read binary as STRING, a timestamp as either kind, or a struct as VARIANT.
 */
export function columnFromArrow(data: arrow.Data, type?: DataType): Column {
  const place = rowsFrom(0);
  return convert({ data, start: 0, length: data.length, place }, type ?? typeFromArrow(data.type, place));
}

/** A user's table as batches, checked to be well formed. There is always one at least, which carries the fields. */
export function batchesFromArrow(table: arrow.Table | arrow.RecordBatch, firstRow = 0): Batch[] {
  const fields = table.schema.fields.map((column) => fieldFromArrow(column, rowsFrom(firstRow)));
  const parts = 'batches' in table ? table.batches : [table];
  if (parts.length === 0) return [{ fields, columns: fields.map(({ type }) => nullColumn(type, 0)), length: 0 }];
  let row = firstRow;
  return parts.map(({ data }) => {
    const place = rowsFrom(row);
    row += data.length;
    const columns = convertChildren({ data, start: 0, length: data.length, place }, fields);
    for (const [i, column] of columns.entries()) checkIndexes(column, fieldPlace(place, fields[i].name));
    return { fields, columns, length: data.length };
  });
}

function convert(whole: Span, type: DataType): Column {
  const { data, start, length } = whole;
  if (length > 0 && start + length > data.length) throw malformed(whole.place, 'a child is shorter than its parent');
  // Arrow leaves out the buffers of data that has no values.
  if (length === 0 || data.typeId === arrow.Type.Null || data.nullCount === data.length) {
    return nullColumn(type, length);
  }
  const validity = validityOf(whole);
  const span = { ...whole, place: skippingNulls(whole.place, validity) };
  if (data.typeId === arrow.Type.Dictionary) return convertDictionary(span, type, validity);
  const natural = typeFromArrow(data.type, span.place);
  if (!canLabel(natural, type)) {
    throw columnError(span.place, `Arrow's ${data.type} cannot be read as ${typeName(type)}.`);
  }
  const common = { type, length, validity };
  switch (type.kind) {
    case 'string':
    case 'binary':
      return { layout: 'bytes', ...common, ...bytesOf(span, validity) };
    case 'array':
    case 'map': {
      const { offsets, first } = offsetsOf(span);
      const place = itemPlace(span.place, type.kind, offsets);
      const items = convert({ data: data.children[0], start: first, length: offsets[length], place }, itemType(type));
      return { layout: 'list', ...common, offsets, items };
    }
    case 'struct':
      return { layout: 'struct', ...common, children: convertChildren(span, type.fields) };
    case 'variant':
      return unshred(convert(whole, natural) as StructColumn);
    default:
      return { layout: 'fixed', ...common, values: fixedValuesOf(span, type) };
  }
}

function convertChildren(span: Span, fields: readonly Field[]): Column[] {
  return fields.map(({ name, type }, i) =>
    convert({ ...span, data: span.data.children[i], place: fieldPlace(span.place, name) }, type),
  );
}

function canLabel(natural: DataType, label: DataType): boolean {
  switch (label.kind) {
    case 'string':
    case 'binary':
      return natural.kind === 'string' || natural.kind === 'binary';
    case 'variant':
      return natural.kind === 'struct';
    case 'struct':
      return natural.kind === 'struct' && fieldsOf(natural).length === label.fields.length;
    case 'decimal':
      return natural.kind === 'decimal' && natural.scale === label.scale;
    case 'timestamp':
    case 'timestamp_ntz':
      return isTimestamp(natural);
    default:
      return natural.kind === label.kind;
  }
}

function convertDictionary(span: Span, type: DataType, validity: Validity): Column {
  const { data, length } = span;
  const codes = codesOf(span);
  const entryPlace = dictionaryPlace(span.place, codes);
  let entries = 0;
  const chunks = (data.dictionary?.data ?? []).map((chunk) => {
    const before = entries;
    entries += chunk.length;
    const place = { path: entryPlace.path, rowOf: (entry: number) => entryPlace.rowOf(before + entry) };
    return convert({ data: chunk, start: 0, length: chunk.length, place }, type);
  });
  const dictionary = flatten(concat(type, chunks));
  const column = { layout: 'dictionary', type, length, codes } as const;
  if (dictionary.validity === null) return { ...column, validity, dictionary };
  const merged = validity?.slice() ?? allBits(length);
  for (let row = 0; row < length; row++) {
    if (codes[row] >>> 0 < entries && !bitAt(dictionary.validity, codes[row])) clearBit(merged, row);
  }
  return { ...column, validity: merged, dictionary: { ...dictionary, validity: null } };
}

function codesOf(span: Span): Int32Array {
  const { bitWidth, isSigned } = (span.data.type as arrow.Dictionary).indices as arrow.Int;
  if (bitWidth === 8) return new Int32Array(isSigned ? viewOf(span, Int8Array) : viewOf(span, Uint8Array));
  if (bitWidth === 16) return new Int32Array(isSigned ? viewOf(span, Int16Array) : viewOf(span, Uint16Array));
  if (bitWidth === 32) return viewOf(span, Int32Array);
  const halves = viewOf(span, Int32Array, 2);
  return new Int32Array(span.length).map((_, row) => (halves[2 * row + 1] === 0 ? halves[2 * row] : -1));
}

/** An entry belongs to the first row that uses it. */
function dictionaryPlace({ path, rowOf }: Place, codes: Int32Array): Place {
  let firstUse: Map<number, number> | undefined;
  const findUses = () => {
    const uses = new Map<number, number>();
    codes.forEach((code, index) => {
      const row = uses.has(code) ? undefined : rowOf(index);
      if (row !== undefined) uses.set(code, row);
    });
    return uses;
  };
  return {
    path,
    rowOf: (entry) => {
      firstUse ??= findUses();
      return firstUse.get(entry);
    },
  };
}

/** Kernels trust offsets and codes, and Arrow JS checks neither when it builds or reads a table. */
function checkIndexes(column: Column, place: Place): void {
  if (column.layout === 'bytes' || column.layout === 'list') {
    const { offsets } = column;
    for (let row = 0; row < column.length; row++) {
      if (offsets[row + 1] < offsets[row]) throw malformed(place, 'its offsets do not ascend');
    }
  }
  if (column.layout === 'list') checkIndexes(column.items, place);
  if (column.layout === 'struct') for (const child of column.children) checkIndexes(child, place);
  if (column.layout !== 'dictionary') return;
  const { codes, dictionary, validity } = column;
  checkIndexes(dictionary, place);
  for (let row = 0; row < column.length; row++) {
    if (codes[row] >>> 0 >= dictionary.length && isValid(validity, row)) {
      throw malformed(place, `the index ${codes[row]} is outside its dictionary`);
    }
  }
}
