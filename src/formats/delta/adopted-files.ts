import type { Rows } from '../../columns/column.ts';
import { mapAhead } from '../../model/concurrency.ts';
import type { Context } from '../../model/context.ts';
import type { Bytes, Store } from '../../storage/store.ts';
import { type Add, type DeletionVector, decodePath, encodePath, vectorId } from './actions.ts';
import { packVectors, readVector, vectorPath } from './deletion-vectors.ts';
import type { DeltaFileSet } from './file-set.ts';

/** The add actions that a table takes over from an earlier version or from another table. */

export const addsOf = (files: DeltaFileSet): Add[] =>
  Array.from({ length: files.length }, (_, index) => files.action(index));

/** What has to be removed and added to get from some logical files to others. */
export function differenceOf(current: readonly Add[], wanted: readonly Add[]): { removed: Add[]; added: Add[] } {
  const byPath = (adds: readonly Add[]) => new Map(adds.map((add) => [decodePath(add.path), add]));
  const [before, after] = [byPath(current), byPath(wanted)];
  const differs = (add: Add, other: Add | undefined) => other === undefined || vectorId(other) !== vectorId(add);
  const removed = [...before].filter(([path, add]) => differs(add, after.get(path))).map(([, add]) => add);
  const added = [...after].flatMap(([path, add]) => {
    const live = before.get(path);
    // A data file keeps the row ids that it has in this table.
    const { baseRowId, defaultRowCommitVersion } = live ?? add;
    return differs(add, live) ? { ...add, baseRowId, defaultRowCommitVersion, dataChange: true } : [];
  });
  return { removed, added };
}

/** Row ids and versions belong to one table's history, so a file gets new ones in another. */
function moved(add: Add, path: string, deletionVector: DeletionVector | null | undefined): Add {
  return { ...add, path, deletionVector, baseRowId: undefined, defaultRowCommitVersion: undefined };
}

function uriOf(path: string): string {
  const uri = encodePath(path)
    .replaceAll('%3A', ':')
    .replace(/%5B([\da-f:]+)%5D/i, '[$1]');
  return uri.startsWith('/') ? `file://${uri}` : uri;
}

/** The same logical file, named by absolute paths. */
export function linked(add: Add, locate: (path: string) => string): Add {
  const vector = add.deletionVector;
  const path = vector && vectorPath(vector);
  const absolute = path ? { ...vector, storageType: 'p', pathOrInlineDv: uriOf(locate(path)) } : vector;
  return moved(add, uriOf(locate(decodePath(add.path))), absolute);
}

const VECTORS_AHEAD = 8;
const ROWS_PER_VECTOR_FILE = 4 * 1024 * 1024;

/** The logical files at the paths of their copies. Vectors are packed anew, as their files may hold others' too. */
export async function copied(
  adds: readonly Add[],
  { store, paths }: { store: Store; paths: ReadonlyMap<string, string> },
  put: (path: string, bytes: Bytes) => Promise<void>,
  context: Context,
): Promise<Add[]> {
  const vectors = new Map<Add, DeletionVector>();
  const waiting = new Map<Add, Rows>();
  let waitingRows = 0;
  const pack = async () => {
    const packed = packVectors([...waiting.values()]);
    await put(packed.path, packed.bytes);
    for (const [i, add] of [...waiting.keys()].entries()) vectors.set(add, packed.vectors[i]);
    waiting.clear();
    waitingRows = 0;
  };
  const masked = adds.filter(({ deletionVector }) => deletionVector);
  const read = async (add: Add, inner: Context) => ({
    add,
    rows: await readVector(store, add.path, add.deletionVector, inner),
  });
  for await (const { add, rows } of mapAhead(masked, { count: VECTORS_AHEAD }, context, read)) {
    waiting.set(add, rows);
    waitingRows += rows.length;
    if (waitingRows >= ROWS_PER_VECTOR_FILE) await pack();
  }
  if (waiting.size > 0) await pack();
  return adds.map((add) => moved(add, encodePath(paths.get(decodePath(add.path)) as string), vectors.get(add)));
}
