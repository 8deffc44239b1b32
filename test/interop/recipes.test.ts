import { readFileSync } from 'node:fs';
import { cp, mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Browser } from 'playwright-core';
import { version as viteVersion } from 'vite';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchBrowser } from '../support/browser.ts';
import { tempFolder } from '../support/lake.ts';
import { serve } from '../support/static-server.ts';
import { cached, run } from '../support/tools.ts';

const ROOT = join(import.meta.dirname, '../..');
const PACKAGES = [
  '@duckdb/duckdb-wasm@1.28.0',
  '@observablehq/framework@1.13.4',
  '@observablehq/plot@0.6.19',
  'd3@7.9.2',
  `vite@${viteVersion}`,
];
const CSV = 'zone,fare\nDocks,12.5\nAirport,61.5\nOld Town,8\nAirport,58.5\nDocks,37.5\nOld Town,22\n';

const CHARTS = new Map([
  ['Plain HTML and Observable Plot', { Airport: 120, Docks: 50, 'Old Town': 30 }],
  ['Observable Framework', { Airport: 120, Docks: 50, 'Old Town': 30 }],
  ['DuckDB-WASM', { Airport: 60, Docks: 25, 'Old Town': 15 }],
]);

const recipes = readFileSync(join(ROOT, 'docs/recipes.md'), 'utf8')
  .split(/^## /m)
  .slice(1)
  .map((text) => {
    const [, install, commands] = /^```sh\nnpm install (.*?)\n(.*?)^```$/ms.exec(text);
    return {
      title: text.split('\n', 1)[0],
      files: [...text.matchAll(/^`([^`\n]+)`:\n\n(`{3,})\w+\n(.*?)^\2$/gms)].map(([, path, , code]) => ({
        path,
        code,
      })),
      packages: install
        .replace('"$LAKELET"', 'lakelet')
        .split(' ')
        .map((spec) => spec.replace(/(?<=.)@.*/, '')),
      commands,
      site: /^Deploy `(.+?)`/m.exec(text)[1],
    };
  });

let browser: Browser;
let installed: string;

beforeAll(async () => {
  const folder = await cached(`recipes ${PACKAGES.join(' ')}`, async (cwd) => {
    await mkdir(cwd);
    await writeFile(join(cwd, 'package.json'), '{}');
    await run('npm', ['install', '--ignore-scripts', '--prefer-offline', ...PACKAGES], { cwd });
  });
  installed = join(folder, 'node_modules');
  browser = await launchBrowser();
  return () => browser.close();
});

async function made(path: string): Promise<string> {
  await mkdir(dirname(path), { recursive: true });
  return path;
}

/** Stands in for `npm install`, with this build of Lakelet. package.test.ts tries the real thing. */
async function install(app: string, packages: readonly string[]): Promise<void> {
  const modules = join(app, 'node_modules');
  await symlink(join(ROOT, 'node_modules/apache-arrow'), await made(join(modules, 'apache-arrow')));
  for (const name of packages) {
    const folder = await made(join(modules, name));
    if (name !== 'lakelet') await symlink(join(installed, name), folder);
    else for (const it of ['package.json', 'dist']) await cp(join(ROOT, it), join(folder, it), { recursive: true });
    const { bin = {} } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    for (const command in bin) await symlink(join(folder, bin[command]), await made(join(modules, '.bin', command)));
  }
}

test.each(recipes)('the recipe $title draws its chart', async ({ title, files, packages, commands, site }) => {
  const app = tempFolder();
  const given = [
    { path: 'package.json', code: '{ "type": "module" }' },
    { path: 'trips.csv', code: CSV },
  ];
  for (const { path, code } of [...given, ...files]) await writeFile(await made(join(app, path)), code);
  await install(app, packages);
  const offline = 'export npm_config_offline=true OBSERVABLE_TELEMETRY_DISABLE=true NODE_ENV=production';
  await run('sh', ['-ec', `${offline}\n${commands}`], { cwd: app });

  const server = await serve({ mounts: { '/': join(app, site) } });
  onTestFinished(() => server.close());
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  const failed = new Promise((_, reject) => {
    page.on('pageerror', reject);
    page.on('request', (request) => request.url().includes(server.url) || reject(new Error(request.url())));
    // Framework catches a cell's error, and logs it.
    page.on('console', (message) => /^\w*Error/.test(message.text()) && reject(new Error(message.text())));
  });
  await Promise.race([failed, page.goto(server.url).then(() => page.waitForSelector('[aria-label=bar] rect'))]);

  const zones = await page.locator('[aria-label="x-axis tick label"] text').allTextContents();
  const bars = await page
    .locator('[aria-label=bar] rect')
    .evaluateAll((rects) =>
      rects.sort((a, b) => a.getBBox().x - b.getBBox().x).map((rect) => Number(rect.textContent)),
    );
  expect(Object.fromEntries(zones.map((zone, i) => [zone, bars[i]]))).toEqual(CHARTS.get(title));
});
