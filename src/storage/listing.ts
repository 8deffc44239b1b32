import { prefixOf } from './paths.ts';
import type { Listing, ListRequest, StoredFile } from './store.ts';

export type Entry = FileEntry | FolderEntry;

interface FileEntry {
  readonly name: string;
  /** Resolves to `undefined` when the file has gone in the meantime. */
  describe(): Promise<Omit<StoredFile, 'path'> | undefined>;
}

interface FolderEntry {
  readonly name: string;
  entries(): Promise<readonly Entry[]>;
}

/** How many files of a folder are asked for their size and time at once. */
const DESCRIBED_AT_ONCE = 64;

/** Lists `folder` from a flat set of files, of which any may lie elsewhere. */
export function listFlat(all: Iterable<StoredFile>, folder: string, request: ListRequest = {}): Listing {
  const { recursive, after = '', signal } = request;
  signal?.throwIfAborted();
  const prefix = prefixOf(folder);
  const files: StoredFile[] = [];
  const folders = new Set<string>();
  for (const file of all) {
    if (!file.path.startsWith(prefix)) continue;
    const slash = recursive ? -1 : file.path.indexOf('/', prefix.length);
    if (slash < 0 && file.path > after) files.push(file);
    if (slash >= 0 && file.path.slice(0, slash + 1) > after) folders.add(file.path.slice(0, slash));
  }
  return sorted(files, folders);
}

/** Lists `folder` from its entries. Only the files that are returned are asked for their size and time. */
export async function listTree(entries: readonly Entry[], folder: string, request: ListRequest = {}): Promise<Listing> {
  const { recursive, after = '', signal } = request;
  const files: StoredFile[] = [];
  const folders: string[] = [];

  async function visit(siblings: readonly Entry[], prefix: string): Promise<void> {
    const wanted: FileEntry[] = [];
    for (const entry of siblings) {
      signal?.throwIfAborted();
      const path = prefix + entry.name;
      if ('describe' in entry) {
        if (path > after) wanted.push(entry);
      } else if (recursive) await visit(await entry.entries(), `${path}/`);
      else if (`${path}/` > after) folders.push(path);
    }
    for (let start = 0; start < wanted.length; start += DESCRIBED_AT_ONCE) {
      signal?.throwIfAborted();
      const described = wanted.slice(start, start + DESCRIBED_AT_ONCE).map(async (entry) => {
        const details = await entry.describe();
        if (details) files.push({ path: prefix + entry.name, ...details });
      });
      await Promise.all(described);
    }
  }

  await visit(entries, prefixOf(folder));
  return sorted(files, folders);
}

function sorted(files: StoredFile[], folders: Iterable<string>): Listing {
  return { files: files.sort((a, b) => (a.path < b.path ? -1 : 1)), folders: [...folders].sort() };
}
