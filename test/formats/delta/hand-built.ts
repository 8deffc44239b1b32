import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { packVectors } from '../../../src/formats/delta/deletion-vectors.ts';
import { formatSchemaString } from '../../../src/formats/delta/schema.ts';
import { LakeError } from '../../../src/model/errors.ts';
import { fieldsIn, parquetOf, range } from '../../parquet/support.ts';
import { tempFolder, testLake } from '../../support/lake.ts';
import { serve } from '../../support/static-server.ts';

export const logFile = (version, ending = 'json') => `_delta_log/${String(version).padStart(20, '0')}.${ending}`;
export const HINT = '_delta_log/_last_checkpoint';

/** A table whose log is written action by action, so that it can hold what other writers leave. */
export class HandBuilt {
  readonly folder = tempFolder();
  version = -1;
  #files = 0;

  constructor(schema, { partitionBy = [], properties = {}, features = [], info = {} } = {}) {
    this.fields = fieldsIn(schema);
    this.stored = this.fields.filter(({ name }) => !partitionBy.includes(name));
    this.metaData = {
      id: crypto.randomUUID(),
      format: { provider: 'parquet', options: {} },
      schemaString: formatSchemaString(this.fields),
      partitionColumns: partitionBy,
      configuration: properties,
    };
    const protocol = { minReaderVersion: 3, minWriterVersion: 7, readerFeatures: features, writerFeatures: features };
    this.commit({ commitInfo: info }, { protocol }, { metaData: this.metaData });
  }

  write(path, content) {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), content);
  }

  read(path) {
    return readFileSync(join(this.folder, path));
  }

  delete(...paths) {
    for (const path of paths) rmSync(join(this.folder, path));
  }

  /** Deletes what the log holds of the versions before one. */
  cleanBefore(version) {
    const log = readdirSync(join(this.folder, '_delta_log')).map((name) => `_delta_log/${name}`);
    this.delete(...log.filter((path) => path < logFile(version, '')));
  }

  commit(...actions) {
    this.write(logFile(++this.version), actions.map((action) => `${JSON.stringify(action)}\n`).join(''));
    return this;
  }

  /** Writes a data file, from row groups or from its bytes, and gives the body of the action that adds it. */
  file(content, { path = `${this.#files++}.parquet`, ...members } = {}) {
    const bytes = Array.isArray(content) ? parquetOf(this.stored, content) : content;
    this.write(decodeURIComponent(path), bytes);
    return { path, size: bytes.length, partitionValues: {}, modificationTime: 0, dataChange: true, ...members };
  }

  /** Commits one more file. */
  add(content, members?) {
    return this.commit({ add: this.file(content, members) });
  }

  /** Writes a deletion vector, and gives its descriptor. */
  vector(positions) {
    const { path, bytes, vectors } = packVectors([Uint32Array.from(positions)]);
    this.write(path, bytes);
    return vectors[0];
  }

  /** Appends each id in a commit of its own, through Lakelet, which also writes the checkpoints that fall due. */
  async append(ids) {
    const table = await this.open();
    for (const id of ids) this.version = (await table.append([{ id }])).version;
    return this;
  }

  open(lakeOptions?) {
    return testLake(lakeOptions).open(this.folder);
  }

  /** Puts the table on a static host. */
  async host(options?) {
    const server = await serve({ mounts: { '/table/': this.folder }, ...options });
    onTestFinished(server.close);
    return { server, open: (access?) => testLake().open(`${server.url}/table`, access) };
  }
}

/** A table whose version n holds the ids from 1 to n. */
export const countingTo = (last, options?) => new HandBuilt('id INT', options).append(range(1, last + 1));

/** Lake options for a store that can write but not list, as a bucket may be. */
export const UNLISTED = { wrap: (store) => ({ ...store, list: async () => undefined }) };

export const STORES = [
  { store: 'with listing', options: {} },
  { store: 'without listing', options: UNLISTED },
];

/** The first column of every row, in the order of the read. */
export async function idsIn(readable, options?) {
  return (await readable.read(options)).rows().map((row) => Object.values(row)[0]);
}

/** Expects a rejection with a `LakeError` of the given code, whose message holds every one of `parts`. */
export async function expectRejection(promise, code, ...parts) {
  const error = await promise.then(
    () => expect.unreachable('It succeeded.'),
    (failure) => failure,
  );
  expect(error).toBeInstanceOf(LakeError);
  expect(error.code, error.message).toBe(code);
  for (const part of parts) expect(error.message).toContain(part);
}
