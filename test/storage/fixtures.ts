import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { LakeError } from '../../src/model/errors.ts';
import type { Bytes, Store, StoreWriter } from '../../src/storage/store.ts';
import { type ServeOptions, serve, type TestServer } from '../support/static-server.ts';

export type Files = ReadonlyMap<string, Bytes>;

export function bytesOf(text: string): Bytes {
  return new TextEncoder().encode(text);
}

/** Hex digits with no period: a wrong offset shows, and gzip halves them. */
export function noise(size: number): Bytes {
  const digits = createHash('shake128', { outputLength: Math.ceil(size / 2) }).digest('hex');
  return bytesOf(digits.slice(0, size));
}

export async function readText(store: Store, path: string): Promise<string | undefined> {
  const bytes = await store.read(path, { fresh: true });
  return bytes && new TextDecoder().decode(bytes);
}

export async function allPaths(store: Store): Promise<string[] | undefined> {
  return (await store.list('', { recursive: true }))?.files.map(({ path }) => path);
}

export function writerOf({ writer, location }: Store): StoreWriter {
  if (writer === undefined) throw new Error(`${location} is read-only.`);
  return writer;
}

export async function seeded(store: Store, files: Files): Promise<Store> {
  for (const [path, bytes] of files) await writerOf(store).put(path, bytes);
  return store;
}

/** The `LakeError` that an action throws or rejects with. */
export async function failureOf(action: Promise<unknown> | (() => unknown)): Promise<LakeError> {
  const failure = await (async () => (typeof action === 'function' ? action() : action))().then(
    (value) => ({ succeededWith: value }),
    (error) => error,
  );
  expect(failure).toBeInstanceOf(LakeError);
  return failure;
}

/** Matches a `LakeError` by its code and a part of its message. */
export function lakeError(code: LakeError['code'], words = '') {
  return { name: 'LakeError', code, message: expect.stringContaining(words) };
}

/** A server that lasts as long as the test. */
export async function host(options: ServeOptions): Promise<TestServer> {
  const server = await serve(options);
  onTestFinished(() => server.close());
  return server;
}

/** A temporary folder that lasts as long as the test. */
export async function scratchFolder(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'lakelet-store-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

export async function writeFiles(folder: string, files: Files): Promise<string> {
  for (const [path, bytes] of files) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), bytes);
  }
  return folder;
}
