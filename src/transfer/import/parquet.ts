import type { InputBatch, RowRequest } from '../../columns/row-source.ts';
import { nullColumn } from '../../columns/scalars.ts';
import { fieldsOfFooter } from '../../formats/parquet/schema.ts';
import type { Context } from '../../model/context.ts';
import { containsType, field } from '../../model/types.ts';
import { ParquetFile } from '../../parquet/file.ts';
import { fileSetOf } from '../../scan/files.ts';
import type { Helpers } from '../../scan/helpers.ts';
import { scan } from '../../scan/scan.ts';
import { openDroppedStore } from '../../storage/local/user-folder.ts';
import { fieldFor } from './names.ts';

const PATH = 'data.parquet';

/** The rows of a Parquet file in its own types, a row group at a time. */
export async function* parquetBatches(
  blob: Blob,
  request: RowRequest,
  helpers: Helpers,
  context: Context,
): AsyncGenerator<InputBatch> {
  const store = { ...openDroppedStore([{ path: PATH, file: new File([blob], PATH) }]), location: 'the import' };
  const { footer } = await ParquetFile.open(store, PATH, blob.size, context);
  // A variant is stored as a struct, which only the table can tell from any other.
  const columns = fieldsOfFooter(footer).map((stored) => {
    const type = fieldFor(request.fields, stored.name)?.type;
    return type && containsType(type, ({ kind }) => kind === 'variant') ? field(stored.name, type) : stored;
  });
  const fields = columns.map(({ name, type }) => field(fieldFor(request.fields, name)?.name ?? name, type));
  const files = fileSetOf([{ path: PATH, size: blob.size, constants: new Map() }], 'name');
  let firstRow = 0;
  for await (const batch of scan({ store, helpers }, { files, schema: columns, columns }, context)) {
    yield { fields, columns: batch.columns, length: batch.length, firstRow };
    firstRow += batch.length;
  }
  // Even a file without rows brings its columns.
  if (firstRow === 0) yield { fields, columns: fields.map(({ type }) => nullColumn(type, 0)), length: 0, firstRow };
}
