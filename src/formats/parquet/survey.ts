import { columnOf } from '../../columns/scalars.ts';
import { collect, mapAhead } from '../../model/concurrency.ts';
import type { Context } from '../../model/context.ts';
import { located } from '../../model/errors.ts';
import { indexOfName } from '../../model/names.ts';
import type { Field } from '../../model/types.ts';
import { ParquetFile } from '../../parquet/file.ts';
import type { SchemaNode } from '../../parquet/schema.ts';
import type { FileSet } from '../../scan/files.ts';
import type { Store, StoredFile } from '../../storage/store.ts';
import type { TableState } from '../format.ts';
import { partitioningOf } from './partitions.ts';
import { fieldsOfFooter, unionOfFields } from './schema.ts';

/** What a file's footer says. */
export interface SurveyedFile extends StoredFile {
  readonly fields: readonly Field[];
  readonly nodes: readonly SchemaNode[];
  readonly rowCount: number;
}

const FOOTERS_AHEAD = 16;

/** Reads the footers of the files, except for those that are `known` and unchanged. */
export function surveyFiles(
  store: Store,
  listed: readonly StoredFile[],
  known: readonly SurveyedFile[],
  context: Context,
): Promise<SurveyedFile[]> {
  const byPath = new Map(known.map((file) => [file.path, file]));
  const surveys = mapAhead(listed, { count: FOOTERS_AHEAD }, context, async (file, inner): Promise<SurveyedFile> => {
    const before = byPath.get(file.path);
    if (file.modified !== undefined && before?.modified === file.modified && before.size === file.size) return before;
    const { footer } = await ParquetFile.open(store, file.path, file.size, inner);
    const rowCount = footer.rowGroups.reduce((total, group) => total + group.rowCount, 0);
    return { ...file, fields: fieldsOfFooter(footer), nodes: footer.nodes, rowCount };
  });
  return collect(surveys);
}

/** The files as one table: the columns of them all, and then those that their folders name. */
export function stateOf(store: Store, files: readonly SurveyedFile[]): TableState {
  const partitioning = partitioningOf(files.map(({ path }) => path));
  const stored = files.reduce<Field[]>((fields, file) => {
    try {
      return unionOfFields(fields, file.fields);
    } catch (error) {
      throw located(`${file.path} in ${store.location}`, error);
    }
  }, []);
  const partitionBy = partitioning.fields.map(({ name }) => name);
  const exact = partitioning.fields.map(({ type }, i) => ({
    exact: columnOf(
      type,
      partitioning.values.map((values) => values[i]),
    ),
  }));
  const set: FileSet = {
    length: files.length,
    matching: 'name',
    at: (index) => ({
      path: files[index].path,
      size: files[index].size,
      constants: new Map(partitionBy.map((name, i) => [name, partitioning.values[index][i]])),
    }),
    rowCount: (index) => files[index].rowCount,
    of: ([name]) => exact[partitionBy.indexOf(name)],
  };
  return {
    id: store.location,
    version: 0,
    freshness: store.fixed ? 'fixed' : 'listed',
    schema: {
      fields: [...stored.filter(({ name }) => indexOfName(partitioning.fields, name) < 0), ...partitioning.fields],
    },
    partitionBy,
    properties: {},
    files: async () => set,
    appVersion: () => undefined,
  };
}
