import type { Batch } from '../columns/column.ts';
import type { RowSource } from '../columns/row-source.ts';
import type { TableLog, TableState } from '../formats/format.ts';
import type { Summary } from '../formats/transaction.ts';
import { unlessAborted } from '../model/concurrency.ts';
import { LakeError } from '../model/errors.ts';
import type { AccessOptions, S3Options } from '../model/location.ts';
import type { CommitOptions } from '../model/options.ts';
import type { CommitResult, HistoryEntry, Moment, Progress, Version } from '../model/table.ts';
import type { Scalar } from '../model/types.ts';
import type { Assignment, LiteralSource } from '../operations/assignments.ts';
import { changeFields, scanChanges } from '../operations/changes.ts';
import { type CreateRequest, define } from '../operations/create.ts';
import type { Clause } from '../operations/merge/request.ts';
import type { Caller } from '../operations/row-writer.ts';
import { alreadyApplied, transact } from '../operations/transact.ts';
import { perform, type Write, type WriteInputs } from '../operations/write.ts';
import type { TableFiles } from '../scan/helpers.ts';
import { count, planFiles, type ScanRequest, scan } from '../scan/scan.ts';
import type { OpenStore } from '../storage/open.ts';
import type { Place } from '../storage/place.ts';
import type { Borrowed, Call, Lent } from './call.ts';
import { type Handle, Handles } from './handles.ts';
import { OpenTransaction } from './open-transaction.ts';
import { HelperPool, type HelperSource } from './pool.ts';
import { bindQuery, type Delivery, deliver, gather, progressOf, type Query } from './reading.ts';
import { type IfExists, type TableEntry, TablePlace } from './tables.ts';

/** What the engine is handed by the place that it runs in. */
export interface Platform {
  readonly openStore: OpenStore;
  readonly helpers: HelperSource;
}

/** A place and how to reach it. */
export interface Access extends Omit<AccessOptions, 's3'> {
  readonly place: Place;
  readonly s3?: Omit<S3Options, 'sign'> & { readonly sign?: Lent<NonNullable<S3Options['sign']>> };
}

/** What can be read: a table at whichever version is its latest, one version of it, or a transaction's view of it. */
export interface Readable {
  readonly table: TableFiles;
  state(call: Call): TableState | Promise<TableState>;
  noteRead?(request: Pick<ScanRequest, 'files' | 'filter'>): void;
}

export interface OpenTable extends Readable {
  readonly log: TableLog;
}

export interface TableInfo {
  readonly handle: Handle<OpenTable>;
  readonly location: string;
  readonly format: string;
}

export interface SnapshotInfo extends Omit<TableState, 'files' | 'appVersion'> {
  readonly handle: Handle<Readable>;
}

/** How far a watcher has come. */
export interface Mark {
  readonly id?: string;
  readonly version: Version;
}

export interface FileInfo {
  readonly path: string;
  readonly size?: number;
  readonly rowCount?: number;
  readonly partition: ReadonlyMap<string, Scalar>;
  readonly hasDeletes: boolean;
}

export interface ReadParams {
  readonly from: Handle<Readable>;
  readonly query: Query;
  /** Set to read the table's changes in place of its rows. */
  readonly changes?: { readonly from: Moment; readonly to: Moment };
  readonly onProgress?: Lent<(progress: Progress) => void>;
}

/** What a write leaves in the page, for the engine to call on. */
export interface Lendings {
  readonly rows?: Lent<RowSource>;
  readonly literals?: Lent<LiteralSource>;
  readonly onProgress?: Lent<(progress: Progress) => void>;
}

export interface WriteParams extends Lendings {
  readonly write: Write;
}

export type { Assignment, Clause, Write };

/** Everything that the page can ask of the engine. */
export class Service {
  readonly #openStore: OpenStore;
  readonly #pool: HelperPool;
  readonly #borrow: <F>(lent: Lent<F>) => Borrowed<F>;
  readonly #handles = new Handles();

