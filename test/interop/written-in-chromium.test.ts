import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { BrowserContext, Page } from 'playwright-core';
import { beforeAll, describe, expect, test } from 'vitest';
import { bundle, launchProfile, serveLakePage } from '../support/browser.ts';
import { canonicalRows } from '../support/canonical.ts';
import { type Minio, startMinio } from '../support/minio.ts';
import { readWithDeltaRs, type Source } from './delta-rs.ts';
import { columnNames, expectedRows, filters } from './every-type.ts';
import type { Target } from './in-page.ts';

let scratch: string;
let minio: Minio;
let site: Awaited<ReturnType<typeof serveLakePage>>;
let browser: BrowserContext;

beforeAll(async () => {
  scratch = await mkdtemp(join(tmpdir(), 'lakelet-written-'));
  minio = await startMinio();
  site = await serveLakePage({
    mounts: { '/test/': { 'in-page.js': await bundle(new URL('in-page.ts', import.meta.url)) } },
  });
  browser = await launchProfile();
  await browser.exposeFunction('sign', minio.sign);
  return async () => {
    await Promise.all([browser.close(), site.server.close(), minio.stop()]);
    await rm(scratch, { recursive: true });
  };
});

/** Calls an export of in-page.ts. */
const call = (page: Page, name: string, ...args: unknown[]) =>
  page.evaluate(`import('/test/in-page.js').then((module) => module.${name}(...${JSON.stringify(args)}))`);

function targetOf(scheme: string, name: string): Target {
  if (scheme !== 's3') return { location: `${scheme}://${name}` };
  return { location: `s3://${minio.bucket}/${name}`, endpoint: minio.endpoint };
}

/** Puts a table where delta-rs reaches it. One in MinIO stays there, and a local one is copied to the disk. */
async function handOver(page: Page, target: Target): Promise<{ source: Source; remove(path: string): Promise<void> }> {
  if (target.endpoint) {
    const storage = {
      aws_endpoint_url: minio.endpoint,
      aws_region: 'us-east-1',
      aws_access_key_id: minio.credentials.accessKeyId,
      aws_secret_access_key: minio.credentials.secretAccessKey,
      aws_allow_http: 'true',
    };
    const remove = async (path: string) => {
      const url = `${target.location.replace('s3:/', minio.endpoint)}/${path}`;
      const send = async (method) => (await fetch(await minio.sign({ method, url, headers: {} }), { method })).status;
      expect([await send('GET'), await send('DELETE'), await send('GET')]).toEqual([200, 204, 404]);
    };
    return { source: { uri: target.location, storage }, remove };
  }
  const uri = await mkdtemp(join(scratch, 'table-'));
  for (const [path, base64] of await call(page, 'filesOf', target)) {
    await mkdir(dirname(join(uri, path)), { recursive: true });
    await writeFile(join(uri, path), base64, 'base64');
  }
  return { source: { uri }, remove: (path) => rm(join(uri, path)) };
}

const range = (length: number, first = 0) => Array.from({ length }, (_, index) => first + index);
const turnsOf = (tabs: number[], appends: number) =>
  tabs.flatMap((tab) => range(appends).map((turn) => JSON.stringify([`${tab}`, `${turn}`]))).sort();

describe.each(['opfs', 'idb', 's3'])('a table written to %s://', (scheme) => {
  const LATEST = 12;
  const CHECKPOINT = 10;
  let table: Awaited<ReturnType<typeof handOver>>;

  beforeAll(async () => {
    const page = await site.openTab(browser);
    const target = targetOf(scheme, 'every-type');
    await call(page, 'writeEveryType', target, LATEST);
    table = await handOver(page, target);
    await page.close();
  });

  async function expectVersions(versions: number[]) {
    const answers = await readWithDeltaRs(versions.map((version) => ({ ...table.source, version })));
    for (const [index, version] of versions.entries()) {
      expect(answers[index].schema.names.toSorted()).toEqual(columnNames.toSorted());
      expect(canonicalRows(answers[index], columnNames), `version ${version}`).toEqual(expectedRows(version));
    }
  }

  async function expectFilters() {
    const answers = await readWithDeltaRs(filters.map(({ where }) => ({ ...table.source, where })));
    for (const [index, { where, keeps }] of filters.entries()) {
      const expected = expectedRows(LATEST, keeps);
      expect(expected, where).not.toEqual([]);
      expect.soft(canonicalRows(answers[index], columnNames), where).toEqual(expected);
    }
  }

  test('reads back equal in delta-rs, at every version', () => expectVersions(range(LATEST + 1)));

  test('has statistics by which delta-rs finds every value', expectFilters);

  test('reads and filters the same in delta-rs once the commits before its checkpoint are gone', async () => {
    for (const version of range(CHECKPOINT)) await table.remove(`_delta_log/${`${version}`.padStart(20, '0')}.json`);
    await expectVersions([CHECKPOINT, LATEST]);
    await expectFilters();
  });

  test('gets 100 commits and every row from four tabs that append 25 times each', async () => {
    const target = targetOf(scheme, 'four-tabs');
    const pages = await Promise.all(range(4).map(() => site.openTab(browser)));
    const committed = await Promise.all(pages.map((page, tab) => call(page, 'appendAsTab', target, tab, 25)));
    expect(committed.flat().sort((a, b) => a - b)).toEqual(range(100, 1));
    // Tabs that happened to run one after another would show nothing.
    expect(committed.some((versions) => versions[24] - versions[0] > 24)).toBe(true);

    const rows = turnsOf(range(4), 25);
    expect(await call(pages[0], 'summarise', target)).toEqual({ versions: range(101).reverse(), rows });
    const [answer] = await readWithDeltaRs([(await handOver(pages[0], target)).source]);
    expect(canonicalRows(answer)).toEqual(rows);
    await Promise.all(pages.map((page) => page.close()));
  });
});

test.each(['opfs', 'idb'])(
  'a table in %s:// survives a reload and a restart, and takes more commits',
  async (scheme) => {
    const target = targetOf(scheme, 'lasting');
    const profile = join(scratch, `profile-${scheme}`);
    let context = await launchProfile(profile);
    try {
      let page = await site.openTab(context);
      await call(page, 'appendAsTab', target, 0, 6);
      await page.reload();
      await call(page, 'appendAsTab', target, 1, 6);

      await context.close();
      context = await launchProfile(profile);
      page = await site.openTab(context);
      await call(page, 'appendAsTab', target, 2, 6);
      expect(await call(page, 'summarise', target)).toEqual({
        versions: range(19).reverse(),
        rows: turnsOf(range(3), 6),
      });
    } finally {
      await context.close();
    }
  },
);
