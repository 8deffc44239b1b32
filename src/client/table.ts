import type { Handle } from '../engine/handles.ts';
import type { OpenTable, TableInfo, WriteParams } from '../engine/service.ts';
import { type CommitOptions, checkCount, checkOptions } from '../model/options.ts';
import type { CommitResult, HistoryEntry, Version } from '../model/table.ts';
import { type Abortable, COMMIT_OPTIONS, commitOptionsOf, invalid, momentOf, type Time } from './arguments.ts';
import { BatchWriter, type BatchWriterOptions } from './batch-writer.ts';
import type { Lend } from './connection.ts';
import type { ReadOptions, Session } from './reader.ts';
import type { Result } from './result.ts';
import { Snapshot } from './snapshot.ts';
import { Transaction } from './transaction.ts';
import { announceCommit, type WatchOptions, watch } from './watch.ts';
import { Writer } from './writer.ts';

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
export class Table extends Writer<CommitResult, CommitOptions> {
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

  /**
   * Puts several writes into one commit. The callback runs once, and sees its own writes when it reads through its
   * argument. If it throws, if one of its writes fails, or if another writer conflicts, nothing is changed.
   */
  async transaction(
    work: (transaction: Transaction) => unknown,
    options: CommitOptions & Abortable = {},
  ): Promise<CommitResult> {
    checkOptions(options, 'transaction', COMMIT_OPTIONS);
    if (typeof work !== 'function') throw invalid('`transaction` takes a function, which is given the transaction.');
    const params = { table: this.#table, options: commitOptionsOf(options) };
    const begun = await this.session.connection.read('begin', () => params, options.signal);
    if ('skipped' in begun) return begun.skipped;
    return this.#announced(await Transaction.run(this.session, begun.handle, work, options.signal));
  }

  /** A stream that appends numbered batches, each exactly once, however often the page reloads or a batch is sent. */
  writer(options: BatchWriterOptions): BatchWriter {
    return new BatchWriter(this, options);
  }

  /** Yields each commit that comes after this call: at once from this origin's tabs, and by polling from elsewhere. */
  watch(options: WatchOptions = {}): AsyncGenerator<HistoryEntry, void, undefined> {
    return watch(this.session.connection, this.#table, this, options);
  }

  /** @internal */
  protected override async submit(params: (lend: Lend) => WriteParams, options: CommitOptions & Abortable) {
    const fixed = { table: this.#table, options: commitOptionsOf(options) };
    return this.#announced(
      await this.session.connection.write('write', (lend) => ({ ...params(lend), ...fixed }), options.signal),
    );
  }

  /** @internal */
  protected override get commonOptions(): readonly string[] {
    return COMMIT_OPTIONS;
  }

  #announced(result: CommitResult): CommitResult {
    if (result.committed) announceCommit(this.location);
    return result;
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
