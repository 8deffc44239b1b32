import type { StoredFile } from '../../storage/store.ts';
import { isCount, isObject } from './json.ts';
import { type CheckpointFiles, LOG_FOLDER, parseHint, sortLogFiles } from './log-files.ts';

/**
 * The file that `publish` leaves in the log for hosts that cannot list it. It only says what to ask for, and whatever
 * it says is confirmed by reading the files that it names. The layout is described in docs/hosting.md.
 */

export const LOG_INDEX = `${LOG_FOLDER}/_lakelet_index`;
const LAYOUT = 1;

export interface LogIndex {
  /** The last version when the index was written. */
  readonly version: number;
  /** Newest first. */
  readonly checkpoints: readonly CheckpointFiles[];
}

/** The index of a log that ends at `version` and consists of `files`. */
export function formatLogIndex(version: number, files: readonly StoredFile[]): string {
  const parts = sortLogFiles(files).checkpoints.flatMap((checkpoint) => checkpoint.parts);
  const checkpoints = Object.fromEntries(parts.map(({ path, size }) => [path.slice(LOG_FOLDER.length + 1), size]));
  return JSON.stringify({ layout: LAYOUT, version, checkpoints });
}

/** An index that makes no sense, or has another layout, counts as none. */
export function parseLogIndex(text: string): LogIndex | undefined {
  const index = parseHint(text);
  if (index?.layout !== LAYOUT || !isObject(index.checkpoints)) return undefined;
  const files = Object.entries(index.checkpoints).map(([name, size]) => ({
    path: `${LOG_FOLDER}/${name}`,
    size: isCount(size) ? size : undefined,
  }));
  const checkpoints = sortLogFiles(files).checkpoints.filter(({ version }) => version <= index.version);
  return { version: index.version, checkpoints };
}
