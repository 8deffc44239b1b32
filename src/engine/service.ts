import type { Batch } from '../columns/column.ts';
import type { RowSource } from '../columns/row-source.ts';
import type { TableLog, TableState } from '../formats/format.ts';
import { unlessAborted } from '../model/concurrency.ts';
import type { AccessOptions, S3Options } from '../model/location.ts';
import type { CommitOptions } from '../model/options.ts';
import type { CommitResult, HistoryEntry, Moment, Progress } from '../model/table.ts';
import type { Scalar } from '../model/types.ts';
import { changeFields, scanChanges } from '../operations/changes.ts';
import type { CreateRequest } from '../operations/create.ts';
import { transact } from '../operations/transact.ts';
import { perform, type Write } from '../operations/write.ts';
import type { TableFiles } from '../scan/helpers.ts';
import { count, planFiles, scan } from '../scan/scan.ts';
import type { OpenStore } from '../storage/open.ts';
import type { Place } from '../storage/place.ts';
import type { Borrowed, Call, Lent } from './call.ts';
import { type Handle, Handles } from './handles.ts';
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
    params: {
      access: Access;
      request: Omit<CreateRequest, 'source'>;
      source?: Lent<RowSource>;
      ifExists: IfExists;
      options: CommitOptions;
    },
    call: Call,
  ): Promise<TableInfo> {
    const place = this.#placeOf(params.access);
    this.#pool.warm().catch(() => {});
    const request = { ...params.request, source: this.#source(params.source, call) };
    return this.#hold(place, await place.create(request, params.ifExists, params.options, call));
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
    return this.#handles.get(table).log.history(limit, call);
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

  async write(
    params: { table: Handle<OpenTable>; write: Write; source?: Lent<RowSource>; options: CommitOptions },
    call: Call,
  ): Promise<CommitResult> {
    const transaction = await this.#handles.get(params.table).log.begin(call);
    const scope = { transaction, context: call, shared: false };
    return transact(transaction, params.options, call, () =>
      perform(scope, params.write, this.#source(params.source, call)),
    );
  }

  #placeOf({ place, s3, ...access }: Access): TablePlace {
    const options = { ...access, s3: s3 && { ...s3, sign: s3.sign === undefined ? undefined : this.#borrow(s3.sign) } };
    return new TablePlace(place, options, this.#openStore, this.#pool);
  }

  #hold({ store, format }: TablePlace, log: TableLog): TableInfo {
    const handle = this.#handles.hold<OpenTable>({ log, table: log.table, state: (call) => log.snapshot({}, call) });
    return { handle, location: store.location, format: format.name };
  }

  #source(lent: Lent<RowSource> | undefined, { signal }: Call): RowSource | undefined {
    return lent === undefined ? undefined : (request) => unlessAborted(this.#borrow(lent)(request), signal);
  }

  async #plan(from: Handle<Readable>, query: Query, call: Call) {
    const readable = this.#handles.get(from);
    const state = await readable.state(call);
    const bound = bindQuery(query, state.schema.fields);
    return { table: readable.table, request: { ...bound, files: await state.files(call) } };
  }

  async #scan({ from, query, changes, onProgress }: ReadParams, call: Call) {
    const report = onProgress === undefined ? undefined : this.#borrow(onProgress);
    async function* reported(batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
      let rows = 0;
      for await (const batch of batches) {
        rows += batch.length;
        await report?.(progressOf(call, rows));
        yield batch;
      }
      await report?.(progressOf(call, rows));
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
