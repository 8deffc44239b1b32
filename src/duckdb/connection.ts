import { LakeError } from '../index.ts';

interface Bindings {
  runQuery(connection: number, text: string): Uint8Array | Promise<Uint8Array>;
}

/** What `db.connect()` of DuckDB-WASM gives. Only bytes cross it, as DuckDB brings another copy of apache-arrow. */
export interface DuckDBConnection {
  insertArrowFromIPCStream(bytes: Uint8Array, options: { name: string; create: boolean }): void | Promise<void>;
  useUnsafe<R>(callback: (bindings: Bindings, connection: number) => R): R;
}

/** Runs a call of DuckDB, and reports its failure as one to do `what`. */
export async function attempt<T>(what: string, call: () => T | Promise<T>): Promise<T> {
  try {
    return await call();
  } catch (cause) {
    const message = cause instanceof Error ? cause.message : String(cause);
    throw new LakeError('InvalidInput', `DuckDB could not ${what}: ${message}`, { cause });
  }
}

export function checkConnection(connection: DuckDBConnection): void {
  if (typeof connection?.useUnsafe === 'function') return;
  throw new LakeError('InvalidInput', 'The first argument has to be a DuckDB connection: `await db.connect()`.');
}

export function run(connection: DuckDBConnection, text: string, what: string): Promise<Uint8Array> {
  return attempt(what, () => connection.useUnsafe((bindings, id) => bindings.runQuery(id, text)));
}

/**
 * Runs one statement in DuckDB's dialect. It resolves to Arrow IPC bytes, which `create`, `append`, `overwrite` and `merge`
 * take as they are.
 */
export async function query(connection: DuckDBConnection, text: string): Promise<Uint8Array> {
  checkConnection(connection);
  if (typeof text !== 'string') throw new LakeError('InvalidInput', "`query` takes a string of DuckDB's SQL.");
  return run(connection, text, 'run the query');
}
