import { parse, stringify } from 'lossless-json';
import { fieldsAlong } from '../../model/types.ts';
import type { WriteRules, WrittenFile } from '../transaction.ts';
import { type Add, type DeletionVector, encodePath, type FileAction, type Remove } from './actions.ts';
import type { Layout } from './layout.ts';
import { formatPartitionValues } from './partition-values.ts';
import { formatStatistics } from './statistics-writer.ts';

/** The actions that a writer makes for files. */

export function changeFileOf(layout: Layout, { path, partition, size }: WrittenFile): FileAction {
  const partitionValues = formatPartitionValues(layout.partitionFields, partition);
  return { path: encodePath(path), partitionValues, size, dataChange: false };
}

export function addOf(layout: Layout, { measured }: WriteRules, file: WrittenFile, dataChange: boolean): Add {
  const leaves = measured.map((names, i) => {
    const path = fieldsAlong(layout.schema.fields, names);
    // Bounds in byte order say nothing of a column that compares otherwise.
    return { path, ...file.extremes[i], ...(path.at(-1)?.collation && { min: null, max: null }) };
  });
  const stats = formatStatistics(file.rowCount, leaves, layout.features.has('deletionVectors') ? true : undefined);
  return { ...changeFileOf(layout, file), dataChange, modificationTime: Date.now(), stats };
}

export function removeOf(add: Add, dataChange: boolean): Remove {
  const { path, partitionValues, size, tags, deletionVector, baseRowId, defaultRowCommitVersion } = add;
  const recorded = { partitionValues, size, tags, deletionVector, baseRowId, defaultRowCommitVersion };
  return { path, deletionTimestamp: Date.now(), dataChange, extendedFileMetadata: true, ...recorded };
}

/** The same data file under a new vector. Its statistics still bound its rows, but may no longer be reached. */
export function withVector(add: Add, deletionVector: DeletionVector, numRecords: number): Add {
  const stats = restateStatistics(add, { numRecords, tightBounds: false });
  return { ...add, dataChange: true, deletionVector, stats };
}

export function restateStatistics({ stats }: Add, members: Record<string, unknown>): string {
  // Numbers stay as text on the way, so that bounds keep their digits.
  return stringify({ ...(stats ? (parse(stats) as object) : {}), ...members }) as string;
}
