import { isObject } from '../../formats/delta/json.ts';
import type { Context } from '../../model/context.ts';
import { LakeError } from '../../model/errors.ts';
import { LITTER, listFolder } from '../../operations/folders.ts';
import { matcherOf } from '../../operations/vacuum-plan.ts';
import type { Store, StoredFile } from '../../storage/store.ts';
import { writerOf } from '../../storage/writer-of.ts';

/** The record of which files in a folder `publish` wrote, and so may delete. The layout is in docs/hosting.md. */

export const MANIFEST = '_lakelet_published';
export const NO_JEKYLL = '.nojekyll';
const LAYOUT = 1;
/** Rewritten files get their names as they are written, so an unfinished manifest cannot list them. */
const REWRITTEN = /(?:^|\/)part-[\da-f-]{36}\.parquet$/;

interface Manifest {
  readonly files: readonly string[];
  /** Set while a run is under way, and left so by one that dies. */
  readonly unfinished: boolean;
}

export function writeManifest(store: Store, manifest: Manifest): Promise<void> {
  return writerOf(store).put(MANIFEST, new TextEncoder().encode(JSON.stringify({ layout: LAYOUT, ...manifest })));
}

/** A manifest that cannot be understood vouches for no file. */
async function readManifest(store: Store, context: Context): Promise<Manifest | undefined> {
  const bytes = await store.read(MANIFEST, { ...context, fresh: true });
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return undefined;
  }
  if (!isObject(json) || json.layout !== LAYOUT || !Array.isArray(json.files)) return undefined;
  return { files: json.files.map(String), unfinished: json.unfinished === true };
}

/** The files of the publication in a folder, sorted by path. It fails if the folder holds any others. */
export async function publishedFiles(store: Store, context: Context): Promise<StoredFile[]> {
  const [listing, manifest] = await Promise.all([
    listFolder(store, '', { ...context, recursive: true }),
    readManifest(store, context),
  ]);
  const isHarmless = (path: string) =>
    path === NO_JEKYLL || (manifest && path === MANIFEST) || LITTER.test(path.slice(path.lastIndexOf('/') + 1));
  const files = listing.files.filter(({ path }) => !isHarmless(path));
  const isListed = matcherOf(manifest?.files ?? []);
  const stranger = files.find(({ path }) => !isListed(path) && !(manifest?.unfinished && REWRITTEN.test(path)));
  if (stranger === undefined) return files;
  throw new LakeError(
    'InvalidInput',
    `${store.location} holds files that \`publish\` did not write, such as ${stranger.path}. Nothing was changed; ` +
      'publish to a folder of its own, which is empty or holds only an earlier publication.',
  );
}
