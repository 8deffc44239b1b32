import { readFile } from 'node:fs/promises';
import { availableParallelism, cpus } from 'node:os';
import { basename, join } from 'node:path';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import type { BrowserContext, Page } from 'playwright-core';
import { build } from 'vite';
import { launchProfile } from '../test/support/browser.ts';
import { fileUrls } from '../test/support/corpus.ts';
import { serve } from '../test/support/static-server.ts';
import { CACHE } from '../test/support/tools.ts';
import { CONTENDERS } from './contenders/index.ts';
import type { Fingerprint } from './fingerprint.ts';
import { type Measurement, report } from './report.ts';
import { taxiFolder } from './taxi.ts';
import { type TableSpec, WORKLOADS, type Workload } from './workloads.ts';
import { timeWrites, WRITES } from './writes.ts';

const { values: options } = parseArgs({
  options: {
    rounds: { type: 'string', default: '7' },
    workloads: { type: 'string', default: '' },
    contenders: { type: 'string', default: '' },
  },
});
const rounds = Number(options.rounds);
const isChosen = ({ name }: { name: string }) => new RegExp(options.workloads, 'i').test(name);
const [workloads, writes] = [WORKLOADS.filter(isChosen), WRITES.filter(isChosen)];
const contenders = Object.keys(CONTENDERS).filter((name) => new RegExp(options.contenders, 'i').test(name));
if (!(rounds >= 1 && workloads.length + writes.length && contenders.length))
  throw new Error('These options leave nothing to measure.');

const WARM_UP_ROUNDS = 1;

/** Generates the table, copies it into the browser and opens it in a tab for each contender. */
async function openTabs(browser: BrowserContext, origin: string, spec: TableSpec): Promise<Page[]> {
  const folder = await taxiFolder(spec);
  const name = basename(folder);
  const urls = fileUrls(join(folder, 'table'), `${origin}/cache/${name}/table`);
  const live: string[] = JSON.parse(await readFile(join(folder, 'live.json'), 'utf8'));

  const tabs = await Promise.all(contenders.map(() => browser.newPage()));
  await Promise.all(tabs.map((tab) => tab.goto(origin)));
  await tabs[0].evaluate(([name, urls]) => window.bench.store(name, urls), [name, urls] as const);
  for (const [index, tab] of tabs.entries()) {
    await tab.evaluate((request) => window.bench.open(...request), [contenders[index], name, live] as const);
  }
  return tabs;
}

async function measure(tabs: readonly Page[], { name, query }: Workload): Promise<Measurement> {
  const times = tabs.map((): number[] => []);
  let agreed: Fingerprint | undefined;
  for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
    for (let turn = 0; turn < tabs.length; turn++) {
      const index = (round + turn) % tabs.length;
      const { milliseconds, answer } = await tabs[index].evaluate((query) => window.bench.time(query), query);
      await tabs[index].requestGC();
      agreed ??= answer;
      if (!isDeepStrictEqual(answer, agreed)) {
        throw new Error(
          `${name}: ${contenders[index]} gave ${JSON.stringify(answer)}, ${contenders[0]} ${JSON.stringify(agreed)}.`,
        );
      }
      if (round >= WARM_UP_ROUNDS) times[index].push(milliseconds);
    }
  }
  return { workload: name, rows: agreed?.rows ?? 0, times };
}

const outDir = join(CACHE, 'bench');
await build({ root: import.meta.dirname, configFile: false, logLevel: 'warn', build: { outDir, emptyOutDir: true } });
const server = await serve({ mounts: { '/': outDir, '/cache/': CACHE } });
const browser = await launchProfile();
try {
  const measurements: Measurement[] = [];
  for (const table of new Set(workloads.map(({ table }) => table))) {
    const tabs = await openTabs(browser, server.url, table);
    for (const workload of workloads.filter((it) => it.table === table)) {
      console.error(`Timing: ${workload.name}`);
      measurements.push(await measure(tabs, workload));
    }
    await Promise.all(tabs.map((tab) => tab.close()));
  }
  if (measurements.length > 0) console.log(`\n${report(contenders, measurements)}\n`);
  if (writes.length > 0) console.log(`\n${await timeWrites(writes, rounds)}\n`);
  console.log(`Milliseconds: the median of ${rounds} rounds, with the fastest and slowest. All answers were equal.`);
  console.log(`Chromium ${browser.browser()?.version()}, ${availableParallelism()} cores of ${cpus()[0].model}.`);
} finally {
  await browser.close();
  await server.close();
}
