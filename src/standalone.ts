/** The copy of Apache Arrow that results are made with, for a page that has no other way to import it. */
export * as arrow from 'apache-arrow';
/** What `lakelet/duckdb` exports. */
export * as duckdb from './duckdb/index.ts';
export * from './index.ts';
