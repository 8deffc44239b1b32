import { bindPredicate, type Expr } from '../expression/index.ts';
import type { Summary } from '../formats/transaction.ts';
import type { SqlText } from '../model/sql.ts';
import { predicateParameter } from './describe.ts';
import { findHits } from './hits.ts';
import { rewrite, stageRewrite } from './rewrite.ts';
import { RowWriter, totalOf, type WriteScope } from './row-writer.ts';

export async function deleteWhere(scope: WriteScope, where: SqlText | undefined): Promise<Summary> {
  const metrics = await deleteRows(scope, where && bindPredicate(where, scope.transaction.state.schema.fields));
  return { operation: 'DELETE', parameters: { predicate: predicateParameter(where) }, metrics };
}

/** Stages the deletion of the rows for which a filter is true. */
export async function deleteRows(scope: WriteScope, filter: Expr | undefined) {
  const hits = await findHits(scope, filter);
  const writer = new RowWriter(
    scope,
    hits.every(({ rows }) => rows === undefined),
  );
  const metrics = await stageRewrite(writer, await rewrite(scope, writer, hits));
  return { numDeletedRows: totalOf(hits, ({ count }) => count), ...metrics };
}
