import type { SqlText } from '../../model/sql.ts';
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
