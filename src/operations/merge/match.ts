import { rowRange } from '../../columns/bitmap.ts';
import type { Batch, Rows } from '../../columns/column.ts';
import { difference, joinRows, pickRows } from '../../columns/row-sets.ts';
import { takeBatch } from '../../columns/take.ts';
import { allOf, columnsOf, connect, type Expr } from '../../expression/index.ts';
import { LakeError } from '../../model/errors.ts';
import { type Candidate, candidatesFor, type FileHits, hitsOf, search } from '../hits.ts';
import { describeRow } from '../row-rules.ts';
import type { WriteScope } from '../row-writer.ts';
import { chooseClauses } from './clauses.ts';
import { HashJoin, NO_ROW, type Pairs } from './join.ts';
import type { MergePlan } from './plan.ts';

export interface MergeHits extends FileHits {
  /** For each hit row, its clause: counted through the matched ones, then those not matched by source. */
  readonly clauses: Rows;
  /** For each hit row that was matched, its row of the source. */
  readonly sourceRows: Rows;
}

/** Decides what becomes of each row of the table, reading only the columns that conditions need. */
export async function matchRows(scope: WriteScope, plan: MergePlan): Promise<{ hits: MergeHits[]; unmatched: Rows }> {
  const { source, names, on, matched, notMatchedBySource } = plan;
  const join = new HashJoin(on, names, source);
  const filter = connect('or', [join.filter, ...notMatchedBySource.map(({ condition }) => skippable(condition))]);
  const conditions = [...matched, ...notMatchedBySource].flatMap(({ condition }) => condition ?? []);
  const read = new Set([...on.keys.map((key) => key.target), ...on.residual, ...conditions].flatMap(columnsOf));
  const columns = scope.transaction.state.schema.fields.filter(({ name }) => read.has(name));

  const isMatched = new Uint8Array(source.length);
  const found = new Map<Candidate, { positions: Rows[]; clauses: Rows[]; sourceRows: Rows[] }>();
  for await (const [candidate, batch] of search(scope, await candidatesFor(scope, filter), columns, filter)) {
    const pairs = await pairOff(scope, plan, batch, join.pairs(batch), isMatched);
    const { rows, clauses, sourceRows } = decide(plan, batch, pairs, conditions);
    if (pairs.targetRows.length + rows.length === 0) continue;
    const parts = found.get(candidate) ?? { positions: [], clauses: [], sourceRows: [] };
    parts.positions.push(pickRows(batch.positions(), rows));
    parts.clauses.push(clauses);
    parts.sourceRows.push(sourceRows);
    found.set(candidate, parts);
  }
  // A match that changes nothing still kept its source row from being inserted.
  scope.transaction.dependOn(
    filter,
    [...found.keys()].map(({ file }) => file),
  );
  const hits = [...found].map(([candidate, { positions, clauses, sourceRows }]) => ({
    ...hitsOf(candidate, positions),
    clauses: joinRows(clauses),
    sourceRows: joinRows(sourceRows),
  }));
  return {
    hits: hits.filter(({ count }) => count > 0),
    unmatched: rowRange(0, source.length).filter((row) => !isMatched[row]),
  };
}

/** A clause without a condition may apply to any row. */
const skippable = (condition: Expr | undefined): Expr => condition ?? allOf([]);

const NO_CLAUSE = 0xffffffff;

function decide(plan: MergePlan, batch: Batch, pairs: Pairs, conditions: readonly Expr[]) {
  const { source, names, matched, notMatchedBySource } = plan;
  const clauseOf = new Uint32Array(batch.length).fill(NO_CLAUSE);
  const sourceOf = new Uint32Array(batch.length);
  if (matched.length > 0) {
    const paired = names.pair(takeBatch(batch, pairs.targetRows), source, pairs.sourceRows, conditions);
    for (const [clause, chosen] of chooseClauses(matched, paired).entries()) {
      for (const pair of chosen) {
        clauseOf[pairs.targetRows[pair]] = clause;
        sourceOf[pairs.targetRows[pair]] = pairs.sourceRows[pair];
      }
    }
  }
  if (notMatchedBySource.length > 0) {
    const alone = difference(rowRange(0, batch.length), pairs.targetRows);
    for (const [clause, chosen] of chooseClauses(notMatchedBySource, takeBatch(batch, alone)).entries()) {
      for (const row of chosen) clauseOf[alone[row]] = matched.length + clause;
    }
  }
  const rows = rowRange(0, batch.length).filter((row) => clauseOf[row] !== NO_CLAUSE);
  return { rows, clauses: pickRows(clauseOf, rows), sourceRows: pickRows(sourceOf, rows) };
}

/** A join without keys tests every pair. An abort gets through only while the thread pauses. */
const MILLIS_BETWEEN_PAUSES = 50;

/** Gives each row of the table its one source row, in the table's order, and marks the source rows that match any. */
async function pairOff(
  { context }: WriteScope,
  plan: MergePlan,
  batch: Batch,
  matches: Iterable<Pairs>,
  isMatched: Uint8Array,
): Promise<Pairs> {
  // Only a plain delete comes out the same whichever of two source rows is taken.
  const takesAny = plan.matched.every(({ set, condition }) => !set && !condition);
  const partners = new Int32Array(batch.length).fill(NO_ROW);
  let resumed = performance.now();
  for (const { targetRows, sourceRows } of matches) {
    for (let pair = 0; pair < targetRows.length; pair++) {
      const row = targetRows[pair];
      if (partners[row] !== NO_ROW && !takesAny) throw ambiguity(plan, batch, row, [partners[row], sourceRows[pair]]);
      partners[row] = sourceRows[pair];
      isMatched[sourceRows[pair]] = 1;
    }
    if (performance.now() - resumed < MILLIS_BETWEEN_PAUSES) continue;
    await new Promise((resume) => setTimeout(resume));
    context.signal?.throwIfAborted();
    resumed = performance.now();
  }
  const targetRows = rowRange(0, batch.length).filter((row) => partners[row] !== NO_ROW);
  return { targetRows, sourceRows: targetRows.map((row) => partners[row]) };
}

function ambiguity({ source, on }: MergePlan, batch: Batch, row: number, rivals: readonly number[]): LakeError {
  const keyColumns =
    on.keys.length > 0 ? on.keys.flatMap((key) => columnsOf(key.target)) : batch.fields.map(({ name }) => name);
  const both = rivals.map((rival) => `rows[${source.rowOf(rival)}]`).join(' and ');
  return new LakeError(
    'InvalidInput',
    `${both} of the source both match the row with ${describeRow(batch, keyColumns, row)}. ` +
      'Remove one of them, or say which wins with `latestBy`.',
  );
}
