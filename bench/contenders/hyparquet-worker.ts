import { expose, transfer } from 'comlink';
import {
  type AsyncBuffer,
  asyncBufferFromBlob,
  type FileMetaData,
  parquetMetadataAsync,
  parquetScan,
  parquetSchema,
} from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import type { Query } from '../workloads.ts';
import type { PlainBatch } from './contender.ts';
import { columnsToRead, filter, type Values } from './filter.ts';
import { summaryFor } from './summary.ts';

interface Source {
  readonly file: AsyncBuffer;
  readonly metadata: FileMetaData;
}

const OPERATORS = { '=': '$eq', '>': '$gt', '<': '$lt' };

/** Spares it a `Date` for each value, which would also lose the microseconds. */
const parsers = { timestampFromMicroseconds: (micros: bigint) => micros };

/** Reads by column, which its documentation advises over the costly transposition to rows. */
async function scan(source: Source, query: Query): Promise<PlainBatch[]> {
  const all = parquetSchema(source.metadata).children.map(({ element }) => element.name);
  const columns = columnsToRead(query) ?? all;
  const { where } = query;
  const pruningFilter = where && { $and: where.map((it) => ({ [it.column]: { [OPERATORS[it.operator]]: it.value } })) };
  const { ranges, readColumn } = await parquetScan({ ...source, columns, pruningFilter, compressors, parsers });
  return Promise.all(
    ranges.map(async (range) => {
      const read = async (column: string) => [column, await readColumn({ ...range, column })];
      const batch: Record<string, Values & ArrayLike<unknown>> = Object.fromEntries(
        await Promise.all(columns.map(read)),
      );
      if (where) return filter((name) => batch[name], query.columns ?? all, where);
      if (summaryFor(query)) return batch;
      return Object.fromEntries(columns.map((name) => [name, packed(batch[name])]));
    }),
  );
}

/** Numbers without nulls go to the page as a typed array, which is transferred where a plain one is cloned. */
function packed(values: ArrayLike<unknown>): ArrayLike<unknown> {
  if (!Array.isArray(values) || values.includes(null)) return values;
  if (typeof values[0] === 'number') return new Float64Array(values);
  return typeof values[0] === 'bigint' ? new BigInt64Array(values) : values;
}

let sources: Source[] = [];

const reader = {
  async open(files: File[]): Promise<void> {
    const buffers = files.map((file) => asyncBufferFromBlob(file));
    sources = await Promise.all(buffers.map(async (file) => ({ file, metadata: await parquetMetadataAsync(file) })));
  },
  async read(query: Query): Promise<PlainBatch[]> {
    const batches = (await Promise.all(sources.map((source) => scan(source, query)))).flat();
    const summary = summaryFor(query);
    if (summary) return [summary(batches.map((batch) => (name) => batch[name] as unknown[]))];
    const buffers = batches
      .flatMap(Object.values)
      .flatMap((values) => (ArrayBuffer.isView(values) ? values.buffer : []));
    return transfer(batches, [...new Set(buffers)]);
  },
};

export type Reader = typeof reader;

expose(reader);
