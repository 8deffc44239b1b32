export { type DuckDBConnection, query } from './connection.ts';
export { load, type Selection, type Source } from './load.ts';
