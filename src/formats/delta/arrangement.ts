import type { Arrangement, Ordering } from '../transaction.ts';
import type { Add } from './actions.ts';
import type { DeltaSnapshot } from './snapshot.ts';

/** How `optimize` marks the files that it has ordered. The tags are Spark's, so each knows the other's work. */

const PROVIDER = 'liquid';

export function orderingMembers({ clusterBy }: DeltaSnapshot, { run, columns, fileSize }: Ordering): Partial<Add> {
  const tags = { ZCUBE_ID: run, ZCUBE_ZORDER_BY: columns, OPTIMIZE_TARGET_SIZE: String(fileSize) };
  return clusterBy?.length ? { tags, clusteringProvider: PROVIDER } : { tags };
}

export function arrangementOf({ tags, deletionVector, clusteringProvider }: Add): Arrangement {
  const { ZCUBE_ID: run, ZCUBE_ZORDER_BY: columns, OPTIMIZE_TARGET_SIZE: fileSize } = tags ?? {};
  return {
    maskedRows: deletionVector?.cardinality ?? 0,
    ordering: run && columns ? { run, columns, fileSize: fileSize ? Number(fileSize) : undefined } : undefined,
    isForeign: (clusteringProvider ?? PROVIDER) !== PROVIDER,
  };
}
