import type { Context } from '../../model/context.ts';
import { LakeError, located } from '../../model/errors.ts';
import type { Moment } from '../../model/table.ts';
import type { TableFiles } from '../../scan/helpers.ts';
import { timeOf, versionAt } from './history.ts';
import { LogReader } from './log-reader.ts';
import { advance, type LogState, replay } from './log-replay.ts';
import { findEnd, findEndFrom, type LogEnd, readSegment } from './log-segment.ts';
import { type DeltaSnapshot, snapshotOf } from './snapshot.ts';

interface Latest {
  readonly snapshot: DeltaSnapshot;
  readonly end: LogEnd;
}

/** Turns the log into snapshots. It keeps the latest, and checks it against the store before each use. */
export class DeltaLog {
  readonly table: TableFiles;
  #known?: Latest;

  constructor(table: TableFiles) {
    this.table = table;
  }

  reader(context: Context): LogReader {
    return new LogReader(this.table, context);
  }

  async latest(reader: LogReader): Promise<DeltaSnapshot> {
    return (await this.#refresh(reader)).snapshot;
  }

  async snapshot(reader: LogReader, { version, timestamp }: Moment): Promise<DeltaSnapshot> {
    const { snapshot, end } = await this.#refresh(reader);
    const wanted = timestamp === undefined ? version : await versionAt(reader, snapshot, timestamp);
    if (wanted === undefined || wanted === snapshot.version) return snapshot;
    if (wanted > snapshot.version) throw noSuchVersion(reader, wanted, snapshot.version);
    return load(reader, end, wanted);
  }

  async #refresh(reader: LogReader): Promise<Latest> {
    const known = this.#known;
    this.#known = (known && (await extend(reader, known))) ?? (await loadLatest(reader));
    return this.#known;
  }
}

export function noSuchVersion({ store }: LogReader, version: number, latest: number): LakeError {
  return new LakeError('VersionNotFound', `${store.location} has no version ${version}. Its latest is ${latest}.`);
}

/**
 * Adds new commits to a known snapshot. That is right only if its commit is still there unchanged and no new
 * checkpoint has come, for otherwise the log may have been cleaned past it, or the table made anew.
 */
async function extend(reader: LogReader, { snapshot, end: before }: Latest): Promise<Latest | undefined> {
  const [commit, end] = await Promise.all([
    reader.commit(snapshot.version),
    findEndFrom(reader, snapshot.log.checkpoint?.version ?? 0, snapshot.version),
  ]);
  if (commit === undefined || commit.text !== snapshot.commit?.text) return undefined;
  if (end.checkpoint !== before.checkpoint || end.version < snapshot.version) return undefined;
  if (end.version === snapshot.version) return { snapshot, end };
  const commits = await reader.commits(snapshot.version + 1, end.version);
  const actions = commits.map((added) => added.actions);
  return { snapshot: await stamp(reader, advance(snapshot.log, actions), end, end.version), end };
}

async function loadLatest(reader: LogReader): Promise<Latest> {
  const end = await findEnd(reader);
  if (end.version >= 0) return { snapshot: await load(reader, end, end.version), end };
  const hosting =
    ' Check the URL. On GitHub Pages add a `.nojekyll` file, as Jekyll drops folders that start with `_`. ' +
    'A table whose first commits were cleaned away needs its `_last_checkpoint` here, or `lakelet publish`.';
  const advice = end.freshness === 'probed' ? hosting : " Give the folder that holds the table's `_delta_log`.";
  throw new LakeError('TableNotFound', `${reader.store.location} holds no Delta table: no log is there.${advice}`);
}

async function load(reader: LogReader, end: LogEnd, version: number): Promise<DeltaSnapshot> {
  reader.commit(version);
  const { checkpoint, commits } = await readSegment(reader, end, version);
  const actions = commits.map((commit) => commit.actions);
  let log: LogState;
  try {
    log = replay(checkpoint, actions);
  } catch (error) {
    throw located(reader.store.location, error);
  }
  return stamp(reader, log, end, version);
}

async function stamp(reader: LogReader, log: LogState, end: LogEnd, version: number): Promise<DeltaSnapshot> {
  const commit = await reader.commit(version);
  const snapshot = snapshotOf(reader.store, log, { version, freshness: end.freshness, commit });
  const timestamp = commit && (await timeOf(reader, snapshot, commit, Math.min(end.from, version)));
  return { ...snapshot, timestamp };
}
