import { tableFromIPC } from 'apache-arrow';
import { wrap } from 'comlink';
import type { Contender } from './contender.ts';
import type { Reader } from './parquet-wasm-worker.ts';

export const open: Contender = async ({ files }) => {
  const reader = wrap<Reader>(new Worker(new URL('./parquet-wasm-worker.ts', import.meta.url), { type: 'module' }));
  await reader.open(files);
  return async (query) =>
    (await reader.read(query)).map((part) => (part instanceof Uint8Array ? tableFromIPC(part) : part));
};
