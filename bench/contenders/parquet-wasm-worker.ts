import { DataType, type RecordBatch, tableFromIPC, type Vector } from 'apache-arrow';
import { expose, transfer } from 'comlink';
import init, { ParquetFile, readParquet } from 'parquet-wasm/esm';
import type { Query } from '../workloads.ts';
import type { PlainBatch } from './contender.ts';
import { columnsToRead, filter, type Values } from './filter.ts';
import { type Columns, summaryFor } from './summary.ts';

interface Source {
  readonly file: File;
  readonly parquet: ParquetFile;
}

/** The default of 1,024 rows nearly doubles its time. */
const batchSize = 65_536;

/** `readParquet` is its quickest way through a whole file, but only `ParquetFile` leaves columns out. */
async function decode({ file, parquet }: Source, columns: string[] | undefined): Promise<Uint8Array> {
  if (columns) return (await parquet.read({ columns, batchSize })).intoIPCStream();
  return readParquet(new Uint8Array(await file.arrayBuffer()), { batchSize }).intoIPCStream();
}

function valuesOf(batch: RecordBatch, name: string): Values {
  const vector = batch.getChild(name) as Vector;
  const isNumeric = DataType.isFloat(vector.type) || DataType.isInt(vector.type);
  return isNumeric && vector.nullCount === 0 ? vector.toArray() : vector;
}

/** Where every row is wanted, decoding ASCII once and slicing it is much quicker than decoding each value. */
function stringsOf(batch: RecordBatch, name: string): Values {
  const vector = batch.getChild(name) as Vector;
  const [{ values, valueOffsets: offsets }] = vector.data;
  const text = new TextDecoder().decode(values);
  if (text.length !== values.length || vector.nullCount > 0) return vector;
  return { length: vector.length, at: (row) => text.slice(offsets[row], offsets[row + 1]) };
}

async function columnsOf(source: Source, query: Query): Promise<Columns[]> {
  const { batches } = tableFromIPC(await decode(source, columnsToRead(query)));
  return batches.map((batch) => (name) => (name === query.group?.by ? stringsOf : valuesOf)(batch, name));
}

async function scan(source: Source, query: Query): Promise<(Uint8Array | PlainBatch)[]> {
  const ipc = await decode(source, columnsToRead(query));
  const { columns, where } = query;
  if (!where) return [ipc];
  const { batches, schema } = tableFromIPC(ipc);
  return batches.map((batch) => filter((name) => valuesOf(batch, name), columns ?? (schema.names as string[]), where));
}

let sources: Source[] = [];

const reader = {
  async open(files: File[]): Promise<void> {
    await init();
    sources = await Promise.all(files.map(async (file) => ({ file, parquet: await ParquetFile.fromFile(file) })));
  },
  async read(query: Query): Promise<(Uint8Array | PlainBatch)[]> {
    const summary = summaryFor(query);
    if (summary) {
      const batches = await Promise.all(sources.map((source) => columnsOf(source, query)));
      return [summary(batches.flat())];
    }
    const parts = (await Promise.all(sources.map((source) => scan(source, query)))).flat();
    return transfer(
      parts,
      parts.flatMap((part) => (part instanceof Uint8Array ? part.buffer : [])),
    );
  },
};

export type Reader = typeof reader;

expose(reader);
