import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { beforeAll, expect, test } from 'vitest';
import { openLakePage } from '../support/browser.ts';
import { canonicalRows } from '../support/canonical.ts';
import { python, run } from '../support/tools.ts';
import { askForRows } from './ask-page.ts';
import { type Request, readWithDeltaRs } from './delta-rs.ts';

let folder: string;
let page: Page;

beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), 'lakelet-delta-rs-'));
  await run(await python(), [join(import.meta.dirname, 'generate.py'), folder]);
  const tab = await openLakePage({ mounts: { '/tables/': folder } });
  page = tab.page;
  return () => Promise.all([tab.close(), rm(folder, { recursive: true })]);
});

const FILTERS = [
  'id BETWEEN 130 AND 150',
  "region = '50%/off'",
  "region <> 'south east'",
  "word > '\ue000'",
  'price < -1000000.50 AND flag',
  'measure > 150 OR tiny IS NULL',
  "day >= DATE '2030-01-01'",
].map((where) => ({ where }));

const upTo = (last: number) => Array.from({ length: last + 1 }, (_, version) => version);

async function expectSameAnswers(name: string, requests: Omit<Request, 'uri'>[]) {
  const answers = await readWithDeltaRs(requests.map((request) => ({ ...request, uri: join(folder, name) })));
  for (const [index, { where, ...question }] of requests.entries()) {
    const label = JSON.stringify(requests[index]);
    const found = await askForRows(page, { location: `/tables/${name}`, read: { where }, ...question });
    const columns = answers[index].schema.names as string[];
    expect(answers[index].numRows, label).toBeGreaterThan(0);
    expect.soft(canonicalRows(found, columns), label).toEqual(canonicalRows(answers[index]));
  }
}

test.each(['uncompressed', 'snappy', 'gzip', 'brotli', 'lz4', 'lz4_raw', 'zstd'])('reads %s files', (codec) =>
  expectSameAnswers(codec, [{}]),
);

test('reads and filters a file of many row groups', () => expectSameAnswers('row-groups', [{}, ...FILTERS]));

test('reads and filters version 2 data pages', () => expectSameAnswers('page-v2', [{}, ...FILTERS]));

test('reads every version before, at and after checkpoints', () =>
  expectSameAnswers('checkpoints', [...upTo(13).map((version) => ({ version })), ...FILTERS]));

test.each(['changed', 'changed-with-feed'])('reads %s after each delete, update, merge and compaction', (name) =>
  expectSameAnswers(name, [{}, ...upTo(4).map((version) => ({ version })), ...FILTERS]),
);

test('reads the change feed of deletes, updates and merges', () =>
  expectSameAnswers('changed-with-feed', [
    { changes: { from: 0, to: 4 } },
    ...upTo(4).map((version) => ({ changes: { from: version, to: version } })),
  ]));

test('derives the changes of a table without a feed as the difference between its versions', async () => {
  const uri = join(folder, 'changed');
  const versions = await readWithDeltaRs(upTo(4).map((version) => ({ uri, version })));
  const columns = versions[0].schema.names as string[];
  const rowsAt = versions.map((table) => canonicalRows(table));
  const tagged = (type: string, rows: string[], except: string[]) =>
    rows.filter((row) => !except.includes(row)).map((row) => `["${type}",${row.slice(1)}`);

  for (const version of [1, 2, 3, 4]) {
    const found = await askForRows(page, { location: '/tables/changed', changes: { from: version, to: version } });
    const [before, after] = [rowsAt[version - 1], rowsAt[version]];
    expect(canonicalRows(found, ['_change_type', ...columns]), `version ${version}`).toEqual([
      ...tagged('delete', before, after),
      ...tagged('insert', after, before),
    ]);
  }
});
