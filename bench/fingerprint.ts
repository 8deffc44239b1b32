import { type Data, DataType, type Table } from 'apache-arrow';
import type { Answer, PlainBatch } from './contenders/contender.ts';

/** Equal for answers that hold the same rows, whatever their form and the order of their rows and columns. */
export interface Fingerprint {
  readonly rows: number;
  readonly hash: number;
}

type Hasher = (row: number) => number;

const NULL_HASH = 0x6e756c6c;
const double = new Float64Array(1);
const words = new Int32Array(double.buffer);
const encoder = new TextEncoder();

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1);
  const spread = Math.imul(product ^ (product >>> 15), 0x85ebca6b);
  return spread ^ (spread >>> 13);
}

/** Integers in the tables, microseconds too, stay below 2^53. */
function hashNumber(value: number | bigint): number {
  double[0] = Number(value);
  return mix(mix(1, words[0]), words[1]);
}

function hashBytes(bytes: Uint8Array, start = 0, end = bytes.length): number {
  let hash = 2;
  for (let i = start; i < end; i++) hash = mix(hash, bytes[i]);
  return hash;
}

function plainHasher(values: ArrayLike<unknown>): Hasher {
  const known = new Map<string, number>();
  return (row) => {
    const value = values[row] as number | bigint | string | null;
    if (typeof value !== 'string') return value === null ? NULL_HASH : hashNumber(value);
    if (!known.has(value)) known.set(value, hashBytes(encoder.encode(value)));
    return known.get(value) as number;
  };
}

function arrowHasher(data: Data): Hasher {
  const hash = presentHasher(data);
  return (row) => (data.getValid(row) ? hash(row) : NULL_HASH);
}

function presentHasher({ type, values, valueOffsets, dictionary, length }: Data): Hasher {
  if (DataType.isUtf8(type)) return (row) => hashBytes(values, valueOffsets[row], valueOffsets[row + 1]);
  if (DataType.isInt(type) || DataType.isFloat(type)) return (row) => hashNumber(values[row]);
  if (DataType.isTimestamp(type)) return plainHasher(new BigInt64Array(values.buffer, values.byteOffset, length));
  if (!dictionary) throw new Error(`${type} has no fingerprint.`);
  const hashEntry = plainHasher([...dictionary]);
  return (row) => hashEntry(values[row]);
}

function batchesOf(part: Table | PlainBatch): { length: number; columns: [string, Hasher][] }[] {
  if (!('batches' in part)) {
    const columns = Object.entries(part);
    return [{ length: columns[0][1].length, columns: columns.map(([name, values]) => [name, plainHasher(values)]) }];
  }
  return (part as Table).batches.map(({ numRows, schema, data }) => ({
    length: numRows,
    columns: schema.fields.map(({ name }, index) => [name, arrowHasher(data.children[index])]),
  }));
}

export function fingerprint(answer: Answer): Fingerprint {
  let rows = 0;
  let hash = 0;
  for (const { length, columns } of answer.flatMap(batchesOf)) {
    const rowHashes = new Int32Array(length);
    for (const [name, hashAt] of columns) {
      const salt = hashBytes(encoder.encode(name));
      for (let row = 0; row < length; row++) rowHashes[row] += mix(salt, hashAt(row));
    }
    // Mixing each row's sum again ties its values together, so that values swapped between rows are noticed.
    hash = rowHashes.reduce((sum, rowHash) => (sum + mix(3, rowHash)) | 0, hash);
    rows += length;
  }
  return { rows, hash };
}
