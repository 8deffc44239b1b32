import type { Handle } from '../engine/handles.ts';
import type { OpenTable, TableInfo } from '../engine/service.ts';
import { type CommitOptions, checkCount, checkOptions } from '../model/options.ts';
import type { CommitResult, HistoryEntry, Version } from '../model/table.ts';
import { type Abortable, COMMIT_OPTIONS, commitOptionsOf, invalid, momentOf, type Time } from './arguments.ts';
import { type Input, InputReader } from './input.ts';
import { Reader, type ReadOptions, type Session } from './reader.ts';
import type { Result } from './result.ts';
import { Snapshot } from './snapshot.ts';

export interface SnapshotOptions extends Abortable {
  readonly version?: Version;
  /** Gives the version that was current at this time. */
  readonly timestamp?: Time;
}

export interface HistoryOptions extends Abortable {
  /** At most this many commits. */
  readonly limit?: number;
}

export interface ChangesOptions extends Omit<ReadOptions, 'limit' | 'skipping'> {
  /** The first version, or a time: the first commit at or after it. */
  readonly from: Version | Date | string;
  /** The last version, or a time: the last commit at or before it. The default is the latest. */
  readonly to?: Version | Date | string;
}

/** A table. Each call works on the version that is the latest at that moment. */
export class Table extends Reader {
  /** Where the table is, without any credentials. */
  readonly location: string;
  readonly format: string;
  readonly #table: Handle<OpenTable>;

  /** @internal */
  constructor(session: Session, { handle, location, format }: TableInfo) {
    super(session, handle);
    this.#table = handle;
    this.location = location;
    this.format = format;
  }

  /** Pins a version: the one given by number or by time, or else the latest. */
  async snapshot(options: SnapshotOptions = {}): Promise<Snapshot> {
    checkOptions(options, 'snapshot', ['version', 'timestamp', 'signal']);
    const params = { table: this.#table, at: momentOf(options) };
    return new Snapshot(this.session, await this.session.connection.read('snapshot', () => params, options.signal));
  }

  /** The commits that the log still holds, newest first. */
  async history(options: HistoryOptions = {}): Promise<HistoryEntry[]> {
    checkOptions(options, 'history', ['limit', 'signal']);
    checkCount(options.limit, 'limit');
    const params = { table: this.#table, limit: options.limit ?? Number.POSITIVE_INFINITY };
    return this.session.connection.read('history', () => params, options.signal);
  }

  /**
   * The rows that a range of commits changed, both ends included, with `_change_type`, `_commit_version` and
   * `_commit_timestamp`. It works without the change data feed too; an update then shows as a delete and an insert.
   */
  async changes(options: ChangesOptions): Promise<Result> {
    return this.gather(options, rangeOf(options, 'changes'));
  }

  /** As {@link changes}, a batch at a time. */
  async *streamChanges(options: ChangesOptions): AsyncGenerator<Result, void, undefined> {
    yield* this.batches(options, rangeOf(options, 'streamChanges'));
  }

  /** Adds rows, all of them or none. */
  async append(input: Input, options: CommitOptions & Abortable = {}): Promise<CommitResult> {
    checkOptions(options, 'append', COMMIT_OPTIONS);
    const reader = new InputReader(input);
    const params = { table: this.#table, write: { kind: 'append' } as const, options: commitOptionsOf(options) };
    return this.session.connection
      .write('write', (lend) => ({ ...params, source: lend(reader.next) }), options.signal)
      .finally(() => reader.close());
  }
}

function rangeOf(options: ChangesOptions, method: string) {
  checkOptions(options, method, ['from', 'to', 'columns', 'where', 'onProgress', 'signal']);
  if (options.from === undefined) throw invalid(`${method} needs \`from\`: the first version, or a time.`);
  const moment = (at: ChangesOptions['to']) =>
    // A version that came as text, from a form or a URL, must not be read as a year.
    momentOf(
      typeof at === 'number' || (typeof at === 'string' && /^\d+$/.test(at))
        ? { version: at as number }
        : { timestamp: at },
    );
  return { from: moment(options.from), to: moment(options.to) };
}
