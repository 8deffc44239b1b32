import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Browser, type BrowserContext, chromium, type Page } from 'playwright-core';
import { build, type Rolldown } from 'vite';
import { type ServeOptions, serve } from './static-server.ts';

declare global {
  interface Window {
    lakelet: typeof import('../../src/index.ts');
    arrow: typeof import('apache-arrow');
  }
}

const BROWSER_NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome.exe'];

function findBrowser(): string {
  const chosen = process.env.LAKELET_BROWSER;
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = (name: string) => folders.map((folder) => join(folder, name));
  const found = (chosen ? [chosen, ...onPath(chosen)] : BROWSER_NAMES.flatMap(onPath)).find(existsSync);
  if (found) return found;
  throw new Error(
    chosen
      ? `LAKELET_BROWSER is ${chosen}, which does not exist. Set it to the executable of Chromium or Chrome.`
      : `No browser on PATH (looked for ${BROWSER_NAMES.join(', ')}). Install Chromium, or set LAKELET_BROWSER to its executable.`,
  );
}

function launchOptions() {
  return {
    executablePath: findBrowser(),
    args: [
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--disable-quic',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
    ],
  };
}

/** Headless Chromium that reaches only loopback. Its contexts are incognito, so they keep OPFS in memory. */
export function launchBrowser(): Promise<Browser> {
  return chromium.launch(launchOptions());
}

/** Chromium with its storage on disk. Launch one folder twice for a restart; without one, the profile is thrown away. */
export function launchProfile(folder = '', flags: readonly string[] = []): Promise<BrowserContext> {
  const options = launchOptions();
  return chromium.launchPersistentContext(folder, { ...options, args: [...(options.args ?? []), ...flags] });
}

/** The text of one ES module that holds `entry` and all that it imports. */
export async function bundle(entry: string | URL): Promise<string> {
  const [{ output }] = (await build({
    configFile: false,
    logLevel: 'warn',
    build: {
      lib: { entry: entry instanceof URL ? fileURLToPath(entry) : entry, formats: ['es'] },
      rolldownOptions: { output: { codeSplitting: false } },
      minify: false,
      write: false,
    },
  })) as Rolldown.RolldownOutput[];
  return output[0].code;
}

const LAKE_PAGE = `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">
<script type="module">
  import * as lakelet from '/dist/lakelet-standalone.js';
  Object.assign(window, { lakelet, arrow: lakelet.arrow });
</script>`;

/** Serves a page that loads dist/ as `window.lakelet` and `window.arrow`, beside any mounts in `options`. */
export async function serveLakePage(options?: ServeOptions) {
  const dist = fileURLToPath(new URL('../../dist', import.meta.url));
  if (!existsSync(dist)) throw new Error('The package is not built. Run `npm run build`.');
  const mounts = { '/': { 'index.html': LAKE_PAGE }, '/dist/': dist, ...options?.mounts };
  const server = await serve({ ...options, mounts });
  return {
    server,
    /** Opens the page in a new tab of `context`. */
    async openTab(context: BrowserContext): Promise<Page> {
      const page = await context.newPage();
      await page.goto(server.url);
      if (!(await page.evaluate(() => 'lakelet' in window))) throw new Error('dist/ did not load in the page.');
      return page;
    },
  };
}

/**
 * A tab with the built package, in a browser and on an origin of its own. It runs what is in dist/: the npm scripts
 * build first, a bare `vitest` does not.
 */
export async function openLakePage(options?: ServeOptions) {
  const { server, openTab } = await serveLakePage(options);
  const context = await launchProfile();
  return {
    page: await openTab(context),
    server,
    /** Another tab on the same origin and storage. */
    openTab: () => openTab(context),
    async close(): Promise<void> {
      await context.close();
      await server.close();
    },
  };
}
