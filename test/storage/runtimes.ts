import { afterAll, beforeAll } from 'vitest';
import type { AccessOptions } from '../../src/model/location.ts';
import { openStore } from '../../src/storage/open.ts';
import type { Store } from '../../src/storage/store.ts';
import { openSite, type Site, type Tab } from './tab.ts';

type Open = (place: string, options?: AccessOptions) => Promise<Store>;

/** Keeps Chromium running for the tests of a file. `site` and `tab` are there once the tests run. */
export function useRuntimes() {
  const browser = {} as { site: Site; tab: Tab };
  beforeAll(async () => {
    browser.site = await openSite();
    browser.tab = await browser.site.openTab();
  });
  afterAll(() => browser.site.close());
  const runtimes: [name: string, open: Open][] = [
    ['Chromium', (place, options) => browser.tab.open(place, options)],
    ['Node', async (place, options) => openStore(place, options ?? {})],
  ];
  return { browser, runtimes };
}
