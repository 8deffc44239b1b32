import { LakeError } from '../model/errors.ts';
import { type DataType, fieldsOf, itemType, type Scalar } from '../model/types.ts';
import { allBits, bitAt, clearBit, noBits } from './bitmap.ts';
import {
  allocateFixed,
  type BytesColumn,
  type Column,
  type FixedColumn,
  type FlatColumn,
  fixedColumn,
  type Validity,
} from './column.ts';

const encoder = new TextEncoder();
// A leading U+FEFF is part of the value.
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

/** Reads a column row by row. Make it once per column, outside the loop. */
export function scalarReader(column: Column): (row: number) => Scalar {
  const read = valueReader(column);
  const { validity } = column;
  return validity === null ? read : (row) => (bitAt(validity, row) ? read(row) : null);
}

export function scalarsOf(column: Column): Scalar[] {
  const read = scalarReader(column);
  const scalars = new Array<Scalar>(column.length);
  for (let row = 0; row < scalars.length; row++) scalars[row] = read(row);
  return scalars;
}

function valueReader(column: Column): (row: number) => Scalar {
  switch (column.layout) {
    case 'fixed':
      return fixedReader(column);
    case 'bytes':
      return bytesReader(column);
    case 'list': {
      const { offsets } = column;
      const item = scalarReader(column.items);
      return (row) => {
        const items: Scalar[] = [];
        for (let i = offsets[row]; i < offsets[row + 1]; i++) items.push(item(i));
        return items;
      };
    }
    case 'struct': {
      const children = column.children.map(scalarReader);
      return (row) => children.map((child) => child(row));
    }
    case 'dictionary': {
      const { codes } = column;
      const entry = valueReader(column.dictionary);
      const entries = new Array<Scalar>(column.dictionary.length);
      return (row) => {
        const code = codes[row];
        entries[code] ??= entry(code);
        return entries[code];
      };
    }
  }
}

function fixedReader({ type, values }: FixedColumn): (row: number) => Scalar {
  if (type.kind === 'boolean') return (row) => values[row] === 1;
  if (type.kind !== 'decimal') return (row) => values[row];
  const halves = values as BigInt64Array;
  if (type.precision <= 18) return (row) => halves[2 * row];
  return (row) => (halves[2 * row + 1] << 64n) | BigInt.asUintN(64, halves[2 * row]);
}

/** Strings are decoded this many rows at a time: a call of the decoder costs far more than a short string does. */
const ROWS_PER_DECODE = 64;

function bytesReader({ type, length, offsets, bytes }: BytesColumn): (row: number) => Scalar {
  const slice = (from: number, to: number) => bytes.subarray(offsets[from], offsets[to]);
  if (type.kind === 'binary') return (row) => slice(row, row + 1);
  let first = -1;
  let ascii: string | undefined;
  return (row) => {
    if (row - (row % ROWS_PER_DECODE) !== first) {
      first = row - (row % ROWS_PER_DECODE);
      const block = slice(first, Math.min(first + ROWS_PER_DECODE, length));
      const text = decoder.decode(block);
      // Byte offsets are character offsets only when every character took one byte.
      ascii = text.length === block.length ? text : undefined;
    }
    if (ascii === undefined) return decoder.decode(slice(row, row + 1));
    return ascii.slice(offsets[row] - offsets[first], offsets[row + 1] - offsets[first]);
  };
}

/** Builds a column from scalars that are known to fit `type`. */
export function columnOf(type: DataType, scalars: readonly Scalar[]): FlatColumn {
  const { length } = scalars;
  const validity = validityOf(scalars);
  switch (type.kind) {
    case 'string':
      return { layout: 'bytes', type, length, validity, ...encodeStrings(scalars as (string | null)[]) };
    case 'binary': {
      const parts = scalars as (Uint8Array | null)[];
      const offsets = offsetsOf(parts);
      const bytes = new Uint8Array(offsets[length]);
      parts.forEach((part, row) => {
        if (part) bytes.set(part, offsets[row]);
      });
      return { layout: 'bytes', type, length, validity, offsets, bytes };
    }
    case 'array':
    case 'map': {
      const lists = scalars as (Scalar[] | null)[];
      const items: Scalar[] = [];
      for (const list of lists) if (list) for (const item of list) items.push(item);
      const offsets = offsetsOf(lists);
      return { layout: 'list', type, length, validity, offsets, items: columnOf(itemType(type), items) };
    }
    case 'struct':
    case 'variant': {
      const structs = scalars as (Scalar[] | null)[];
      const children = fieldsOf(type).map((child, i) =>
        columnOf(
          child.type,
          structs.map((struct) => struct?.[i] ?? null),
        ),
      );
      return { layout: 'struct', type, length, validity, children };
    }
    default:
      return fixedColumn(type, encodeFixed(type, scalars), validity);
  }
}

