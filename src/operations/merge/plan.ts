import type { InputBatch, RowSource } from '../../columns/row-source.ts';
import { columnAt } from '../../columns/take.ts';
import { allOf } from '../../expression/index.ts';
import { LakeError } from '../../model/errors.ts';
import { fieldNamed, indexOfName, suggest } from '../../model/names.ts';
import { type Field, quoteName } from '../../model/types.ts';
import { extendSchema, extendsSchema } from '../append.ts';
import type { LiteralSource } from '../assignments.ts';
import type { WriteScope } from '../row-writer.ts';
import { type BoundClause, bindClauses } from './clauses.ts';
import { analyse, type JoinCondition, latestRows } from './join.ts';
import { Namespace } from './namespace.ts';
import { copiedColumns, isKeyList, type Merge, takesAll, writtenColumns } from './request.ts';
import { joinBatches, type MergeSource, onlyColumns, readBatches, takeSource } from './source.ts';

/** A merge with its source in hand and every name resolved. */
export interface MergePlan {
  readonly source: MergeSource;
  readonly names: Namespace;
  readonly on: JoinCondition;
  readonly matched: readonly BoundClause[];
  readonly notMatched: readonly BoundClause[];
  readonly notMatchedBySource: readonly BoundClause[];
}

export const conditionText = (keys: readonly string[]): string =>
  keys.map((key) => `target.${quoteName(key)} = source.${quoteName(key)}`).join(' AND ');

export async function planMerge(
  scope: WriteScope,
  request: Merge,
  rows: RowSource,
  literals: LiteralSource,
): Promise<MergePlan> {
  const batches = await readSource(scope, request, rows);
  const { fields } = scope.transaction.state.schema;
  const source = joinBatches(batches, typedFields(fields, request));
  const names = new Namespace(fields, source.fields);
  const binding = { fields, names, literals };
  const notMatchedBySource = await bindClauses(request.notMatchedBySource, ['target'], binding);
  if (batches.length === 0) {
    // An empty array names no columns, so nothing that reads the source can be bound. Nor would it apply to any row.
    return { source, names, on: analyse(allOf([]), names), matched: [], notMatched: [], notMatchedBySource };
  }
  const condition = isKeyList(request.on) ? conditionText(request.on) : request.on;
  const on = analyse(names.bindCondition(condition, ['target', 'source']), names);
  const plan = {
    names,
    on,
    matched: await bindClauses(request.matched, ['target', 'source'], binding),
    notMatched: await bindClauses(request.notMatched, ['source'], binding),
    notMatchedBySource,
  };
  const order = request.latestBy?.map((name) => fieldNamed(source.fields, name).name);
  if (takesAll(request)) checkAllUsed(source.fields, fields, [...names.used, ...(order ?? [])]);
  if (order === undefined) return { ...plan, source };
  if (on.keys.length === 0) {
    throw new LakeError('InvalidInput', '`latestBy` needs a key: an `on` that equates source and target columns.');
  }
  const ranks = order.map((name) => columnAt(source, [name]));
  return { ...plan, source: takeSource(source, latestRows(on.keys, names.sourceBatch(source), ranks)) };
}

async function readSource(scope: WriteScope, request: Merge, rows: RowSource): Promise<InputBatch[]> {
  const batches = await readBatches(rows, typedFields(scope.transaction.state.schema.fields, request));
  for (const batch of request.mergeSchema ? batches : []) {
    // As in Spark, a column that only steers the clauses stays out of the table.
    const fields = new Set(writtenColumns(request, batch.fields));
    const written = onlyColumns(batch, (field) => fields.has(field));
    if (extendsSchema(scope, written)) await extendSchema(scope, written);
  }
  return batches;
}

/** A source column takes the table's type where it goes into the table, or is compared with it, just as it is. */
function typedFields(fields: readonly Field[], request: Merge): Field[] {
  const keys = isKeyList(request.on) ? request.on.map((name) => fieldNamed(fields, name)) : [];
  const typed = new Set([...keys, ...copiedColumns(request, fields)]);
  return fields.filter((field) => typed.has(field));
}

/** A column that goes nowhere is most likely misspelt, and its values would be lost. */
function checkAllUsed(source: readonly Field[], table: readonly Field[], used: readonly string[]): void {
  const stray = source.find(({ name }) => indexOfName(table, name) < 0 && !used.includes(name));
  if (stray === undefined) return;
  const names = table.map(({ name }) => name);
  const fix = `${suggest(stray.name, names)} To add it, pass \`mergeSchema\`.`;
  throw new LakeError('SchemaMismatch', `The table has no column "${stray.name}", and no clause reads it. ${fix}`);
}
