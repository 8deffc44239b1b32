import { AsyncDuckDB, DuckDBDataProtocol, VoidLogger } from '@duckdb/duckdb-wasm';
import workerUrl from '@duckdb/duckdb-wasm/dist/duckdb-browser-eh.worker.js?url';
import wasmUrl from '@duckdb/duckdb-wasm/dist/duckdb-eh.wasm?url';
import type { Table } from 'apache-arrow';
import { type Contender, toSelect } from './contender.ts';

/** The bundle with native exceptions, which `selectBundle` picks on a page without cross-origin isolation. */
export const open: Contender = async ({ files }) => {
  const database = new AsyncDuckDB(new VoidLogger(), new Worker(workerUrl));
  await database.instantiate(new URL(wasmUrl, location.href).href);
  // Buffered reads: with direct I/O every page header is a blocking read, and queries take over twenty times as long.
  for (const file of files) {
    await database.registerFileHandle(file.name, file, DuckDBDataProtocol.BROWSER_FILEREADER, false);
  }
  const connection = await database.connect();
  await connection.query('SET enable_object_cache = true');
  const source = `read_parquet([${files.map(({ name }) => `'${name}'`)}])`;

  return async (query) => {
    const result = await connection.query(toSelect(query, source));
    // It comes from DuckDB's own, older copy of apache-arrow.
    return [result as unknown as Table];
  };
};
