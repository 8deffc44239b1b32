import type { StoreWriter } from './store.ts';

const LANES = 8;
const MAX_CHUNK = 256;

/**
 * Deletes files in any order, in several lanes at once, as a store that keeps the order takes a round trip for each.
 * Nothing is still under way when it settles. `onDeleted` is told the size of each chunk that is done.
 */
export async function deleteFiles(
  writer: StoreWriter,
  paths: readonly string[],
  onDeleted?: (count: number) => Promise<void>,
): Promise<void> {
  const size = Math.min(Math.ceil(paths.length / LANES), MAX_CHUNK);
  const failures: unknown[] = [];
  let next = 0;
  const lane = async () => {
    while (next < paths.length && failures.length === 0) {
      const chunk = paths.slice(next, next + size);
      next += size;
      await writer.delete(chunk);
      await onDeleted?.(chunk.length);
    }
  };
  await Promise.all(Array.from({ length: LANES }, () => lane().catch((error) => failures.push(error))));
  if (failures.length > 0) throw failures[0];
}
