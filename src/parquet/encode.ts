import { tableToIPC } from 'apache-arrow';
import { Compression, EnabledStatistics, Table, WriterPropertiesBuilder, writeParquet } from 'parquet-wasm/esm';
import type { Batch, Column } from '../columns/column.ts';
import { scalarReader } from '../columns/scalars.ts';
import { toArrowTable } from '../columns/to-arrow.ts';
import { type Field, isNested, storedName } from '../model/types.ts';
import type { Bytes } from '../storage/store.ts';

export type Codec = 'uncompressed' | 'snappy' | 'gzip' | 'lz4_raw' | 'zstd';

const COMPRESSION: Record<Codec, Compression> = {
  uncompressed: Compression.UNCOMPRESSED,
  snappy: Compression.SNAPPY,
  gzip: Compression.GZIP,
  lz4_raw: Compression.LZ4_RAW,
  zstd: Compression.ZSTD,
};

/** Writes batches as a Parquet file of one row group, under their fields' physical names and ids. */
export function encodeParquet(fields: readonly Field[], batches: readonly Batch[], codec: Codec): Bytes {
  let properties = new WriterPropertiesBuilder()
    .setCompression(COMPRESSION[codec])
    .setMaxRowGroupSize(2 ** 31)
    .setStatisticsEnabled(EnabledStatistics.Page);
  fields.forEach((field, i) => {
    if (batches.length > 0 && !isNested(field.type) && isMostlyDistinct(batches[0].columns[i])) {
      properties = properties.setColumnDictionaryEnabled(storedName(field), false);
    }
  });
  const table = Table.fromIPCStream(tableToIPC(toArrowTable(fields, batches, { stored: true }), 'stream'));
  return writeParquet(table, properties.build()) as Bytes;
}

const SAMPLE_SIZE = 1024;

/** A dictionary of such a column costs time to build and saves no space. */
function isMostlyDistinct(column: Column): boolean {
  const read = scalarReader(column);
  const size = Math.min(column.length, SAMPLE_SIZE);
  const step = Math.floor(column.length / size);
  const sample = new Set(Array.from({ length: size }, (_, i) => read(i * step)));
  return sample.size > 0.95 * size;
}