  constructor(platform: Platform, borrow: <F>(lent: Lent<F>) => Borrowed<F>) {
    this.#openStore = platform.openStore;
    this.#pool = new HelperPool(platform.helpers);
    this.#borrow = borrow;
  }

  preload(): Promise<void> {
    return this.#pool.warm();
  }

  close(): void {
    this.#pool.close();
  }

  release(handle: number): void {
    this.#handles.release(handle);
  }

  async open(access: Access, call: Call): Promise<TableInfo> {
    const place = this.#placeOf(access);
    this.#pool.warm().catch(() => {});
    return this.#hold(place, await place.open(call));
  }

  async create(
    params: Lendings & { access: Access; request: CreateRequest; ifExists: IfExists; options: CommitOptions },
    call: Call,
  ): Promise<TableInfo> {
    const place = this.#placeOf(params.access);
    this.#pool.warm().catch(() => {});
    const rows = params.rows === undefined ? undefined : this.#inputs(params, call).rows;
    const definition = () => define(params.request, rows);
    return this.#hold(
      place,
      await place.create(definition, params.ifExists, params.options, this.#caller(params, call)),
    );
  }

  list(access: Access, call: Call): Promise<TableEntry[]> {
    return this.#placeOf(access).list(call);
  }

  drop(access: Access, call: Call): Promise<void> {
    return this.#placeOf(access).drop(call);
  }

  async snapshot({ table, at }: { table: Handle<OpenTable>; at: Moment }, call: Call): Promise<SnapshotInfo> {
    const { log } = this.#handles.get(table);
    const state = await log.snapshot(at, call);
    // The checkpoint that lists the files may be cleaned away while the snapshot is held.
    await state.files(call);
    const handle = this.#handles.hold<Readable>({ table: log.table, state: () => state });
    const { id, version, timestamp, freshness, schema, partitionBy, clusterBy, properties, description } = state;
    return { handle, id, version, timestamp, freshness, schema, partitionBy, clusterBy, properties, description };
  }

  history({ table, limit }: { table: Handle<OpenTable>; limit: number }, call: Call): Promise<HistoryEntry[]> {
    return this.#handles.get(table).log.history({ limit }, call);
  }

  /** Where the table stands, and the commits since an earlier such answer, oldest first. */
  async news({ table, since }: { table: Handle<OpenTable>; since?: Mark }, call: Call) {
    const { log } = this.#handles.get(table);
    const { id, version } = await log.snapshot({}, call);
    const { location, remote } = log.table.store;
    if (since && (since.id ?? id) !== id) {
      throw new LakeError('Conflict', `${location} was dropped and made anew while it was watched.`);
    }
    const range = { limit: Number.POSITIVE_INFINITY, after: since?.version };
    const commits = since && version > since.version ? (await log.history(range, call)).reverse() : [];
    const mark: Mark = { id, version: commits.at(-1)?.version ?? Math.max(version, since?.version ?? version) };
    return { mark, commits, remote };
  }

  async read(params: ReadParams & { budget: number }, call: Call): Promise<Delivery> {
    const { fields, batches } = await this.#scan(params, call);
    return deliver(fields, await gather(fields, batches, params.budget), call);
  }

  async *stream(params: ReadParams, call: Call): AsyncGenerator<Delivery> {
    const { fields, batches } = await this.#scan(params, call);
    for await (const batch of batches) yield deliver(fields, [batch], call);
  }

  async count({ from, query }: ReadParams, call: Call): Promise<number> {
    const { table, request } = await this.#plan(from, query, call);
    return count(table, request, call);
  }

  async files({ from, query }: ReadParams, call: Call): Promise<{ schema: TableState['schema']; files: FileInfo[] }> {
    const { request } = await this.#plan(from, query, call);
    const files = Array.from(planFiles(request), (index) => {
      const { path, size, constants, selection } = request.files.at(index);
      return { path, size, rowCount: request.files.rowCount(index), partition: constants, hasDeletes: !!selection };
    });
    return { schema: { fields: request.schema }, files };
  }

