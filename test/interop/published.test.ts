import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { LakeError } from '../../src/model/errors.ts';
import { lakelet } from '../node/cli/shell.ts';
import { openLakePage } from '../support/browser.ts';
import { corpusCases } from '../support/corpus.ts';
import { tempFolder, testLake } from '../support/lake.ts';
import { startMinio } from '../support/minio.ts';
import { serve } from '../support/static-server.ts';
import { valuesIn } from '../support/tables.ts';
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

test('the command publishes from one bucket to another, with the times that the first gave its commits', async () => {
  const minio = await startMinio();
  onTestFinished(minio.stop);
  await minio.createBucket('site', ['s3:GetObject']);
  const { endpoint, credentials } = minio;
  const lake = testLake();
  const source = await lake.create(`s3://${minio.bucket}/trips`, { data: [{ id: 1 }], s3: { endpoint, credentials } });
  await source.overwrite([{ id: 2 }]);
  const env = {
    AWS_ENDPOINT_URL: endpoint,
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
  };
  for (const flags of [[], ['--history']]) {
    expect((await lakelet(['publish', source.location, 's3://site/trips', ...flags], { env })).stderr).toBe('');
  }
  const hosted = await lake.open(`${endpoint}/site/trips`);
  expect([await valuesIn(hosted), await timesOf(hosted)]).toEqual([[[2]], await timesOf(source)]);
  expect((await lakelet(['doctor', `${endpoint}/site/trips`])).code).toBe(0);
});

test('a page publishes too', async () => {
  const tab = await openLakePage();
  onTestFinished(tab.close);
  const rows = await tab.page.evaluate(async () => {
    const lake = new window.lakelet.Lake();
    const table = await lake.create('opfs://private', { data: [{ id: 1 }, { id: 2 }] });
    await table.delete({ where: 'id = 1' });
    await table.publish('opfs://public', { history: true });
    const { location } = await table.publish('opfs://public');
    return (await (await lake.open(location)).read()).rows();
  });
  expect(rows).toEqual([{ id: 2 }]);
});
