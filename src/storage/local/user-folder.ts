import { listFlat } from '../listing.ts';
import { checkPath, nameOf, randomId } from '../paths.ts';
import type { DroppedFile } from '../place.ts';
import type { Store } from '../store.ts';
import { access, readBlob } from './access.ts';
import { DirectoryReader } from './directory.ts';

// A browser does not tell where on the disk a folder is. The random part of a location keeps two folders of one name
// from sharing a cache.

/** A folder that the user picked. It shows later changes on the disk. */
export function openPickedStore(handle: FileSystemDirectoryHandle): Store {
  const location = `folder://${randomId()}${handle.name && `/${handle.name}`}`;
  const reader = new DirectoryReader(location, async () => handle);
  return {
    location,
    remote: false,
    fixed: false,
    keepsCommitTimes: false,
    read: (path, request) => reader.read(path, request),
    list: (folder, request) => reader.list(folder, request),
  };
}

/** The files of a folder, as they were when the user dropped it. */
export function openDroppedStore(dropped: readonly DroppedFile[]): Store {
  const location = `folder://${randomId()}`;
  const files = new Map(dropped.map(({ path, file }) => [checkPath(path), file]));
  const listed = Array.from(files, ([path, file]) => ({ path, size: file.size, modified: file.lastModified }));
  return {
    location,
    remote: false,
    fixed: true,
    keepsCommitTimes: false,
    read(path, request = {}) {
      const subject = nameOf(location, path);
      return access(subject, request, async () => {
        const file = files.get(checkPath(path));
        return file && readBlob(file, request.range, subject);
      });
    },
    list: async (folder, request) => listFlat(listed, folder, request),
  };
}
