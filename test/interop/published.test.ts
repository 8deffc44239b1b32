import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { LakeError } from '../../src/model/errors.ts';
import { corpusCases } from '../support/corpus.ts';
import { tempFolder, testLake } from '../support/lake.ts';
import { serve } from '../support/static-server.ts';
import { expectAnswer, questionsOf } from './answers.ts';

const readable = corpusCases('delta').filter(({ reads }) => reads.some((answer) => !('code' in answer)));

async function ask(table, { version, changes }) {
  try {
    return { table: (await (changes ? table.changes(changes) : (await table.snapshot({ version })).read())).arrow };
  } catch (error) {
    if (!(error instanceof LakeError)) throw error;
    return error;
  }
}

async function published({ folder }, options) {
  const [lake, site] = [testLake(), tempFolder()];
  const source = await lake.open(join(folder, 'table'));
  await source.publish(site, options);
  const host = await serve({ mounts: { '/': site } });
  onTestFinished(host.close);
  return { source, hosted: await lake.open(host.url) };
}

const timesOf = async (table) => (await table.history()).map(({ version, timestamp }) => [version, timestamp]);

describe.skipIf(readable.length === 0)('the Delta corpus, published to a static host', () => {
  for (const corpusCase of readable) {
    const questions = questionsOf(corpusCase);

    test(`${corpusCase.name} with its history`, async () => {
      const { source, hosted } = await published(corpusCase, { history: true });
      for (const { label, question, answer } of questions) {
        expectAnswer(await ask(hosted, question), answer, corpusCase, label);
      }
      expect(await timesOf(hosted)).toEqual(await timesOf(source));
    });

    test(`${corpusCase.name} without`, async () => {
      const { answer } = questions.find(({ label }) => label === 'latest');
      expectAnswer(await ask((await published(corpusCase, {})).hosted, {}), answer, corpusCase, 'latest');
    });
  }
});
