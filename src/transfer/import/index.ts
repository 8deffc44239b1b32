import type { InputBatch, RowRequest } from '../../columns/row-source.ts';
import { hasCode, LakeError, located } from '../../model/errors.ts';
import type { ImportFormat, InputFile } from '../../model/files.ts';
import type { Helpers } from '../../scan/helpers.ts';
import { batchesOf } from './batches.ts';
import { csvTable } from './csv.ts';
import { jsonTable } from './json.ts';
import { parquetBatches } from './parquet.ts';
import { headOf } from './text.ts';

/** The rows of a file, in the types of the request's fields where it has those columns. */
export async function* importFile(
  file: InputFile,
  request: RowRequest,
  helpers: Helpers,
  signal: AbortSignal,
): AsyncGenerator<InputBatch, undefined> {
  try {
    if (file.blob.size === 0) throw new LakeError('InvalidInput', 'The file is empty.');
    const format = file.options.format ?? (await formatOf(file, signal));
    if (format === 'parquet') return void (yield* parquetBatches(file.blob, request, helpers, { signal }));
    const options = file.options.format === 'tsv' ? { ...file.options, delimiter: '\t' } : file.options;
    const isJson = format === 'json' || format === 'jsonl';
    const table = isJson ? jsonTable(file, signal) : await csvTable({ ...file, options }, request, signal);
    yield* batchesOf(table, request, options);
  } catch (error) {
    signal.throwIfAborted();
    // A damaged file is no fault of the table.
    const failure = hasCode(error, 'CorruptTable') ? new LakeError('InvalidInput', error.message) : error;
    throw located(file.name || 'The imported file', failure, 'InvalidInput');
  }
}

/** Files that are often taken for tables, by their first bytes. */
const REFUSED: readonly (readonly [start: RegExp, problem: string])[] = [
  [/^(?:504b0304|d0cf11e0)/, 'It is a workbook or an archive. Save or unpack it as CSV.'],
  [/^1f8b/, "It is compressed. Pipe it through a `DecompressionStream('gzip')`."],
];
const PARQUET_START = /^5041523115/;

async function formatOf(file: InputFile, signal: AbortSignal): Promise<ImportFormat> {
  const { blob, name } = file;
  const bytes = new Uint8Array(await blob.slice(0, 5).arrayBuffer());
  const start = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
  if (PARQUET_START.test(start) || /\.parquet$/i.test(name)) return 'parquet';
  const refusal = REFUSED.find(([pattern]) => pattern.test(start));
  if (refusal) throw new LakeError('InvalidInput', refusal[1]);
  const { text } = await headOf(file, signal);
  if (/^\s*<(?:!doctype|html|\?xml)/i.test(text)) {
    throw new LakeError(
      'InvalidInput',
      'It is a web page or XML, as a host may send for a missing file. Check its URL.',
    );
  }
  if (/\.[ct]sv$/i.test(name)) return 'csv';
  if (/\.(?:jsonl?|ndjson)$/i.test(name) || blob.type.includes('json')) return 'json';
  return /^\s*(?:\{\s*["}]|\[\s*[{[\]"\d])/.test(text) ? 'json' : 'csv';
}
