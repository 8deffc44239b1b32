import type { Table } from 'apache-arrow';
import type { Condition, Query } from '../workloads.ts';

/** A table in the origin's private file system. */
export interface LocalTable {
  readonly location: string;
  /** The live data files, for contenders that cannot read a Delta log. */
  readonly files: File[];
}

/** Columns by name, all of one length. */
export type PlainBatch = Record<string, ArrayLike<unknown>>;

/** A result as the page holds it, in whichever form costs the contender least. */
export type Answer = readonly (Table | PlainBatch)[];

/** Starts up and opens a table, which is not timed, and resolves to the function that is. */
export type Contender = (table: LocalTable) => Promise<(query: Query) => Promise<Answer>>;

export function toSql(where: readonly Condition[]): string {
  const literal = (value: number | string) => (typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : value);
  return where.map(({ column, operator, value }) => `${column} ${operator} ${literal(value)}`).join(' AND ');
}

/** A query in the SQL that Lakelet and DuckDB share. */
export function toSelect({ columns = ['*'], where, group, top }: Query, table: string): string {
  const rows = `FROM ${table} WHERE ${where ? toSql(where) : true}`;
  if (group) return `SELECT ${group.by}, count(*) AS n, round(sum(${group.sum}), 2) AS ${group.sum} ${rows} GROUP BY 1`;
  return `SELECT ${columns} ${rows}${top ? ` ORDER BY ${top.by} DESC, ${top.ties} LIMIT ${top.count}` : ''}`;
}
