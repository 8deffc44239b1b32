import type { BrowserContext, JSHandle, Page, Worker } from 'playwright-core';
import type { Context } from '../../src/model/context.ts';
import { LakeError } from '../../src/model/errors.ts';
import type { AccessOptions } from '../../src/model/location.ts';
import type { Store } from '../../src/storage/store.ts';
import { bundle, launchProfile } from '../support/browser.ts';
import { serve } from '../support/static-server.ts';
import type { Storage } from './in-browser.ts';

declare global {
  const storage: Storage;
  const engine: globalThis.Worker;
}

const PAGE = `<!doctype html><link rel="icon" href="data:,"><input type="file" webkitdirectory>
<script type="module" src="/storage.js"></script>`;

export interface Tab {
  readonly page: Page;
  readonly worker: Worker;
  /** Opens a store in the tab's worker, and gives a stand-in that forwards each call to it. */
  open(place: string, options?: AccessOptions): Promise<Store>;
}

/** Chromium with a profile on disk, and an origin whose tabs each run the stores in a worker. */
export async function openSite() {
  const script = await bundle(new URL('in-browser.ts', import.meta.url));
  const server = await serve({ mounts: { '/': { 'index.html': PAGE, 'storage.js': script } } });
  const context = await launchProfile();
  return {
    url: server.url,
    context,
    openTab: (where: BrowserContext = context) => openTab(where, server.url),
    async close() {
      await context.close();
      await server.close();
    },
  };
}

export type Site = Awaited<ReturnType<typeof openSite>>;

async function openTab(context: BrowserContext, url: string): Promise<Tab> {
  const page = await context.newPage();
  await page.goto(url);
  const [worker] = await Promise.all([
    page.waitForEvent('worker'),
    page.evaluate(() => {
      Object.assign(globalThis, { engine: new Worker('/storage.js', { type: 'module' }) });
      return new Promise((resolve) => engine.addEventListener('message', () => resolve(undefined)));
    }),
  ]);
  return {
    page,
    worker,
    open: async (place, options = {}) =>
      standIn(await worker.evaluateHandle((it) => storage.openStore(it.place, it.options), { place, options })),
  };
}

/** A store in Node that forwards to one in a browser. Only a signal that is already aborted gets across. */
export async function standIn(store: JSHandle<Store>): Promise<Store> {
  async function call(method: string, args: unknown[], { signal, meter, ...request }: Context = {}) {
    const outcome = await store.evaluate(
      async (target, { method, args, request, isAborted }) => {
        const meter = { requests: 0, bytes: 0 };
        const signal = isAborted ? AbortSignal.abort('reason') : undefined;
        const owner = method in target ? target : target.writer;
        try {
          const value = await Reflect.get(Object(owner), method).call(owner, ...args, { ...request, signal, meter });
          return { value, meter };
        } catch (error) {
          const { name, code, message } = error as LakeError;
          return { meter, isReason: error === 'reason', failure: { name, code, message } };
        }
      },
      { method, args, request, isAborted: signal?.aborted },
    );
    if (meter) meter.requests += outcome.meter.requests;
    if (meter) meter.bytes += outcome.meter.bytes;
    if (outcome.isReason) throw signal?.reason;
    if (outcome.failure === undefined) return outcome.value;
    const { name, code, message } = outcome.failure;
    throw name === 'LakeError' ? new LakeError(code, message) : new Error(`${name}: ${message}`);
  }

  const { isWritable, ...traits } = await store.evaluate(({ location, remote, fixed, keepsCommitTimes, writer }) => {
    return { location, remote, fixed, keepsCommitTimes, isWritable: writer !== undefined };
  });
  const writer: Store['writer'] = {
    put: (path, bytes, context) => call('put', [path, bytes], context),
    putIfAbsent: (path, bytes) => call('putIfAbsent', [path, bytes]),
    delete: (paths, context) => call('delete', [paths], context),
    now: (context) => call('now', [], context),
  };
  return {
    ...traits,
    read: (path, request) => call('read', [path], request),
    list: (folder, request) => call('list', [folder], request),
    writer: isWritable ? writer : undefined,
  };
}

/** Chooses a folder in the page's file input, and opens its files in the worker. */
export async function chooseFolder(tab: Tab, folder: string): Promise<Store> {
  const input = tab.page.locator('input');
  await input.setInputFiles(folder);
  await input.evaluate(({ files }: HTMLInputElement) => engine.postMessage(storage.placeOf(files ?? [], origin)));
  return openPosted(tab);
}

/** Drags a folder from the disk onto the page, and opens its handle in the worker. */
export async function dropFolder(tab: Tab, folder: string): Promise<Store> {
  await tab.page.evaluate(() => {
    addEventListener('dragover', (event) => event.preventDefault());
    addEventListener('drop', async (event) => {
      event.preventDefault();
      const handle = await Object(event.dataTransfer?.items[0]).getAsFileSystemHandle();
      engine.postMessage(storage.placeOf(handle, origin));
    });
  });
  const session = await tab.page.context().newCDPSession(tab.page);
  const data = { items: [], files: [folder], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
    await session.send('Input.dispatchDragEvent', { type, x: 200, y: 200, data });
  }
  return openPosted(tab);
}

async function openPosted({ worker }: Tab): Promise<Store> {
  return standIn(await worker.evaluateHandle(async () => storage.openStore(await storage.posted, {})));
}
