import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Table, tableFromIPC } from 'apache-arrow';
import { python, run } from '../support/tools.ts';

/** Where delta-rs finds a table. */
export interface Source {
  readonly uri: string;
  readonly storage?: Readonly<Record<string, string>>;
}

export interface Request extends Source {
  readonly version?: number;
  /** DataFusion SQL, which skips files and row groups by their statistics. */
  readonly where?: string;
  readonly changes?: { readonly from: number; readonly to: number };
}

/** What delta-rs reads, for each request. */
export async function readWithDeltaRs(requests: readonly Request[]): Promise<Table[]> {
  const folder = await mkdtemp(join(tmpdir(), 'lakelet-answers-'));
  try {
    const jobs = requests.map((request, index) => ({ ...request, out: join(folder, `${index}.arrows`) }));
    await run(await python(), [join(import.meta.dirname, 'delta_rs.py'), JSON.stringify(jobs)]);
    return await Promise.all(jobs.map(async ({ out }) => tableFromIPC(await readFile(out))));
  } finally {
    await rm(folder, { recursive: true });
  }
}
