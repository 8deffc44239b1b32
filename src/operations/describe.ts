import { showScalar } from '../columns/text.ts';
import type { SqlText } from '../model/sql.ts';

/** SQL for the history and for messages, with its parameters shown in place. It is never run. */
export function describeSql({ strings, values }: SqlText): string {
  return strings
    .map((text, i) => (i < values.length ? text + showScalar(values[i].type, values[i].value) : text))
    .join('');
}

/** The `predicate` parameter of an operation, which Spark records as a JSON array. */
export const predicateParameter = (where: SqlText | undefined): string =>
  JSON.stringify(where ? [describeSql(where)] : []);
