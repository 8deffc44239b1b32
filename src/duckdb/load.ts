import { tableFromIPC, tableToIPC } from 'apache-arrow';
import { type DataType, LakeError, type ReadOptions, type Result, type Snapshot, type Table } from '../index.ts';
import { attempt, checkConnection, type DuckDBConnection, run } from './connection.ts';

/** A part of a table. `where` is in Lakelet's dialect, and skips files as in any read. */
export interface Selection extends ReadOptions {
  readonly from: Table | Snapshot;
}

export type Source = Table | Snapshot | Selection;

interface Load {
  readonly name: string;
  readonly selection: Selection;
  /** The table that the rows gather in, so that queries see the earlier load meanwhile. */
  readonly draft: string;
}

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

/** The end of each connection's last load. Loads take turns, so that the one that was asked for last is what stays. */
const lastLoads = new WeakMap<DuckDBConnection, Promise<unknown>>();

/**
 * Copies each source into a DuckDB table of its name, a batch at a time, in place of any table of that name. Either
 * all of them arrive, or DuckDB is left as it was.
 */
export async function load(connection: DuckDBConnection, sources: Readonly<Record<string, Source>>): Promise<void> {
  checkConnection(connection);
  const loads = entriesOf(sources).map(([name, source]) => ({
    name,
    selection: selectionOf(name, source),
    draft: `lakelet_draft_${crypto.getRandomValues(new BigUint64Array(1))[0]}`,
  }));
  const done = Promise.resolve(lastLoads.get(connection)).then(() => loadAll(connection, loads));
  lastLoads.set(connection, Promise.allSettled([done]));
  return done;
}

async function loadAll(connection: DuckDBConnection, loads: readonly Load[]): Promise<void> {
  const { schema, inTransaction } = await stateOf(connection);
  const drop = (name: string) => `DROP TABLE IF EXISTS ${schema}.${quoted(name)}`;
  const undo = loads.map(({ draft }) => drop(draft));
  try {
    for (const one of loads) await copy(connection, one);
    if (!inTransaction) {
      await run(connection, 'BEGIN', 'start a transaction');
      undo.unshift('ROLLBACK');
    }
    // One statement a call: of several, DuckDB-WASM 1.28 does not always report the one that fails.
    for (const { name, draft } of loads) {
      await run(connection, drop(name), `replace "${name}"`);
      await run(connection, `ALTER TABLE ${schema}.${draft} RENAME TO ${quoted(name)}`, `replace "${name}"`);
    }
    if (!inTransaction) await run(connection, 'COMMIT', 'commit the load');
  } catch (error) {
    for (const statement of undo) await run(connection, statement, 'clean up').catch(() => {});
    throw error;
  }
}

function entriesOf(sources: Readonly<Record<string, Source>>): [string, Source][] {
  const entries = Object.entries(sources ?? {});
  if (entries.length === 0 || Array.isArray(sources) || isReadable(sources)) {
    throw new LakeError('InvalidInput', '`load` takes tables by name, such as `load(connection, { trips })`.');
  }
  const names = entries.map(([name]) => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase()));
  const twice = names.find((name, i) => names.indexOf(name) < i);
  if (twice !== undefined) {
    throw new LakeError('InvalidInput', `"${twice}" is given twice, as DuckDB ignores letter case. Rename one.`);
  }
  return entries;
}

const isReadable = (value: unknown): value is Table | Snapshot => typeof (value as Table)?.stream === 'function';

function selectionOf(name: string, source: Source): Selection {
  const selection = isReadable(source) ? { from: source } : source;
  if (isReadable(selection?.from)) return selection;
  throw new LakeError('InvalidInput', `"${name}" has to be a table, a snapshot, or \`{ from, columns, where }\`.`);
}

/** Where new tables go, and whether the caller has a transaction open: only then do two queries share one. */
async function stateOf(connection: DuckDBConnection): Promise<{ schema: string; inTransaction: boolean }> {
  const ask = async () => {
    const text = 'SELECT current_database() AS db, current_schema() AS schema, txid_current() AS txn';
    return tableFromIPC(await run(connection, text, 'start loading')).toArray()[0];
  };
  const [first, second] = [await ask(), await ask()];
  return { schema: `${quoted(first.db)}.${quoted(first.schema)}`, inTransaction: first.txn === second.txn };
}

async function copy(connection: DuckDBConnection, { name, selection, draft }: Load): Promise<void> {
  const { from, ...options } = selection;
  let create = true;
  const insert = async (batch: Result) => {
    if (create) checkColumns(name, batch);
    const bytes = tableToIPC(batch.arrow, 'stream');
    await attempt(`load "${name}"`, () => connection.insertArrowFromIPCStream(bytes, { name: draft, create }));
    create = false;
  };
  for await (const batch of from.stream(options)) await insert(batch);
  if (create) await insert(await from.read({ ...options, limit: 0 }));
}

function checkColumns(name: string, { schema }: Result): void {
  // A table without columns would end DuckDB's whole database with an internal error.
  if (schema.fields.length === 0) throw new LakeError('InvalidInput', `"${name}" needs at least one column.`);
  const variant = schema.fields.find(({ type }) => holdsVariant(type));
  if (!variant) return;
  const fix = 'Leave it out with `columns`.';
  throw new LakeError(
    'Unsupported',
    `Column "${variant.name}" of "${name}" holds a VARIANT, which DuckDB-WASM would see as raw bytes. ${fix}`,
  );
}

function holdsVariant(type: DataType): boolean {
  switch (type.kind) {
    case 'array':
      return holdsVariant(type.element);
    case 'map':
      return holdsVariant(type.key) || holdsVariant(type.value);
    case 'struct':
      return type.fields.some((field) => holdsVariant(field.type));
    default:
      return type.kind === 'variant';
  }
}
