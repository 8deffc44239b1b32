import type { RowSource } from '../columns/row-source.ts';
import type { Summary } from '../formats/transaction.ts';
import { unlessAborted } from '../model/concurrency.ts';
import type { AccessOptions, S3Options } from '../model/location.ts';
import type { CommitOptions } from '../model/options.ts';
import type { CommitResult, Moment, Progress } from '../model/table.ts';
import type { Assignment, LiteralSource } from '../operations/assignments.ts';
import { autoCompact } from '../operations/auto-compact.ts';
import { type CreateRequest, define, fill, redefineEmpty } from '../operations/create.ts';
import type { Clause } from '../operations/merge/request.ts';
import { restore } from '../operations/restore.ts';
import { alreadyApplied, transact } from '../operations/transact.ts';
import { type Vacuum, type VacuumResult, vacuum } from '../operations/vacuum.ts';
import { perform, type Write, type WriteInputs } from '../operations/write.ts';
import type { OpenStore } from '../storage/open.ts';
import type { Place } from '../storage/place.ts';
import type { Call, Lent } from './call.ts';
import { type CloneRequest, cloneTable } from './cloning.ts';
import type { Handle } from './handles.ts';
import { OpenTransaction } from './open-transaction.ts';
import { HelperPool, type HelperSource } from './pool.ts';
import { type Borrow, type OpenTable, ReadService } from './read-service.ts';
import { type Contents, type IfExists, type TableEntry, TablePlace } from './tables.ts';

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

export interface TableInfo {
  readonly handle: Handle<OpenTable>;
  readonly location: string;
  readonly format: string;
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

/** An operation on an open table as a whole. */
interface UpkeepParams extends Pick<Lendings, 'onProgress'> {
  readonly table: Handle<OpenTable>;
}

export type { Readable, ReadParams, SnapshotInfo } from './read-service.ts';
export type { Assignment, Clause, OpenTable, Vacuum, VacuumResult, Write };

/** Everything that the page can ask of the engine. */
export class Service extends ReadService {
  readonly #openStore: OpenStore;
  readonly #pool: HelperPool;

  constructor(platform: Platform, borrow: Borrow) {
    super(borrow);
    this.#openStore = platform.openStore;
    this.#pool = new HelperPool(platform.helpers);
  }

  preload(): Promise<void> {
    return this.#pool.warm();
  }

  close(): void {
    this.#pool.close();
  }

  async open(access: Access, call: Call): Promise<TableInfo> {
    const place = this.#placeOf(access);
    this.#pool.warm().catch(() => {});
    await place.open(call);
    return this.#hold(place);
  }

  async create(
    params: Lendings & { access: Access; request: CreateRequest; ifExists: IfExists; options: CommitOptions },
    call: Call,
  ): Promise<TableInfo> {
    const place = this.#placeOf(params.access);
    this.#pool.warm().catch(() => {});
    const rows = params.rows === undefined ? undefined : this.#inputs(params, call).rows;
    const contents = async (): Promise<Contents> => {
      const { definition, source } = await define(params.request, rows);
      return {
        definition,
        hasFiles: source !== undefined,
        async stage(scope, replacing) {
          if (!replacing) return fill(scope, source, 'CREATE');
          const removed = await redefineEmpty(scope, definition);
          const summary = await fill(scope, source, 'CREATE OR REPLACE');
          return { ...summary, metrics: { ...summary.metrics, ...removed } };
        },
      };
    };
    await place.create(contents, params.ifExists, params.options, this.caller(params, call));
    return this.#hold(place);
  }

  async clone(params: UpkeepParams & CloneRequest & { access: Access }, call: Call): Promise<TableInfo> {
    const source = this.handles.get(params.table).place;
    const target = source.cloneAt(params.access.place, this.#optionsOf(params.access), params.shallow);
    await cloneTable(source, target, params, this.caller(params, call));
    return this.#hold(target);
  }

  list(access: Access, call: Call): Promise<TableEntry[]> {
    return this.#placeOf(access).list(call);
  }

  drop(access: Access, call: Call): Promise<void> {
    return this.#placeOf(access).drop(call);
  }

  /** One operation as one commit. */
  async write(
    params: WriteParams & { table: Handle<OpenTable>; options: CommitOptions },
    call: Call,
  ): Promise<CommitResult> {
    const { log } = this.handles.get(params.table);
    const transaction = await log.begin(call);
    const scope = { ...this.caller(params, call), transaction, shared: false };
    const work = () => perform(scope, params.write, this.#inputs(params, call));
    const result = await transact(transaction, params.options, call, work);
    if (result.committed) await autoCompact(log, transaction, call);
    return result;
  }

  async restore(params: UpkeepParams & { to: Moment; options: CommitOptions }, call: Call): Promise<CommitResult> {
    const { log } = this.handles.get(params.table);
    const transaction = await log.begin(call);
    const scope = { ...this.caller(params, call), transaction, shared: false };
    return transact(transaction, params.options, call, () => restore(scope, log, params.to));
  }

  vacuum(params: UpkeepParams & Vacuum, call: Call): Promise<VacuumResult> {
    return vacuum(this.handles.get(params.table).place, params, this.caller(params, call));
  }

  /** Starts a transaction of several operations, unless `options.txn` shows that it has been committed already. */
  async begin(
    { table, options }: { table: Handle<OpenTable>; options: CommitOptions },
    call: Call,
  ): Promise<{ handle: Handle<OpenTransaction> } | { skipped: CommitResult }> {
    const { log } = this.handles.get(table);
    const transaction = await log.begin(call);
    const skipped = alreadyApplied(transaction, options);
    return skipped ? { skipped } : { handle: this.handles.hold(new OpenTransaction(log, transaction, options)) };
  }

  stage(params: WriteParams & { transaction: Handle<OpenTransaction> }, call: Call): Promise<Summary['metrics']> {
    return this.handles
      .get(params.transaction)
      .stage(this.caller(params, call), params.write, this.#inputs(params, call));
  }

  commit(transaction: Handle<OpenTransaction>, call: Call): Promise<CommitResult> {
    return this.handles.get(transaction).commit(call);
  }

  /** Ends a transaction, whether or not it was committed. */
  async end(transaction: Handle<OpenTransaction>): Promise<void> {
    const open = this.handles.get(transaction);
    this.handles.release(transaction);
    await open.abandon();
  }

  #placeOf(access: Access): TablePlace {
    return new TablePlace(access.place, this.#optionsOf(access), this.#openStore, this.#pool);
  }

  #optionsOf({ place: _, s3, ...access }: Access): AccessOptions {
    return { ...access, s3: s3 && { ...s3, sign: s3.sign === undefined ? undefined : this.borrow(s3.sign) } };
  }

  #hold(place: TablePlace): TableInfo {
    const { store, format, log } = place;
    const handle = this.handles.hold<OpenTable>({
      place,
      log,
      table: log.table,
      state: (call) => log.snapshot({}, call),
    });
    return { handle, location: store.location, format: format.name };
  }

  /** The page may never answer, as when its iterable stalls, and that must not hold up an abort. */
  #inputs({ rows, literals }: Lendings, { signal }: Call): WriteInputs {
    return {
      rows: (request) => unlessAborted(this.borrow(rows as Lent<RowSource>)(request), signal),
      literals: this.borrow(literals as Lent<LiteralSource>),
    };
  }
}
