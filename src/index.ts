import { proxy } from 'comlink';
import { defaultAssets } from './assets.ts';
import type { StartEngine } from './client/connection.ts';
import { BaseLake, LAKE_OPTIONS, type LakeOptions, threadsFor } from './client/lake.ts';
import { type EngineWorker, startWorker } from './client/web-worker.ts';
import { checkOptions } from './model/options.ts';

export * from './client/index.ts';

export interface BrowserLakeOptions extends LakeOptions {
  /** Other URLs for the files that Lakelet loads: `lakelet-engine.js`, `lakelet-helper.js` and `parquet.wasm`. */
  readonly assets?: { readonly engine?: string | URL; readonly helper?: string | URL; readonly wasm?: string | URL };
}

let askedToPersist = false;

/** A lakehouse in the page. Its work runs in Web Workers, which start on first use. */
export class Lake extends BaseLake {
  constructor(options: BrowserLakeOptions = {}) {
    checkOptions(options, 'Lake', [...LAKE_OPTIONS, 'assets']);
    const threads = threadsFor(options, navigator.hardwareConcurrency);
    const base = () => globalThis.document?.baseURI ?? location.href;
    const asset = (name: 'engine' | 'helper' | 'wasm') =>
      new URL(options.assets?.[name] ?? defaultAssets()[name], base()).href;
    const start: StartEngine = async (host) => {
      const thread = await startWorker<EngineWorker>(asset('engine'));
      void thread.api.connect({ helper: asset('helper'), wasm: asset('wasm'), threads }, proxy(host));
      return { ...thread, api: thread.api.bridge as unknown as EngineWorker['bridge'] };
    };
    const onLocalTable = () => {
      // Without this the browser may evict the table when the disk fills. Only a page can ask, not a worker.
      if (!askedToPersist) navigator.storage?.persist?.().catch(() => {});
      askedToPersist = true;
    };
    super({ start, base, onLocalTable }, options);
  }
}
