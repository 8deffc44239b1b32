import type { Format } from '../formats/format.ts';
import { collect, mapAhead } from '../model/concurrency.ts';
import type { Context } from '../model/context.ts';
import { LakeError } from '../model/errors.ts';
import type { Listing, ListRequest, Store } from '../storage/store.ts';
import { writerOf } from '../storage/writer-of.ts';

/** Tables as folders of a store: claiming one for a new table, finding them, and dropping one. */

export async function listFolder(store: Store, folder: string, request: ListRequest): Promise<Listing> {
  const listing = await store.list(folder, request);
  if (listing) return listing;
  throw new LakeError(
    'Unsupported',
    `${store.location} cannot be listed, which this needs. Allow listing, or use another store.`,
  );
}

/** Marks a folder while its first data files are written, so that they are not taken for someone else's. */
const CLAIM = '_lakelet_creating';
/** What desktops leave in folders that their users take for empty. */
const LITTER = /^(\.DS_Store|Thumbs\.db|desktop\.ini|\.gitkeep)$/;

/** Fails unless the folder is empty, or holds only what an unfinished `create` wrote. */
export async function checkVacant(store: Store, context: Context): Promise<void> {
  const { files, folders } = await listFolder(store, '', context);
  if (files.some(({ path }) => path.startsWith(CLAIM))) return;
  let stranger = files.find(({ path }) => !LITTER.test(path))?.path;
  for (const folder of folders)
    stranger ??= (await listFolder(store, folder, { ...context, recursive: true })).files[0]?.path;
  if (stranger === undefined) return;
  throw new LakeError(
    'InvalidInput',
    `${store.location} is no table, but holds other files, such as ${stranger}. Create the table in an empty folder.`,
  );
}

/** Holds a claim on the folder while `create` runs. A table that was made has no more use for any claim. */
export async function whileClaimed<T>(store: Store, context: Context, create: () => Promise<T>): Promise<T> {
  const writer = writerOf(store);
  let claims = [`${CLAIM}_${crypto.randomUUID()}`];
  try {
    await writer.put(claims[0], new Uint8Array(1), context);
    const result = await create();
    const listing = await store.list('').catch(() => undefined);
    claims = listing?.files.map(({ path }) => path).filter((path) => path.startsWith(CLAIM)) ?? claims;
    return result;
  } finally {
    await writer.delete(claims).catch(() => {});
  }
}

const MAX_DEPTH = 16;

/** The paths of the tables in a folder, at any depth. The folder itself is `''`. */
export async function findTables(store: Store, format: Format, context: Context): Promise<string[]> {
  const tables: string[] = [];
  let level = [''];
  for (let depth = 0; level.length > 0 && depth <= MAX_DEPTH; depth++) {
    const search = mapAhead(level, { count: 16 }, context, async (folder, inner) => {
      const { folders } = await listFolder(store, folder, inner);
      if (!folders.includes(`${folder && `${folder}/`}${format.metadataFolder}`)) return folders;
      tables.push(folder);
      return [];
    });
    level = (await collect(search)).flat();
  }
  return tables.sort();
}

/** Deletes a table's folder. Its metadata goes last, so that a drop which is interrupted can be run again. */
export async function dropTable(store: Store, format: Format, context: Context): Promise<void> {
  const writer = writerOf(store);
  const paths = (await listFolder(store, '', { ...context, recursive: true })).files.map(({ path }) => path);
  if (!(await format.holdsTable(store, context))) {
    throw new LakeError('TableNotFound', `${store.location} holds no table, so nothing was deleted.`);
  }
  const own = `${format.metadataFolder}/`;
  const inner = paths.find((path) => path.includes(`/${own}`));
  if (inner !== undefined) {
    const folder = inner.slice(0, inner.indexOf(`/${own}`));
    throw new LakeError('InvalidInput', `${store.location} has another table inside, at ${folder}. Drop that first.`);
  }
  const isMetadata = (path: string) => path.startsWith(own);
  // From here on an abort would leave half a table.
  await writer.delete(paths.filter((path) => !isMetadata(path)));
  // The newest commit shows that this is a table for as long as anything is left.
  const isCommit = (path: string) => Number(/\d\.json$/.test(path));
  await writer.delete(paths.filter(isMetadata).sort((a, b) => isCommit(a) - isCommit(b)));
}
