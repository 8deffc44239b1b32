import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { openLakePage } from '../test/support/browser.ts';
import { markdownTable, spread } from './report.ts';
import { taxiFolder } from './taxi.ts';
import type { TableSpec } from './workloads.ts';

/** Writes to a table in OPFS. No peer commits to a Delta table, so these stand alone. */

interface WriteWorkload {
  readonly name: string;
  readonly table: TableSpec;
  /** Read from the table beforehand, as the write's input. */
  readonly input?: { readonly where: string; readonly as: 'rows' | 'arrow' };
  readonly method: 'append' | 'update' | 'delete' | 'merge' | 'optimize';
  readonly options: object;
  readonly properties?: Record<string, boolean>;
  /** How many rows the table gains. */
  readonly gain: number;
}

const LARGE: TableSpec = { rows: 10_000_000, files: 20, codec: 'snappy' };
const SCATTERED: TableSpec = { rows: 2_000_000, files: 64, codec: 'snappy' };
const IN_ONE_FILE = 'trip_id BETWEEN 4000000 AND 4499999 AND trip_id % 500 = 0';

const CHANGES = [
  { name: 'Update', method: 'update', options: { set: { tip: 0 }, where: IN_ONE_FILE }, gain: 0 },
  { name: 'Delete', method: 'delete', options: { where: IN_ONE_FILE }, gain: -1000 },
  { name: 'Merge', method: 'merge', input: { where: IN_ONE_FILE, as: 'rows' }, options: { on: ['trip_id'] }, gain: 0 },
] as const;

const append = (name: string, gain: number, as: 'rows' | 'arrow'): WriteWorkload => {
  return { name, table: LARGE, input: { where: `trip_id < ${gain}`, as }, method: 'append', options: {}, gain };
};

export const WRITES: readonly WriteWorkload[] = [
  append('Append 10 rows', 10, 'rows'),
  append('Append 100,000 rows as objects', 100_000, 'rows'),
  append('Append 1M rows as Arrow', 1_000_000, 'arrow'),
  ...CHANGES.flatMap((change) => [
    { ...change, name: `${change.name} 1,000 rows`, table: LARGE },
    {
      ...change,
      name: `${change.name} 1,000 rows, deletion vectors`,
      table: LARGE,
      properties: { 'delta.enableDeletionVectors': true },
    },
  ]),
  { name: 'Optimize 64 files', table: SCATTERED, method: 'optimize', options: {}, gain: 0 },
  {
    name: 'Z-order 64 files',
    table: SCATTERED,
    method: 'optimize',
    options: { zOrderBy: ['pickup_zone', 'fare'] },
    gain: 0,
  },
];

/** One round, on the table as it first was. */
function timeRound(page: Page, workload: WriteWorkload) {
  return page.evaluate(async ({ input, method, options, properties, gain }) => {
    const { table } = window as never as {
      table: Awaited<ReturnType<InstanceType<typeof window.lakelet.Lake>['open']>>;
    };
    await table.restore({ version: 0 });
    if (properties) await table.alter({ properties });
    const result = input && (await table.read({ where: input.where }));
    const data = result ? [input.as === 'rows' ? result.rows() : result.arrow] : [];
    const [rows, files] = [await table.count(), await table.files()];
    let bytes = 0;
    const onProgress = (progress: { bytes: number }) => (bytes = progress.bytes);

    const start = performance.now();
    await Reflect.apply(table[method], table, [...data, { ...options, onProgress }]);
    const milliseconds = performance.now() - start;

    if ((await table.count()) !== rows + gain) throw new Error(`The table did not gain ${gain} rows.`);
    const untouched = new Set((await table.files()).flatMap((file) => (file.hasDeletes ? [] : file.path)));
    return {
      milliseconds,
      bytes,
      changed: files.filter(({ path }) => !untouched.has(path)).length,
      files: files.length,
    };
  }, workload);
}

export async function timeWrites(workloads: readonly WriteWorkload[], rounds: number): Promise<string> {
  const lines: string[][] = [];
  for (const spec of new Set(workloads.map(({ table }) => table))) {
    const { page, close } = await openLakePage({ mounts: { '/taxi/': join(await taxiFolder(spec), 'table') } });
    try {
      await page.evaluate(async () => {
        Object.assign(window, { table: await (await new window.lakelet.Lake().open('/taxi')).clone('opfs://taxi') });
      });
      for (const workload of workloads.filter(({ table }) => table === spec)) {
        console.error(`Timing: ${workload.name}`);
        // The first round warms up, and is thrown away.
        const { bytes, changed, files } = await timeRound(page, workload);
        const times: number[] = [];
        while (times.length < rounds) times.push((await timeRound(page, workload)).milliseconds);
        lines.push([workload.name, spread(times), (bytes / 1e6).toFixed(1), `${changed} of ${files}`]);
      }
    } finally {
      await close();
    }
  }
  return markdownTable(['Write', 'Lakelet', 'MB read', 'Files changed'], lines);
}
