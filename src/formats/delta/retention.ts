import { mapAhead } from '../../model/concurrency.ts';
import type { StoredFile } from '../../storage/store.ts';
import { decodePath, type FileAction } from './actions.ts';
import { readCommit } from './commit-file.ts';
import { vectorPath } from './deletion-vectors.ts';
import { COMMITS_AHEAD, type LogReader, versions } from './log-reader.ts';
import { tombstones } from './log-replay.ts';
import type { DeltaSnapshot } from './snapshot.ts';

/** Which versions a span of time covers, and which files those versions need. */

/** The last commit that the store had at a time. Once one commit is later, all after it count as later too. */
export function versionStoredAt(commits: ReadonlyMap<number, StoredFile>, time: number): number | undefined {
  let found: number | undefined;
  for (const [version, { modified }] of commits) {
    if (modified === undefined || modified > time) break;
    found = version;
  }
  return found;
}

/** The data file of an action, and the file of its deletion vector. */
export function pathsOf({ path, deletionVector }: Pick<FileAction, 'path' | 'deletionVector'>): string[] {
  const vector = deletionVector && vectorPath(deletionVector);
  return vector ? [decodePath(path), vector] : [decodePath(path)];
}

/** A file of an earlier version is still in the latest, or else a commit in between has removed it. */
export async function filesFrom(reader: LogReader, latest: DeltaSnapshot, oldest?: number): Promise<Set<string>> {
  const { store, context } = reader;
  const paths = new Set<string>();
  const note = (action: Parameters<typeof pathsOf>[0]) => {
    for (const path of pathsOf(action)) paths.add(path);
  };
  for (const { adds, rows } of (await latest.files(context)).parts) {
    const [path, vector] = [adds.reader('path'), adds.reader('deletionVector')];
    for (const row of rows) note({ path: path(row), deletionVector: vector(row) });
  }

  const [first = latest.version + 1] =
    oldest === undefined ? ((await reader.list(0))?.commits.keys() ?? []) : [oldest + 1];
  let isComplete = oldest !== undefined || first === 0;
  // The reader would keep every commit in memory.
  const commits = mapAhead(versions(first, latest.version), { count: COMMITS_AHEAD }, context, (version, inner) =>
    readCommit(store, version, inner),
  );
  for await (const commit of commits) {
    isComplete &&= commit !== undefined;
    for (const { add, remove, cdc } of commit?.actions ?? []) {
      const action = add ?? remove ?? cdc;
      if (action) note(action);
    }
  }
  // Tombstones stand in for the commits that have been cleaned away.
  if (!isComplete) for (const remove of await tombstones(latest.log, context)) note(remove);
  return paths;
}
