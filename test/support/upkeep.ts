import { mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parquetReadObjects } from 'hyparquet';
import type { Store } from '../../src/storage/store.ts';
import { filesOnDisk } from './tables.ts';

export const DAY = 86_400_000;

/** A vacuum that keeps only the latest version. */
export const EVERYTHING = { retentionHours: 0, force: true };

export const pathIn = (table, path = '') => join(fileURLToPath(table.location), path);

export const pathsOf = async (readable) => (await readable.files()).map(({ path }) => path).sort();

/** Puts a file of someone else's into a table's folder. */
export function plant(table, path, content: string | Uint8Array = 'x') {
  mkdirSync(dirname(pathIn(table, path)), { recursive: true });
  writeFileSync(pathIn(table, path), content);
}

/** Makes every file that the table has now look as if it had been written some days ago. */
export function age(table, days) {
  const time = new Date(Date.now() - days * DAY);
  for (const file of filesOnDisk(table)) utimesSync(file, time, time);
}

/** Wraps stores so that `hook` is awaited before each call of one method of their writers. */
export const hookedAt = (method: 'put' | 'putIfAbsent' | 'delete', hook) => (store: Store) => {
  const { writer } = store;
  if (writer === undefined) return store;
  const hooked = async (...args) => {
    await hook(...args);
    return writer[method](...args);
  };
  return { ...store, writer: { ...writer, [method]: hooked } };
};

/** Runs `action` the first time, and nothing after that. */
export function firstTime(action) {
  let isDone = false;
  return async (...args) => {
    if (isDone) return;
    isDone = true;
    await action(...args);
  };
}

/** The first column of each row, with the id and the version that its data file stores for it. */
export async function storedRowIds(table) {
  const rows: number[][] = [];
  for (const path of await pathsOf(table)) {
    const file = new Uint8Array(readFileSync(pathIn(table, path))).buffer;
    for (const row of await parquetReadObjects({ file })) rows.push(Object.values(row).map(Number));
  }
  return rows.map((row) => [row[0], ...row.slice(-2)]).sort(([a], [b]) => a - b);
}
