import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { beforeAll, describe, onTestFinished } from 'vitest';
import type { Store } from '../../src/storage/store.ts';
import { launchBrowser } from '../support/browser.ts';
import type { ServeOptions } from '../support/static-server.ts';
import { storeContract } from './contract.ts';
import { type Files, host, scratchFolder, seeded, writeFiles } from './fixtures.ts';
import { useRuntimes } from './runtimes.ts';
import { chooseFolder, dropFolder, type Tab } from './tab.ts';

const { browser, runtimes } = useRuntimes();

const HOSTS: Record<string, ServeOptions> = {
  'a static host': {},
  'a host that answers 403 for a missing file': { missing: 403 },
  'a host that answers a missing file with its home page': { missing: 'home' },
  'a host that ignores ranges': { ranges: 'ignore' },
  'a host that compresses ranges': { ranges: 'gzip' },
};

describe.each(runtimes)('in %s', (_, open) => {
  describe.each(Object.entries(HOSTS))('%s', (_, habits) => {
    storeContract({
      open: async (files) => open(`${(await host({ ...habits, mounts: { '/a table/': files } })).url}/a table/`),
      lists: 'nothing',
      remote: true,
    });
  });

  describe('a fixed set of URLs', () => {
    storeContract({
      async open(files) {
        const { url } = await host({ mounts: { '/': new Map([...files.values()].map((it, at) => [`${at}`, it])) } });
        const urls = [...files.keys()].map((path, at) => [path, `${url}/${at}?signature=${at}`]);
        return open('s3://bucket/table', { files: Object.fromEntries(urls) });
      },
      lists: 'paths',
      remote: true,
      fixed: true,
    });
  });
});

function browserStorage(tab: () => Tab): void {
  describe.each(['opfs', 'idb'])('%s', (scheme) => {
    storeContract({
      open: async (files) => seeded(await tab().open(`${scheme}://tables/${randomUUID()}`), files),
      lists: 'details',
      writes: true,
    });
  });
}

describe("Chromium's storage", () => browserStorage(() => browser.tab));

describe("Chromium's storage in a private window, which lies in memory", () => {
  let tab: Tab;
  beforeAll(async () => {
    const incognito = await launchBrowser();
    tab = await browser.site.openTab(await incognito.newContext());
    return () => incognito.close();
  });
  browserStorage(() => tab);
});

function fromDisk(hand: (tab: Tab, folder: string) => Promise<Store>) {
  return async (files: Files) => {
    const own = await browser.site.openTab();
    onTestFinished(() => own.page.close());
    return hand(own, await writeFiles(join(await scratchFolder(), 'table'), files));
  };
}

describe('a directory handle in Chromium', () => storeContract({ open: fromDisk(dropFolder), lists: 'details' }));

describe("a folder's files in Chromium", () => {
  storeContract({ open: fromDisk(chooseFolder), lists: 'details', fixed: true });
});
