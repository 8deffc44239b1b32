import { rowRange } from '../columns/bitmap.ts';
import type { Batch } from '../columns/column.ts';
import { bind, bindPredicate, parseExpression } from '../expression/index.ts';
import type { Summary } from '../formats/transaction.ts';
import type { SqlText } from '../model/sql.ts';
import { type Assignment, applySetters, bindAssignments, type LiteralSource, type Setter } from './assignments.ts';
import { predicateParameter } from './describe.ts';
import { findHits } from './hits.ts';
import { rewrite, stageRewrite } from './rewrite.ts';
import { describeRow, RowRules } from './row-rules.ts';
import { RowWriter, totalOf, type WriteScope } from './row-writer.ts';

export interface Update {
  readonly set: readonly Assignment[];
  readonly where?: SqlText;
}

export async function update(scope: WriteScope, { set, where }: Update, literals: LiteralSource): Promise<Summary> {
  const { fields } = scope.transaction.state.schema;
  const rules = new RowRules(scope.transaction);
  const setters = await bindAssignments(set, fields, literals, (sql) => bind(parseExpression(sql), fields));
  const hits = await findHits(scope, where && bindPredicate(where, fields));
  const writer = new RowWriter(scope, false);
  const rewritten = await rewrite(scope, writer, hits, (rows) => ({
    updated: rowRange(0, rows.length),
    values: updatedRows(rules, rows, setters),
  }));
  const metrics = { numUpdatedRows: totalOf(hits, ({ count }) => count), ...(await stageRewrite(writer, rewritten)) };
  return { operation: 'UPDATE', parameters: { predicate: predicateParameter(where) }, metrics };
}

/** The new values of rows of the table, checked against its rules. An error knows a row by its first column. */
export function updatedRows(rules: RowRules, rows: Batch, setters: readonly Setter[]): Batch {
  const assigned = new Set(setters.map(({ path }) => path[0]));
  const nameRow = (row: number) => `The update of the row with ${describeRow(rows, [rows.fields[0].name], row)}`;
  return rules.admitUpdated(applySetters(rules.fields, rows, setters), assigned, nameRow);
}
