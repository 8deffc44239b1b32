import type { Table as ArrowTable } from 'apache-arrow';
import { expect } from 'vitest';
import { canonicalRows } from '../../support/canonical.ts';
import { readWithDeltaRs } from '../delta-rs.ts';
import { nameOf, pathOf, spark } from './spark.ts';

/** What to read of a table: its latest rows, unless a version or a range of the change feed is given. */
interface Question {
  readonly version?: number;
  readonly changes?: { readonly from: number; readonly to: number };
}

async function readWithSpark(table, { version, changes }: Question = {}): Promise<ArrowTable> {
  const source = changes
    ? `table_changes_by_path('${pathOf(table)}', ${changes.from}, ${changes.to})`
    : `${nameOf(table)}${version === undefined ? '' : ` VERSION AS OF ${version}`}`;
  return (await spark.query(`SELECT * FROM ${source}`)).arrow;
}

export async function askDeltaRs(table, question: Question = {}): Promise<ArrowTable> {
  const [answer] = await readWithDeltaRs([{ uri: pathOf(table), ...question }]);
  return answer;
}

/** Another engine's answer holds Lakelet's rows, bit for bit, and there are some. */
async function expectSameRows(engine: string, answer: ArrowTable, table, { version, changes }: Question = {}) {
  const ours = await (changes ? table.changes(changes) : (await table.snapshot({ version })).read());
  // On a file system each engine has its own idea of a commit's time, and a variant has many encodings.
  const columns = ours.schema.fields
    .filter(({ name, type }) => name !== '_commit_timestamp' && type.kind !== 'variant')
    .map(({ name }) => name);
  const label = `${engine}, ${JSON.stringify({ version, changes })}`;
  expect(ours.numRows, label).toBeGreaterThan(0);
  expect(canonicalRows(answer, columns), label).toEqual(canonicalRows(ours.arrow, columns));
}

export async function expectSparkAgrees(table, question?: Question) {
  const answer = await readWithSpark(table, question);
  await expectSameRows('Spark', answer, table, question);
  return answer;
}

/** With `refusal`, delta-rs lacks a feature of the table, and has to say so in those words. */
async function expectDeltaRsAgrees(table, question?: Question, refusal?: string) {
  const answer = askDeltaRs(table, question);
  if (refusal) await expect(answer).rejects.toThrow(refusal);
  else await expectSameRows('delta-rs', await answer, table, question);
}

/** Resolves to Spark's answer. */
export async function expectBothAgree(table, question?: Question, refusal?: string) {
  const [answer] = await Promise.all([
    expectSparkAgrees(table, question),
    expectDeltaRsAgrees(table, question, refusal),
  ]);
  return answer;
}

/** Some columns of an answer, a row to a line such as `1 a`, in the order of their numbers. */
export function linesOf(answer: ArrowTable, ...columns: string[]): string[] {
  const lines = canonicalRows(answer, columns).map((row) => JSON.parse(row).map(String).join(' '));
  return lines.sort(new Intl.Collator('en', { numeric: true }).compare);
}
