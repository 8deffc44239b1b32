import type { Action } from './actions.ts';
import { isEnabled, type Layout } from './layout.ts';
import type { LogState } from './log-replay.ts';

export const ROW_TRACKING_DOMAIN = 'delta.rowTracking';

export const assignsRowIds = (layout: Layout): boolean =>
  layout.features.has('rowTracking') && !isEnabled(layout, 'delta.rowTrackingSuspended');

export function rowIdMark(state: Pick<LogState, 'domains'> | undefined): number {
  const configuration = state?.domains.get(ROW_TRACKING_DOMAIN)?.configuration;
  return configuration === undefined ? -1 : JSON.parse(configuration).rowIdHighWaterMark;
}

/** Gives fresh row ids to the added files that have none, and raises the table's mark past all that are added. */
export function assignRowIds(actions: readonly Action[], version: number, before: LogState | undefined): Action[] {
  const recordsOf = (stats: string | null | undefined): number => JSON.parse(stats ?? '{}').numRecords;
  const oldMark = rowIdMark(before);
  // A file that is restored or cloned brings its ids along.
  let mark = actions.reduce((highest, { add }) => {
    const last = typeof add?.baseRowId === 'number' ? add.baseRowId + recordsOf(add.stats) - 1 : -1;
    return Math.max(last, highest);
  }, oldMark);
  const assigned = actions.map((action): Action => {
    const { add } = action;
    if (!add || typeof add.baseRowId === 'number') return action;
    const baseRowId = mark + 1;
    mark += recordsOf(add.stats);
    return { add: { ...add, baseRowId, defaultRowCommitVersion: version } };
  });
  if (mark === oldMark) return assigned;
  const configuration = JSON.stringify({ rowIdHighWaterMark: mark });
  return [...assigned, { domainMetadata: { domain: ROW_TRACKING_DOMAIN, configuration, removed: false } }];
}
