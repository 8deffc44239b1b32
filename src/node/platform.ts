import { readFile } from 'node:fs/promises';
import { sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Environment } from '../client/lake.ts';
import { createBridge } from '../engine/bridge.ts';
import type { Helper } from '../engine/helper.ts';
import type { Platform } from '../engine/service.ts';
import { type OpenStore, openStore } from '../storage/open.ts';
import { nodeAssets } from './assets.ts';
import { openFileStore } from './file-store.ts';
import { startThread } from './threads.ts';

export const openNodeStore: OpenStore = (place, options) =>
  typeof place === 'string' && /^file:/i.test(place) && !options.files
    ? openFileStore(place)
    : openStore(place, options);

export function nodePlatform(threads: number): Platform {
  const { helper, wasm } = nodeAssets();
  const compile = async () => WebAssembly.compile(await readFile(wasm));
  return {
    openStore: openNodeStore,
    helpers: { size: threads, compile, spawn: async () => startThread<Helper>(helper) },
  };
}

/** In Node the engine runs in the caller's thread, as there is no page to keep responsive. */
export function nodeEnvironment(platform: Platform): Environment {
  return {
    base: () => pathToFileURL(process.cwd() + sep).href,
    async start(host) {
      const api = createBridge(platform, host);
      return { api, died: new Promise(() => {}), terminate: () => void api.call(0, 'close', undefined) };
    },
  };
}
