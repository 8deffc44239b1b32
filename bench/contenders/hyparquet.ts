import { wrap } from 'comlink';
import type { Contender } from './contender.ts';
import type { Reader } from './hyparquet-worker.ts';

export const open: Contender = async ({ files }) => {
  const reader = wrap<Reader>(new Worker(new URL('./hyparquet-worker.ts', import.meta.url), { type: 'module' }));
  await reader.open(files);
  return (query) => reader.read(query);
};
