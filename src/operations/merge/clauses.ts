import { rowRange, rowsOfMask } from '../../columns/bitmap.ts';
import type { Batch, Rows } from '../../columns/column.ts';
import { replaceRows } from '../../columns/concat.ts';
import { difference, pickRows } from '../../columns/row-sets.ts';
import { columnAt, take, takeBatch } from '../../columns/take.ts';
import { type Expr, select } from '../../expression/index.ts';
import { LakeError } from '../../model/errors.ts';
import { indexOfName } from '../../model/names.ts';
import type { Field } from '../../model/types.ts';
import { bindAssignments, type LiteralSource, type Setter } from '../assignments.ts';
import { describeSql } from '../describe.ts';
import type { Namespace, Side } from './namespace.ts';
import type { Clause } from './request.ts';
import type { MergeSource } from './source.ts';

export interface BoundClause {
  readonly condition?: Expr;
  /** Absent in a clause that deletes. */
  readonly set?: 'all' | readonly Setter[];
}

export async function bindClauses(
  clauses: readonly Clause[],
  sides: readonly Side[],
  { fields, names, literals }: { fields: readonly Field[]; names: Namespace; literals: LiteralSource },
): Promise<BoundClause[]> {
  if (clauses.slice(0, -1).some(({ where }) => where === undefined)) {
    throw new LakeError(
      'InvalidInput',
      'Only the last clause of its kind may lack `where`: none after it could apply.',
    );
  }
  const bound: BoundClause[] = [];
  for (const { where, set } of clauses) {
    bound.push({
      condition: where && names.bindCondition(where, sides),
      set:
        typeof set === 'object'
          ? await bindAssignments(set, fields, literals, (sql) => names.bindValue(sql, sides))
          : set,
    });
  }
  return bound;
}

/** For each clause, the rows that it is the first to apply to. A condition never sees a row that an earlier one took. */
export function chooseClauses(clauses: readonly BoundClause[], batch: Batch): Rows[] {
  let open = rowRange(0, batch.length);
  return clauses.map(({ condition }) => {
    const rest = condition && open.length < batch.length ? takeBatch(batch, open) : batch;
    const chosen = condition ? pickRows(open, select(condition, rest)) : open;
    open = difference(open, chosen);
    return chosen;
  });
}

/**
 * Sets each column that the source has, for table rows that are paired with `source`. Where a source row leaves a
 * column out, the table's value stays.
 */
export function settersForAll(fields: readonly Field[], source: MergeSource): Setter[] {
  return fields.flatMap(({ name }) => {
    const column = source.columns[indexOfName(source.fields, name)];
    if (column === undefined) return [];
    const kept = rowsOfMask(source.omitted?.get(name) ?? new Uint8Array());
    return { path: [name], values: (rows) => replaceRows(column, kept, take(columnAt(rows, [name]), kept)) };
  });
}

/** Spark's record of some clauses. */
export function describeClauses(clauses: readonly Clause[], writing: 'update' | 'insert'): string {
  return JSON.stringify(
    clauses.map(({ where, set }) => ({ predicate: where && describeSql(where), actionType: set ? writing : 'delete' })),
  );
}