function validityOf(scalars: readonly Scalar[]): Validity {
  let row = scalars.indexOf(null);
  if (row < 0) return null;
  const validity = allBits(scalars.length);
  for (; row < scalars.length; row++) if (scalars[row] === null) clearBit(validity, row);
  return validity;
}

const MAX_OFFSET = 2 ** 31 - 1;

/** An offset past this limit would wrap around. */
export function checkOffset(end: number): void {
  if (end <= MAX_OFFSET) return;
  throw new LakeError('LimitExceeded', 'One column would hold over 2 GiB at once. Work on fewer rows at a time.');
}

function offsetsOf(parts: readonly ({ length: number } | null)[]): Int32Array {
  const offsets = new Int32Array(parts.length + 1);
  let end = 0;
  for (let row = 0; row < parts.length; row++) {
    end += parts[row]?.length ?? 0;
    offsets[row + 1] = end;
  }
  checkOffset(end);
  return offsets;
}

/** Every JavaScript engine can hold a string of this length. */
const MAX_JOINED = 2 ** 28;

function encodeStrings(strings: readonly (string | null)[]): Pick<BytesColumn, 'offsets' | 'bytes'> {
  const offsets = offsetsOf(strings);
  const characters = offsets[strings.length];
  const joined = characters <= MAX_JOINED ? encoder.encode(strings.join('')) : undefined;
  if (joined?.length === characters) return { offsets, bytes: joined };
  // Four bytes past the limit are room for the character that crosses it.
  const bytes = new Uint8Array(Math.min(characters * 3, MAX_OFFSET + 4));
  for (let row = 0, end = 0; row < strings.length; row++) {
    const text = strings[row] ?? '';
    end += encoder.encodeInto(text, bytes.subarray(end, end + text.length * 3)).written;
    checkOffset(end);
    offsets[row + 1] = end;
  }
  return { offsets, bytes: bytes.slice(0, offsets[strings.length]) };
}

function encodeFixed(type: DataType, scalars: readonly Scalar[]) {
  const values = allocateFixed(type, scalars.length);
  for (let row = 0; row < scalars.length; row++) {
    const scalar = scalars[row];
    if (scalar === null) continue;
    if (type.kind === 'decimal') {
      values[2 * row] = scalar as bigint;
      values[2 * row + 1] = (scalar as bigint) >> 64n;
    } else {
      values[row] = scalar as number | bigint;
    }
  }
  return values;
}

export function nullColumn(type: DataType, length: number): FlatColumn {
  const common = { type, length, validity: noBits(length) };
  switch (type.kind) {
    case 'string':
    case 'binary':
      return { layout: 'bytes', ...common, offsets: new Int32Array(length + 1), bytes: new Uint8Array() };
    case 'array':
    case 'map':
      return { layout: 'list', ...common, offsets: new Int32Array(length + 1), items: nullColumn(itemType(type), 0) };
    case 'struct':
    case 'variant':
      return { layout: 'struct', ...common, children: fieldsOf(type).map((child) => nullColumn(child.type, length)) };
    default:
      return { layout: 'fixed', ...common, values: allocateFixed(type, length) };
  }
}

/** One value in every row, as a dictionary of one entry. */
export function constantColumn(type: DataType, scalar: Scalar, length: number): Column {
  if (scalar === null) return nullColumn(type, length);
  const dictionary = columnOf(type, [scalar]);
  return { layout: 'dictionary', type, length, validity: null, codes: new Int32Array(length), dictionary };
}
