import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cached, python, run } from '../test/support/tools.ts';
import type { TableSpec } from './workloads.ts';

/** The folder of the cache that holds such a table under `table/`. delta-rs writes it on first use. */
export async function taxiFolder({ rows, files, codec }: TableSpec): Promise<string> {
  const script = join(import.meta.dirname, 'taxi.py');
  const recipe = createHash('sha256')
    .update(await readFile(script))
    .digest('hex')
    .slice(0, 8);
  return cached(`taxi ${rows} ${files} ${codec} ${recipe}`, async (target) =>
    run(await python(), [script, target, `${rows}`, `${files}`, codec]),
  );
}
