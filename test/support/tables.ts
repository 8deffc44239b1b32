import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { tempFolder, testLake } from './lake.ts';

/** A new table in a folder of its own. */
export async function newTable(options, lake = testLake()) {
  return lake.create(join(tempFolder(), 'table'), options);
}

/** The same table through a lake of its own, as another tab would have it. */
export const reopen = (table) => testLake().open(table.location);

/** The rows of a table, snapshot or transaction as arrays, sorted by their first value. */
export async function valuesIn(readable, options?) {
  const rows = (await readable.read(options)).rows().map(Object.values);
  return rows.sort(([a], [b]) => Number(a > b) - Number(a < b));
}

/** What one commit changed, as sorted lines such as `insert 1 a`. */
export async function changesIn(table, version) {
  const rows = (await table.changes({ from: version, to: version })).rows();
  const line = ({ _change_type, _commit_version, _commit_timestamp, ...row }) =>
    [_change_type, ...Object.values(row)].join(' ');
  return rows.map(line).sort();
}

/** The actions of one commit, by their kind. */
export function actionsIn(table, version) {
  const name = `_delta_log/${String(version).padStart(20, '0')}.json`;
  const lines = readFileSync(join(fileURLToPath(table.location), name), 'utf8')
    .trim()
    .split('\n');
  const actions = {
    commitInfo: [],
    protocol: [],
    metaData: [],
    add: [],
    remove: [],
    cdc: [],
    txn: [],
    domainMetadata: [],
  };
  for (const [kind, action] of lines.flatMap((line) => Object.entries(JSON.parse(line)))) actions[kind].push(action);
  return actions;
}

/** Every file in a table's folder. */
export function filesOnDisk(table) {
  const entries = readdirSync(fileURLToPath(table.location), { recursive: true, withFileTypes: true });
  return entries.flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : [])).sort();
}

/** The write fails with this code and these words, and leaves the folder as it was. */
export async function expectRefusal(table, write, code, ...words) {
  const before = filesOnDisk(table);
  const error = await write().then(
    () => expect.unreachable('The write succeeded.'),
    (failure) => failure,
  );
  expect(error.code, error.message).toBe(code);
  for (const word of words) expect(error.message).toContain(word);
  expect(filesOnDisk(table)).toEqual(before);
}
