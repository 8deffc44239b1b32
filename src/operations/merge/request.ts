import { parseExpression, parsePath } from '../../expression/index.ts';
import type { SqlText } from '../../model/sql.ts';
import type { Field } from '../../model/types.ts';
import type { Assignment } from '../assignments.ts';

/** One WHEN of a merge. The first of its kind whose condition is true applies to a row. */
export interface Clause {
  readonly where?: SqlText;
  /** The values to update or insert: `all` takes each of the source's columns. A clause without any deletes. */
  readonly set?: 'all' | readonly Assignment[];
}

export interface Merge {
  /** Columns that are equal in source and table, or a condition over `source` and `target`. */
  readonly on: readonly string[] | SqlText;
  /** Of the source rows with one key, keeps only the greatest by these columns, and of equals the last. */
  readonly latestBy?: readonly string[];
  readonly matched: readonly Clause[];
  readonly notMatched: readonly Clause[];
  readonly notMatchedBySource: readonly Clause[];
  readonly mergeSchema?: boolean;
}

export const isKeyList = (on: Merge['on']): on is readonly string[] => Array.isArray(on);

/** Whether any clause takes the source's columns by their names. */
export const takesAll = ({ matched, notMatched }: Merge): boolean =>
  [...matched, ...notMatched].some(({ set }) => set === 'all');

const assignmentsOf = ({ matched, notMatched }: Merge): Assignment[] =>
  [...matched, ...notMatched].flatMap(({ set }) => (typeof set === 'object' ? set : []));

/** The columns that a clause with a source row sets, or sets a field of. */
export function writtenColumns(request: Merge, fields: readonly Field[]): readonly Field[] {
  if (takesAll(request)) return fields;
  const written = new Set(assignmentsOf(request).map(({ column }) => parsePath(column, fields)[0].toLowerCase()));
  return fields.filter(({ name }) => written.has(name.toLowerCase()));
}

/** The columns that a clause sets to nothing but the source's column of the same name. */
export function copiedColumns(request: Merge, fields: readonly Field[]): readonly Field[] {
  if (takesAll(request)) return fields;
  const copied = new Set<string>();
  for (const assignment of assignmentsOf(request)) {
    const value = 'sql' in assignment ? parseExpression(assignment.sql) : undefined;
    const read = value?.kind === 'name' ? value.parts.join('.').toLowerCase() : undefined;
    const name = assignment.column.toLowerCase();
    if (read === name || read === `source.${name}`) copied.add(name);
  }
  return fields.filter(({ name }) => copied.has(name.toLowerCase()));
}
