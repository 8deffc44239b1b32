import type { Access } from '../engine/service.ts';
import type { IfExists, TableEntry } from '../engine/tables.ts';
import { asLakeError, LakeError } from '../model/errors.ts';
import type { AccessOptions, Location } from '../model/location.ts';
import { type CommitOptions, checkCount, checkOptions } from '../model/options.ts';
import type { Schema } from '../model/types.ts';
import { placeOf } from '../storage/place.ts';
import {
  type Abortable,
  COMMIT_OPTIONS,
  checkNames,
  checkType,
  checkValues,
  commitOptionsOf,
  invalid,
  progressCallback,
  propertiesOf,
  type Reporting,
  schemaOf,
} from './arguments.ts';
import { Connection, type Lend, type StartEngine } from './connection.ts';
import { type Input, InputReader } from './input.ts';
import type { Session } from './reader.ts';
import { Table } from './table.ts';
import { announceCommit } from './watch.ts';

export interface LakeOptions {
  /** A `read` whose result would take more memory is refused. The default is 1 GiB. */
  readonly maxResultBytes?: number;
  /** How many threads decode and encode Parquet at most. The default is one per core, up to 4. */
  readonly threads?: number;
}

export interface OpenOptions extends AccessOptions, Abortable {
  readonly format?: 'delta';
}

export interface CreateOptions extends OpenOptions, CommitOptions, Reporting {
  /** Columns in SQL, such as `id BIGINT NOT NULL, day DATE`, or the `schema` of a snapshot or result. */
  readonly schema?: string | Schema;
  /** The first rows. Without `schema`, the columns are inferred from them. */
  readonly data?: Input;
  readonly partitionBy?: readonly string[];
  /** Table properties, such as `delta.enableChangeDataFeed`. */
  readonly properties?: Readonly<Record<string, string | number | boolean>>;
  readonly description?: string;
  /** The columns that `optimize` keeps close together, in place of partitions. */
  readonly clusterBy?: readonly string[];
  /** CHECK constraints by name, such as `{ priced: 'price >= 0' }`. */
  readonly constraints?: Readonly<Record<string, string>>;
  /** What to do where the table exists: fail (the default), `open` it as it is, or `replace` it with a new version. */
  readonly ifExists?: IfExists;
}

/** How a lake fits into a page, or into Node. */
export interface Environment {
  readonly start: StartEngine;
  /** What a relative location is relative to. */
  base(): string;
  /** Told of each table that is made in the browser's own storage. */
  onLocalTable?(): void;
}

const ACCESS_OPTIONS = ['headers', 'files', 's3', 'allowPaths', 'timeout', 'retries', 'format', 'signal'];
const CREATE_OPTIONS = [
  'schema',
  'data',
  'partitionBy',
  'properties',
  'description',
  'clusterBy',
  'constraints',
  'ifExists',
  'onProgress',
];
const DEFAULT_RESULT_BYTES = 2 ** 30;
const MAX_DEFAULT_THREADS = 4;

export const LAKE_OPTIONS = ['maxResultBytes', 'threads'];

export function threadsFor({ threads }: LakeOptions, cores: number): number {
  checkCount(threads, 'threads');
  return Math.max(threads ?? Math.min(cores, MAX_DEFAULT_THREADS), 1);
}

/** Opens, makes, lists and drops tables. */
export class BaseLake {
  readonly #session: Session;
  readonly #environment: Environment;

  /** @internal */
  constructor(environment: Environment, { maxResultBytes = DEFAULT_RESULT_BYTES }: LakeOptions) {
    checkCount(maxResultBytes, 'maxResultBytes');
    this.#environment = environment;
    this.#session = { connection: new Connection(environment.start), maxResultBytes };
  }

