import { rm } from 'node:fs/promises';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { OptimizeOptions } from '../src/index.ts';
import { launchProfile, serveLakePage } from '../test/support/browser.ts';
import { CACHE, cached, python, run } from '../test/support/tools.ts';
import { rendererMemory } from './renderer-memory.ts';

/** The peak memory of Chromium's renderer while 1 GB in OPFS is cloned and optimized. It reads Linux's /proc. */

const { values: options } = parseArgs({
  options: { threads: { type: 'string', default: '4' }, cases: { type: 'string', default: '' } },
});
const threads = Number(options.threads);
const [ROWS, FILES] = [40_000_000, 160];

const CASES: Record<string, OptimizeOptions> = {
  'Bin-packing': {},
  'Z-order on two columns': { zOrderBy: ['pickup_zone', 'fare'] },
};

const source = await cached(`taxi ${ROWS} ${FILES} snappy`, async (folder) =>
  run(await python(), [join(import.meta.dirname, 'taxi.py'), folder, `${ROWS}`, `${FILES}`, 'snappy']),
);
const { server, openTab } = await serveLakePage({ mounts: { '/taxi/': join(source, 'table') } });
const profile = join(CACHE, `memory-${process.pid}`);

/** Each case gets a new browser, as a process remembers its peak. Idle is the page before any worker has started. */
async function measure(name: string, optimize?: OptimizeOptions): Promise<void> {
  const context = await launchProfile(profile);
  try {
    const page = await openTab(context);
    const idle = await rendererMemory(context, 'VmRSS');
    const start = performance.now();
    const { metrics, rows } = await page.evaluate(
      async ({ threads, optimize }) => {
        const lake = new window.lakelet.Lake({ threads });
        const table = optimize ? await lake.open('opfs://taxi') : await (await lake.open('/taxi')).clone('opfs://taxi');
        await table.restore({ version: 0 });
        if (optimize) await table.optimize(optimize);
        return { metrics: (await table.history({ limit: 1 }))[0].operationMetrics, rows: await table.count() };
      },
      { threads, optimize },
    );
    const seconds = (performance.now() - start) / 1000;
    if (rows !== ROWS) throw new Error(`${name} left ${rows} of ${ROWS} rows.`);
    const peak = (await rendererMemory(context, 'VmHWM')) - idle;
    console.log(`${name}: ${peak.toFixed(0)} MB above idle, ${seconds.toFixed(0)} s`, JSON.stringify(metrics));
  } finally {
    await context.close();
  }
}

try {
  await measure('Deep clone from HTTP');
  for (const [name, optimize] of Object.entries(CASES)) {
    if (new RegExp(options.cases, 'i').test(name)) await measure(name, optimize);
  }
  console.log(`${threads} threads, on ${cpus().length} cores of ${cpus()[0].model}.`);
} finally {
  await server.close();
  await rm(profile, { recursive: true, force: true });
}
