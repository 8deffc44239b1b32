import type { DataType, Field } from '../model/types.ts';

/**
 * Columns are plain, immutable data in Arrow's layouts, so they cross threads by transfer and become Arrow vectors
 * without a copy. Unlike Arrow's, they have no offset, and a boolean takes a byte, which makes it a ready mask.
 * The slot of a null holds an arbitrary value.
 */
export type Column = FlatColumn | DictionaryColumn;

export type FlatColumn = FixedColumn | BytesColumn | ListColumn | StructColumn;

/** One bit per row, lowest first, set where the row has a value; `null` where every row has one. */
export type Validity = Uint8Array | null;

interface ColumnBase {
  readonly type: DataType;
  readonly length: number;
  readonly validity: Validity;
}

export type FixedValues =
  Uint8Array | Int8Array | Int16Array | Int32Array | BigInt64Array | Float32Array | Float64Array;

/** Numbers, booleans, dates and timestamps. A decimal takes two slots of a `BigInt64Array`, the low half first. */
export interface FixedColumn extends ColumnBase {
  readonly layout: 'fixed';
  readonly values: FixedValues;
}

/** Strings (UTF-8) and binaries. Row `i` is `bytes[offsets[i] .. offsets[i + 1]]`, and `offsets[0]` is 0. */
export interface BytesColumn extends ColumnBase {
  readonly layout: 'bytes';
  readonly offsets: Int32Array;
  readonly bytes: Uint8Array;
}

/** Arrays, and maps as lists of key and value structs. `offsets` run from 0 to `items.length`. */
export interface ListColumn extends ColumnBase {
  readonly layout: 'list';
  readonly offsets: Int32Array;
  readonly items: Column;
}

/** Structs, and variants as their two binary parts. Where the struct is null, its children are arbitrary. */
export interface StructColumn extends ColumnBase {
  readonly layout: 'struct';
  readonly children: readonly Column[];
}

/** Row `i` is `dictionary[codes[i]]`. The dictionary holds no nulls, and may hold values that no row uses. */
export interface DictionaryColumn extends ColumnBase {
  readonly layout: 'dictionary';
  readonly codes: Int32Array;
  readonly dictionary: FlatColumn;
}

/** Some rows of a table. It may have rows and no columns. */
export interface Batch {
  readonly fields: readonly Field[];
  readonly columns: readonly Column[];
  readonly length: number;
}

/** Row numbers. */
export type Rows = Uint32Array;

interface FixedArrayConstructor {
  new (length: number): FixedValues;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): FixedValues;
}

/** The typed array that holds a fixed-width type, or `undefined` for any other type. */
export function fixedArrayOf(type: DataType): FixedArrayConstructor | undefined {
  switch (type.kind) {
    case 'boolean':
    case 'void':
      return Uint8Array;
    case 'byte':
      return Int8Array;
    case 'short':
      return Int16Array;
    case 'integer':
    case 'date':
      return Int32Array;
    case 'long':
    case 'timestamp':
    case 'timestamp_ntz':
    case 'decimal':
      return BigInt64Array;
    case 'float':
      return Float32Array;
    case 'double':
      return Float64Array;
    default:
      return undefined;
  }
}

/** How many slots of its typed array one value takes. */
export const slotsOf = (type: DataType): number => (type.kind === 'decimal' ? 2 : 1);

export function allocateFixed(type: DataType, length: number): FixedValues {
  const Values = fixedArrayOf(type) as FixedArrayConstructor;
  return new Values(length * slotsOf(type));
}

export function fixedColumn(type: DataType, values: FixedValues, validity: Validity = null): FixedColumn {
  return { layout: 'fixed', type, length: values.length / slotsOf(type), validity, values };
}

/** Every typed array under a column. */
export function arraysOf(column: Column): ArrayBufferView[] {
  const own = column.validity ? [column.validity] : [];
  switch (column.layout) {
    case 'fixed':
      return [...own, column.values];
    case 'bytes':
      return [...own, column.offsets, column.bytes];
    case 'list':
      return [...own, column.offsets, ...arraysOf(column.items)];
    case 'struct':
      return [...own, ...column.children.flatMap(arraysOf)];
    case 'dictionary':
      return [...own, column.codes, ...arraysOf(column.dictionary)];
  }
}

export function byteLengthOf({ columns }: Pick<Batch, 'columns'>): number {
  return columns.flatMap(arraysOf).reduce((total, array) => total + array.byteLength, 0);
}

/** The transfer list that moves columns to another thread. Nothing else may hold their buffers. */
export function buffersOf(columns: readonly Column[]): ArrayBuffer[] {
  return [...new Set(columns.flatMap(arraysOf).map((array) => array.buffer as ArrayBuffer))];
}
