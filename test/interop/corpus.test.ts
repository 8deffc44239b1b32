import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { openLakePage } from '../support/browser.ts';
import { canonicalRows, digest } from '../support/canonical.ts';
import { type Answer, CORPUS, type CorpusCase, corpusCases, fileUrls } from '../support/corpus.ts';
import { serve } from '../support/static-server.ts';
import { ask, type Outcome } from './ask-page.ts';

const cases = corpusCases('delta');

const HOSTS = [
  { title: 'a store with listing', listing: true, missing: 404 },
  { title: 'a static host that answers 404', listing: false, missing: 404 },
  { title: 'a static host that answers 403', listing: false, missing: 403 },
] as const;

function questionsOf({ reads, changes = [] }: CorpusCase) {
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

function expectAnswer(outcome: Outcome, answer: Answer, { folder, features }: CorpusCase, label: string) {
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

describe.skipIf(cases.length === 0).each(HOSTS)('the Delta corpus on $title', ({ listing, missing }) => {
  let tab: Awaited<ReturnType<typeof openLakePage>>;
  let host: Awaited<ReturnType<typeof serve>>;

  beforeAll(async () => {
    tab = await openLakePage();
    host = await serve({ mounts: { '/': join(CORPUS, 'delta') }, missing });
    return () => Promise.all([tab.close(), host.close()]);
  });

  test('has every case', () => expect(cases.length).toBeGreaterThanOrEqual(148));

  for (const corpusCase of cases) {
    test(corpusCase.name, async () => {
      const location = `${host.url}/${corpusCase.name}/table`;
      const options = listing ? { files: fileUrls(join(corpusCase.folder, 'table'), location) } : {};
      for (const { label, question, answer } of questionsOf(corpusCase)) {
        const outcome = await ask(tab.page, { location, options, ...question });
        // Without a listing, an older version may hang on a checkpoint whose name cannot be guessed.
        const isOutOfReach =
          !listing && label !== 'latest' && 'code' in outcome && /lakelet publish/.test(outcome.message);
        // A host that refuses every file cannot show that there is no table, rather than no permission.
        const isHidden = missing === 403 && 'code' in answer && answer.code === 'TableNotFound';
        if (!isOutOfReach) expectAnswer(outcome, isHidden ? { code: 'AccessDenied' } : answer, corpusCase, label);
      }
    });
  }
});
