import { rowRange } from '../../columns/bitmap.ts';
import type { Batch, Rows } from '../../columns/column.ts';
import { concatBatches } from '../../columns/concat.ts';
import { joinRows, pickRows } from '../../columns/row-sets.ts';
import type { RowSource } from '../../columns/row-source.ts';
import { nullColumn } from '../../columns/scalars.ts';
import { takeBatch } from '../../columns/take.ts';
import type { Summary } from '../../formats/transaction.ts';
import { indexOfName } from '../../model/names.ts';
import type { Field } from '../../model/types.ts';
import { applySetters, type LiteralSource } from '../assignments.ts';
import { describeSql } from '../describe.ts';
import { type Edited, rewrite, stageRewrite, withoutLineage } from '../rewrite.ts';
import { RowRules } from '../row-rules.ts';
import { RowWriter, totalOf, type WriteScope } from '../row-writer.ts';
import { updatedRows } from '../update.ts';
import { type BoundClause, chooseClauses, describeClauses, settersForAll } from './clauses.ts';
import { type MergeHits, matchRows } from './match.ts';
import { conditionText, type MergePlan, planMerge } from './plan.ts';
import { isKeyList, type Merge } from './request.ts';
import { type MergeSource, onlyColumns, takeSource } from './source.ts';

export async function merge(
  scope: WriteScope,
  request: Merge,
  rows: RowSource,
  literals: LiteralSource,
): Promise<Summary> {
  const plan = await planMerge(scope, request, rows, literals);
  const rules = new RowRules(scope.transaction);
  const { hits, unmatched } = await matchRows(scope, plan);

  const writer = new RowWriter(scope, hits.length === 0);
  const clauses = [...plan.matched, ...plan.notMatchedBySource];
  const counts = clauses.map(() => 0);
  for (const file of hits) for (const clause of file.clauses) counts[clause]++;
  const updates = clauses.some(({ set }, i) => set && counts[i] > 0);
  const edit = (batch: Batch, file: MergeHits, first: number) => editRows(scope, plan, rules, batch, file, first);
  const rewritten = await rewrite(scope, writer, hits, updates ? edit : undefined);

  let inserted = 0;
  const candidates = takeSource(plan.source, unmatched);
  if (rewritten.removed.length > 0) await writer.data.cut();
  for (const [i, chosen] of chooseClauses(plan.notMatched, plan.names.sourceBatch(candidates)).entries()) {
    if (chosen.length === 0) continue;
    const batch = insertedRows(plan, rules, plan.notMatched[i], takeSource(candidates, chosen));
    await writer.data.write(withoutLineage(scope, batch));
    await writer.record('insert', batch);
    await scope.advance(batch.length);
    inserted += batch.length;
  }

  const files = await stageRewrite(writer, rewritten, rules.identities);
  const changed = (kind: readonly BoundClause[], updating: boolean) =>
    totalOf(kind, (clause) => (Boolean(clause.set) === updating ? counts[clauses.indexOf(clause)] : 0));
  return {
    operation: 'MERGE',
    parameters: {
      predicate: JSON.stringify([isKeyList(request.on) ? conditionText(request.on) : describeSql(request.on)]),
      matchedPredicates: describeClauses(request.matched, 'update'),
      notMatchedPredicates: describeClauses(request.notMatched, 'insert'),
      notMatchedBySourcePredicates: describeClauses(request.notMatchedBySource, 'update'),
    },
    metrics: {
      numSourceRows: plan.source.length,
      numOutputRows: inserted + changed(clauses, true) + files.numCopiedRows,
      numTargetRowsInserted: inserted,
      numTargetRowsUpdated: changed(clauses, true),
      numTargetRowsDeleted: changed(clauses, false),
      numTargetRowsMatchedUpdated: changed(plan.matched, true),
      numTargetRowsMatchedDeleted: changed(plan.matched, false),
      numTargetRowsNotMatchedBySourceUpdated: changed(plan.notMatchedBySource, true),
      numTargetRowsNotMatchedBySourceDeleted: changed(plan.notMatchedBySource, false),
      numTargetRowsCopied: files.numCopiedRows,
      numTargetFilesAdded: files.numAddedFiles,
      numTargetFilesRemoved: files.numRemovedFiles,
      numTargetBytesAdded: files.numAddedBytes,
      numTargetBytesRemoved: files.numRemovedBytes,
      numTargetChangeFilesAdded: files.numAddedChangeFiles,
      numTargetDeletionVectorsAdded: files.numDeletionVectorsAdded,
      numTargetDeletionVectorsRemoved: files.numDeletionVectorsRemoved,
      numTargetDeletionVectorsUpdated: files.numDeletionVectorsUpdated,
    },
  };
}

function editRows(
  scope: WriteScope,
  plan: MergePlan,
  rules: RowRules,
  batch: Batch,
  hits: MergeHits,
  first: number,
): Edited {
  const { computed } = scope.transaction.rules;
  // The table keeps an identity as it is, and works a generated column out anew.
  const settable = rules.fields.filter(({ name }) => (computed.get(name)?.kind ?? 'default') === 'default');
  const parts = [...plan.matched, ...plan.notMatchedBySource].flatMap(({ set }, clause) => {
    const rows = rowRange(0, batch.length).filter((row) => hits.clauses[first + row] === clause);
    if (set === undefined || rows.length === 0) return [];
    const target = takeBatch(batch, rows);
    const sourceRows = pickRows(hits.sourceRows.subarray(first), rows);
    if (set === 'all') {
      return { rows, values: updatedRows(rules, target, settersForAll(settable, takeSource(plan.source, sourceRows))) };
    }
    const paired = clause < plan.matched.length ? plan.names.pair(target, plan.source, sourceRows) : target;
    return { rows, values: updatedRows(rules, paired, set) };
  });
  const rows = joinRows(parts.map((part) => part.rows));
  const values = concatBatches(
    rules.fields,
    parts.map((part) => part.values),
  );
  if (parts.length < 2) return { updated: rows, values };
  const order: Rows = rowRange(0, rows.length).sort((a, b) => rows[a] - rows[b]);
  return { updated: pickRows(rows, order), values: takeBatch(values, order) };
}

function insertedRows({ names }: MergePlan, rules: RowRules, { set = [] }: BoundClause, source: MergeSource): Batch {
  const { fields } = rules;
  if (set === 'all')
    return rules.admit(
      onlyColumns(source, (field) => indexOfName(fields, field.name) >= 0),
      source.rowOf,
    );
  const { length } = source;
  const blank = { fields, columns: fields.map(({ type }) => nullColumn(type, length)), length };
  const filled = applySetters(fields, names.pair(blank, source, rowRange(0, length)), set);
  const isAssigned = ({ name }: Field) => set.some(({ path }) => path[0] === name);
  return rules.admit({ ...onlyColumns(filled, isAssigned), firstRow: 0 }, source.rowOf);
}
