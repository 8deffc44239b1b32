import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { launchBrowser } from '../support/browser.ts';
import { serve, type TestServer } from '../support/static-server.ts';
import { run } from '../support/tools.ts';

let browser: Browser;
let server: TestServer;
let page: Page;

beforeAll(async () => {
  const site = await mkdtemp(join(tmpdir(), 'lakelet-demo-'));
  await run('npx', ['vite', 'build', 'demo', '--outDir', site], { cwd: join(import.meta.dirname, '../..') });
  server = await serve({ mounts: { '/some/sub/path/': site } });
  browser = await launchBrowser();
  return () => Promise.all([browser.close(), server.close(), rm(site, { recursive: true })]);
});

beforeEach(async () => {
  page = await browser.newPage();
  await page.goto(`${server.url}/some/sub/path/`);
  await showing('Version 12 · 36 rows');
  return () => page.close();
});

/** Waits for a summary. If an error shows in its place, the failure quotes it. */
async function showing(summary: string) {
  const message = page.getByRole('status').getByText(summary).or(page.getByRole('alert'));
  expect(await message.first().innerText()).toContain(summary);
}

const rows = async () => (await page.locator('tbody tr').allInnerTexts()).map((row) => row.split('\t'));

async function submit(label: string, text: string) {
  await page.getByLabel(label).fill(text);
  await page.keyboard.press('Enter');
}

test('opens the bundled table under a sub-path and shows its rows', async () => {
  expect(await rows()).toHaveLength(36);
  expect(await rows()).toContainEqual(['2026-10-15', 'Deep Hole', '12.5', 'null', 'Storm broke the wind vane']);
});

test('moves through versions with the arrow keys', async () => {
  await page.getByRole('radio', { checked: true }).press('ArrowDown');
  await page.keyboard.press('ArrowDown');
  await showing('Version 10 · 30 rows');
  expect((await rows()).map(([day]) => day).sort()[29]).toBe('2026-10-15');

  await page.getByLabel('Version 0').check();
  await showing('Version 0 · 0 rows');
  expect(await rows()).toEqual([]);
});

test('appends a row, shown as text, to a copy that survives a reload until it is discarded', async () => {
  const markup = '<img src=x onerror="document.title=1">';
  await submit('Note', markup);
  await showing('Version 13 · 37 rows');
  await page.reload();
  await showing('Version 13 · 37 rows');
  expect(await rows()).toContainEqual(['2027-01-01', 'North Bay', '2.5', '12', markup]);
  expect(await page.locator('tbody img').count()).toBe(0);

  await page.getByLabel('Version 3').check();
  await showing('Version 3 · 9 rows');
  await page.getByRole('button', { name: 'Discard my copy' }).click();
  await showing('Version 12 · 36 rows');
});

test('shows why a row was refused', async () => {
  await submit('Water', '1234');
  expect(await page.getByRole('alert').innerText()).toMatch(/water_c/);
  await page.reload();
  await showing('Version 12 · 36 rows');
});

test('opens a URL read-only, and again after a reload', async () => {
  const url = `${server.url}/some/sub/path/readings`;
  await submit('URL of a Delta table', url);
  await page.getByRole('heading', { name: url }).waitFor();
  await page.reload();
  await page.getByRole('heading', { name: url }).waitFor();
  await showing('Version 12 · 36 rows');
  expect(await page.getByRole('button', { name: 'Append' }).isVisible()).toBe(false);
});

test('shows why a URL did not open', async () => {
  await submit('URL of a Delta table', `${server.url}/nowhere`);
  expect(await page.getByRole('alert').innerText()).toMatch(/^TableNotFound: .*nowhere/);
});
