import { createHash } from 'node:crypto';
import { type Data, DataType, DateUnit, type Table, TimeUnit, type Vector } from 'apache-arrow';

// A text form of rows that keeps every bit, so that two engines' answers compare as strings. It is computed from
// Arrow's buffers: Arrow's getters lose microseconds, and Lakelet's conversions are what is under test.

type Value = null | boolean | string | Value[];
type Reader = (row: number) => Value;

/** One JSON array for each row, holding `columns` in that order, sorted by UTF-8 bytes. */
export function canonicalRows(table: Table, columns = table.schema.names as readonly string[]): string[] {
  const vectors = columns.map((name) => {
    const vector = table.getChild(name);
    if (!vector) throw new Error(`No column ${name} among ${table.schema.names.join(', ')}.`);
    return valuesOf(vector);
  });
  const lines = Array.from({ length: table.numRows }, (_, row) => JSON.stringify(vectors.map((values) => values[row])));
  return sortedByUtf8(lines, (line) => line);
}

/** The SHA-256 of canonical rows, each ended by a newline. */
export function digest(rows: readonly string[]): string {
  return createHash('sha256')
    .update(rows.map((row) => `${row}\n`).join(''))
    .digest('hex');
}

function sortedByUtf8<T>(items: readonly T[], textOf: (item: T) => string): T[] {
  return items
    .map((item) => ({ item, bytes: Buffer.from(textOf(item)).toString('latin1') }))
    .sort((a, b) => (a.bytes < b.bytes ? -1 : Number(a.bytes > b.bytes)))
    .map(({ item }) => item);
}

function valuesOf(vector: Vector): Value[] {
  return vector.data.flatMap((data) => {
    // Arrow's stand-in for a table of no batches lacks the children of nested columns.
    if (data.length === 0) return [];
    const read = reader(data);
    return Array.from({ length: data.length }, (_, row) => read(row));
  });
}

function reader(data: Data): Reader {
  if (DataType.isNull(data.type)) return () => null;
  const read = presentReader(data);
  return (row) => (data.getValid(row) ? read(row) : null);
}

function presentReader(data: Data): Reader {
  const { type, values, valueOffsets, children, offset } = data;
  const bytes = (row: number) => Buffer.from(values.subarray(Number(valueOffsets[row]), Number(valueOffsets[row + 1])));

  if (DataType.isBool(type)) return (row) => Boolean((values[(offset + row) >> 3] >> ((offset + row) & 7)) & 1);
  if (DataType.isInt(type)) return (row) => String(values[row]);
  if (DataType.isFloat(type)) return (row) => doubleBits(values[row]);
  if (DataType.isDate(type) && type.unit === DateUnit.DAY) return (row) => String(values[row]);
  if (DataType.isTimestamp(type) && type.unit === TimeUnit.MICROSECOND) return (row) => String(values[row]);
  if (DataType.isDecimal(type) && type.bitWidth === 128) return (row) => int128(values.subarray(4 * row, 4 * row + 4));
  if (DataType.isUtf8(type) || DataType.isLargeUtf8(type)) return (row) => bytes(row).toString('utf8');
  if (DataType.isBinary(type) || DataType.isLargeBinary(type)) return (row) => bytes(row).toString('hex');
  if (DataType.isDictionary(type)) {
    const entries = valuesOf(data.dictionary as Vector);
    return (row) => entries[values[row]];
  }
  if (DataType.isStruct(type)) {
    const fields = children.map(reader);
    return (row) => fields.map((read) => read(row));
  }
  if (DataType.isList(type)) return itemsReader(data);
  if (DataType.isMap(type)) {
    const entries = itemsReader(data);
    return (row) => sortedByUtf8(entries(row) as Value[][], ([key]) => JSON.stringify(key));
  }
  throw new Error(`${type} has no canonical form.`);
}

function itemsReader({ valueOffsets, children }: Data): (row: number) => Value[] {
  const read = reader(children[0]);
  return (row) =>
    Array.from({ length: valueOffsets[row + 1] - valueOffsets[row] }, (_, i) => read(valueOffsets[row] + i));
}

function doubleBits(value: number): string {
  if (Number.isNaN(value)) return 'NaN';
  const bits = Buffer.allocUnsafe(8);
  bits.writeDoubleBE(value);
  return bits.toString('hex');
}

function int128(words: Uint32Array): string {
  const unsigned = words.reduceRight((high, word) => (high << 32n) | BigInt(word), 0n);
  return String(BigInt.asIntN(128, unsigned));
}
