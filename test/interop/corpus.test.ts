import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { openLakePage } from '../support/browser.ts';
import { CORPUS, corpusCases, fileUrls } from '../support/corpus.ts';
import { serve } from '../support/static-server.ts';
import { expectAnswer, questionsOf } from './answers.ts';
import { ask } from './ask-page.ts';

const cases = corpusCases('delta');

const HOSTS = [
  { title: 'a store with listing', listing: true, missing: 404 },
  { title: 'a static host that answers 404', listing: false, missing: 404 },
  { title: 'a static host that answers 403', listing: false, missing: 403 },
] as const;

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
