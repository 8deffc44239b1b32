import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { canonicalRows, digest } from '../support/canonical.ts';
import type { Answer, CorpusCase } from '../support/corpus.ts';
import type { Outcome } from './ask-page.ts';

export function questionsOf({ reads, changes = [] }: CorpusCase) {
  return [
    ...reads.map((answer) => ({
      label: answer.version === null ? 'latest' : `version ${answer.version}`,
      question: { version: answer.version ?? undefined },
      answer,
    })),
    ...changes.map((answer) => ({
      label: `changes ${answer.from} to ${answer.to}`,
      question: { changes: { from: answer.from, to: answer.to } },
      answer,
    })),
  ];
}

export function expectAnswer(outcome: Outcome, answer: Answer, { folder, features }: CorpusCase, label: string) {
  if ('code' in answer || 'code' in outcome) {
    const found = 'code' in outcome ? outcome : { code: 'rows', message: `${outcome.table.numRows} rows` };
    return expect.soft(found.code, `${label}: ${found.message}`).toBe('code' in answer ? answer.code : 'rows');
  }
  // Answers leave out variants and commit times, which have no canonical form.
  const hasVariants = features.some((feature) => /variant/i.test(feature));
  const isLeftOut = (name) => !answer.columns.includes(name) && (hasVariants || name === '_commit_timestamp');
  const names = outcome.table.schema.names.filter((name) => !isLeftOut(name));
  expect.soft(names, label).toEqual(answer.columns);

  const rows = canonicalRows(outcome.table, answer.columns);
  if (answer.rows)
    expect.soft(rows, label).toEqual(readFileSync(join(folder, answer.rows), 'utf8').split('\n').slice(0, -1));
  else
    expect
      .soft({ rowCount: rows.length, sha256: digest(rows) }, label)
      .toEqual({ rowCount: answer.rowCount, sha256: answer.sha256 });
}
