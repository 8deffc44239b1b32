import { createHash } from 'node:crypto';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { launchProfile, serveLakePage } from '../test/support/browser.ts';
import { rendererMemory } from './renderer-memory.ts';

/** The time, and the peak memory of Chromium's renderer, to import CSV from a response into OPFS. */

const { values: options } = parseArgs({
  options: { threads: { type: 'string', default: '4' }, megabytes: { type: 'string', default: '100' } },
});
const threads = Number(options.threads);
const MEMORY_LIMIT_MB = 512;

/** Taxi-like rows of ten columns, the same on every run, and the sum of their fares in cents. */
function makeCsv(bytes: number) {
  const lines = ['id,pickup,day,zone,zip,passengers,distance,fare,paid,note\n'];
  let cents = 0;
  for (let size = 0; size < bytes; size += lines[lines.length - 1].length) {
    const id = lines.length;
    const noise = createHash('md5').update(String(id)).digest();
    const pickup = new Date(Date.UTC(2026, 0, 1) + id * 20_000).toISOString().slice(0, 19).replace('T', ' ');
    const fare = noise.readUInt16LE(0) % 20_000;
    cents += fare;
    const zip = String(noise.readUInt16LE(2)).padStart(5, '0');
    const note = noise[8] < 64 ? '' : `"Stop ${noise[9]}, ref ${noise.toString('hex', 10)}"`;
    const amounts = [1 + (noise[5] % 6), noise.readUInt16LE(6) / 100, (fare / 100).toFixed(2)];
    lines.push(
      `${[id, pickup, pickup.slice(0, 10), `Zone ${noise[4]}`, zip, ...amounts, noise[5] < 200, note].join()}\n`,
    );
  }
  return { csv: Buffer.from(lines.join('')), rows: lines.length - 1, cents };
}

const { csv, rows, cents } = makeCsv(Number(options.megabytes) * 1e6);
const { server, openTab } = await serveLakePage({ mounts: { '/data/': { 'trips.csv': csv } } });
const context = await launchProfile();
try {
  const page = await openTab(context);
  // Idle is the page before any worker has started.
  const idle = await rendererMemory(context, 'VmRSS');
  const start = performance.now();
  const table = await page.evaluateHandle(
    async (threads) =>
      new window.lakelet.Lake({ threads }).create('opfs://trips', { data: await fetch('/data/trips.csv') }),
    threads,
  );
  const seconds = (performance.now() - start) / 1000;
  const peak = (await rendererMemory(context, 'VmHWM')) - idle;
  const found = await table.evaluate(async (trips) => {
    const fares = (await trips.read({ columns: ['fare'] })).rows<{ fare: number }>();
    return { rows: fares.length, cents: fares.reduce((total, { fare }) => total + Math.round(fare * 100), 0) };
  });
  if (found.rows !== rows || found.cents !== cents) throw new Error('The table differs from the file.');
  console.log(
    `${(csv.length / 1e6).toFixed(0)} MB, ${rows} rows: ${seconds.toFixed(1)} s, ${peak.toFixed(0)} MB above idle`,
  );
  console.log(`${threads} threads, on ${cpus().length} cores of ${cpus()[0].model}.`);
  if (peak > MEMORY_LIMIT_MB) throw new Error(`The import took over ${MEMORY_LIMIT_MB} MB.`);
} finally {
  await context.close();
  await server.close();
}