  async appVersion(
    { from, appId }: { from: Handle<Readable>; appId: string },
    call: Call,
  ): Promise<number | undefined> {
    return (await this.#handles.get(from).state(call)).appVersion(appId);
  }

  /** One operation as one commit. */
  async write(
    params: WriteParams & { table: Handle<OpenTable>; options: CommitOptions },
    call: Call,
  ): Promise<CommitResult> {
    const transaction = await this.#handles.get(params.table).log.begin(call);
    const scope = { ...this.#caller(params, call), transaction, shared: false };
    return transact(transaction, params.options, call, () => perform(scope, params.write, this.#inputs(params, call)));
  }

  /** Starts a transaction of several operations, unless `options.txn` shows that it has been committed already. */
  async begin(
    { table, options }: { table: Handle<OpenTable>; options: CommitOptions },
    call: Call,
  ): Promise<{ handle: Handle<OpenTransaction> } | { skipped: CommitResult }> {
    const transaction = await this.#handles.get(table).log.begin(call);
    const skipped = alreadyApplied(transaction, options);
    return skipped ? { skipped } : { handle: this.#handles.hold(new OpenTransaction(transaction, options)) };
  }

  stage(params: WriteParams & { transaction: Handle<OpenTransaction> }, call: Call): Promise<Summary['metrics']> {
    return this.#handles
      .get(params.transaction)
      .stage(this.#caller(params, call), params.write, this.#inputs(params, call));
  }

  commit(transaction: Handle<OpenTransaction>, call: Call): Promise<CommitResult> {
    return this.#handles.get(transaction).commit(call);
  }

  /** Ends a transaction, whether or not it was committed. */
  async end(transaction: Handle<OpenTransaction>): Promise<void> {
    const open = this.#handles.get(transaction);
    this.#handles.release(transaction);
    await open.abandon();
  }

  #placeOf({ place, s3, ...access }: Access): TablePlace {
    const options = { ...access, s3: s3 && { ...s3, sign: s3.sign === undefined ? undefined : this.#borrow(s3.sign) } };
    return new TablePlace(place, options, this.#openStore, this.#pool);
  }

  #hold({ store, format }: TablePlace, log: TableLog): TableInfo {
    const handle = this.#handles.hold<OpenTable>({ log, table: log.table, state: (call) => log.snapshot({}, call) });
    return { handle, location: store.location, format: format.name };
  }

  /** The page may never answer, as when its iterable stalls, and that must not hold up an abort. */
  #inputs({ rows, literals }: Lendings, { signal }: Call): WriteInputs {
    return {
      rows: (request) => unlessAborted(this.#borrow(rows as Lent<RowSource>)(request), signal),
      literals: this.#borrow(literals as Lent<LiteralSource>),
    };
  }

  #caller({ onProgress }: Pick<Lendings, 'onProgress'>, call: Call): Caller {
    let total = 0;
    const advance = async (rows: number) => {
      total += rows;
      if (onProgress !== undefined) await this.#borrow(onProgress)(progressOf(call, total));
      call.signal.throwIfAborted();
    };
    return { context: call, advance };
  }

  async #plan(from: Handle<Readable>, query: Query, call: Call) {
    const readable = this.#handles.get(from);
    const state = await readable.state(call);
    const bound = bindQuery(query, state.schema.fields);
    const request = { ...bound, files: await state.files(call) };
    readable.noteRead?.(request);
    return { table: readable.table, request };
  }

  async #scan({ from, query, changes, onProgress }: ReadParams, call: Call) {
    const { advance } = this.#caller({ onProgress }, call);
    async function* reported(batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
      for await (const batch of batches) {
        await advance(batch.length);
        yield batch;
      }
      await advance(0);
    }
    if (changes) {
      const { log } = this.#handles.get(from as Handle<OpenTable>);
      const feed = await log.changes(changes.from, changes.to, call);
      const request = bindQuery(query, changeFields(feed.state.schema.fields));
      return { fields: request.columns, batches: reported(scanChanges(log.table, feed, request, call)) };
    }
    const { table, request } = await this.#plan(from, query, call);
    return { fields: request.columns, batches: reported(scan(table, request, call)) };
  }
}
