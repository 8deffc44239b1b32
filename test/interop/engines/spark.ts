import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { tableFromIPC } from 'apache-arrow';
import { sparkWithDelta } from '../../support/tools.ts';

/** Spark settings that last for one call. */
export type Settings = Readonly<Record<string, string>>;

let call: (method: string, argument: string, settings?: Settings) => Promise<{ arrow: string; filesRead: number }>;

/** Starts the session behind {@link spark}, and resolves to the function that ends it. */
export async function startSpark() {
  const { python, classPath } = await sparkWithDelta();
  const folder = await mkdtemp(join(tmpdir(), 'lakelet-spark-'));
  const child = spawn(python, [join(import.meta.dirname, 'spark.py'), classPath, folder]);
  const closed = once(child, 'close');
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  let log = '';
  child.stderr.on('data', (text) => {
    log += text;
  });

  call = async (method, argument, settings = {}) => {
    child.stdin.write(`${JSON.stringify([method, argument, settings])}\n`);
    const { done, value } = await replies.next();
    if (done) throw new Error(`Spark has stopped. It needs Java 17 or later.\n${log}`);
    const reply = JSON.parse(value);
    if ('error' in reply) throw new Error(`Spark failed on ${argument}\n${reply.error}`);
    return reply;
  };
  await spark.query('SELECT 1');

  return async () => {
    child.stdin.end();
    await closed;
    await rm(folder, { recursive: true });
  };
}

export const spark = {
  execute: (sql: string, settings?: Settings) => call('execute', sql, settings),
  /** The answer to a query, and how many data files Spark kept for it after skipping. */
  async query(sql: string, settings?: Settings) {
    const { arrow, filesRead } = await call('query', sql, settings);
    return { arrow: tableFromIPC(Buffer.from(arrow, 'base64')), filesRead };
  },
  checkpoint: (table: Located) => call('checkpoint', pathOf(table)),
};

/** A table, or the folder of one. */
type Located = string | { readonly location: string };

export const pathOf = (table: Located) => (typeof table === 'string' ? table : fileURLToPath(table.location));

/** The table's name in Spark's SQL. */
export const nameOf = (table: Located) => `delta.\`${pathOf(table)}\``;