  /** Opens the table at a URL or path, in a folder that the user picked, or among the files that they dropped. */
  async open(location: Location, options: OpenOptions = {}): Promise<Table> {
    checkOptions(options, 'open', ACCESS_OPTIONS);
    const access = this.#access(location, options);
    return new Table(this.#session, await this.#session.connection.read('open', () => access, options.signal));
  }

  /** Makes a table in an empty place, from a `schema`, from `data`, or from both. */
  async create(location: Location, options: CreateOptions): Promise<Table> {
    checkOptions(options, 'create', [...CREATE_OPTIONS, ...COMMIT_OPTIONS, ...ACCESS_OPTIONS]);
    const {
      schema,
      data,
      partitionBy = [],
      properties = {},
      description,
      clusterBy,
      constraints,
      ifExists = 'error',
    } = options;
    checkNames(partitionBy, 'partitionBy');
    checkNames(clusterBy, 'clusterBy');
    checkValues(constraints, 'constraints', ['string']);
    checkType(description, 'string', 'description');
    if (!['error', 'open', 'replace'].includes(ifExists)) throw invalid("`ifExists` is 'error', 'open' or 'replace'.");
    const request = {
      schema: schemaOf(schema),
      partitionBy,
      properties: propertiesOf(properties),
      description,
      clusterBy,
      constraints,
    };
    const fixed = { access: this.#access(location, options), request, ifExists, options: commitOptionsOf(options) };
    const reader = data === undefined ? undefined : new InputReader(data);
    const params = (lend: Lend) => ({
      ...fixed,
      rows: lend(reader?.next),
      onProgress: lend(progressCallback(options)),
    });
    const info = await this.#session.connection.write('create', params, options.signal).finally(() => reader?.close());
    if (/^(opfs|idb):/.test(info.location)) this.#environment.onLocalTable?.();
    announceCommit(info.location);
    return new Table(this.#session, info);
  }

  /** The tables in a folder, such as `opfs://`, at any depth. */
  async list(location: string | URL, options: OpenOptions = {}): Promise<TableEntry[]> {
    checkOptions(options, 'list', ACCESS_OPTIONS);
    const access = this.#access(location, options);
    return this.#session.connection.read('list', () => access, options.signal);
  }

  /** Deletes a table with all of its versions. It refuses a place that is not a table. */
  async drop(location: Location, options: OpenOptions = {}): Promise<void> {
    checkOptions(options, 'drop', ACCESS_OPTIONS);
    const access = this.#access(location, options);
    return this.#session.connection.write('drop', () => access, options.signal);
  }

  /** Fetches and starts the workers and the wasm now, so that the first read need not wait and a cache can keep them. */
  async preload(): Promise<void> {
    return this.#session.connection.read('preload', () => undefined);
  }

  /** Stops the workers. Calls that are still running fail, so await your writes first. */
  close(): Promise<void> {
    return this.#session.connection.close();
  }

  #access(location: Location, { headers, files, s3, allowPaths, timeout, retries, format }: OpenOptions): Access {
    if (format !== undefined && format !== 'delta') {
      throw new LakeError('Unsupported', `Lakelet does not read the format "${format}". It reads "delta".`);
    }
    checkCount(timeout, 'timeout');
    checkCount(retries, 'retries');
    if (s3 !== undefined) checkOptions(s3, '`s3`', ['endpoint', 'region', 'sign', 'credentials']);
    checkType(s3?.sign, 'function', 's3.sign');
    const base = this.#environment.base();
    const absolute = (url: string) => placeOf(url, base) as string;
    const sign = s3?.sign;
    try {
      return {
        place: placeOf(location, base),
        headers: headers && Object.fromEntries(new Headers(headers)),
        files: files && Object.fromEntries(Object.entries(files).map(([path, url]) => [path, new URL(url, base).href])),
        s3: s3 && {
          ...s3,
          sign: sign && this.#session.connection.lend(async (request) => String(await sign(request))),
        },
        allowPaths: allowPaths?.map(absolute),
        timeout,
        retries,
      };
    } catch (error) {
      // The message of a malformed header or URL would repeat its secret.
      if (error instanceof TypeError) throw invalid('`headers`, `files` or `allowPaths` holds something malformed.');
      throw asLakeError(error, 'InvalidInput');
    }
  }
}
