import { expect, onTestFinished, test } from 'vitest';
import { bundle, launchProfile } from '../../support/browser.ts';
import { serve } from '../../support/static-server.ts';

const WORKER = `
import { openStore } from './open.js';

const create = FileSystemFileHandle.prototype.createSyncAccessHandle;
FileSystemFileHandle.prototype.createSyncAccessHandle = function (options) {
  Promise.resolve().then(() => gc());
  return create.call(this, options);
};
const store = openStore('opfs://collected', {});
await store.writer.put('file', Uint8Array.of(1, 2, 3));
const seen = [];
for (const start of [0, 1, 2]) {
  seen.push(...(await store.read('file', { range: { start, end: start + 1 } })));
  await new Promise((resume) => setTimeout(resume, 5));
}
postMessage(seen);
`;

test('a read from OPFS ends even if garbage is collected while its file is being opened', async () => {
  const script = await bundle(new URL('../../../src/storage/open.ts', import.meta.url));
  const server = await serve({ mounts: { '/': { 'index.html': '', 'worker.js': WORKER, 'open.js': script } } });
  const context = await launchProfile('', ['--js-flags=--expose-gc']);
  onTestFinished(async () => void (await Promise.all([context.close(), server.close()])));
  const page = await context.newPage();
  await page.goto(server.url);
  const read = () =>
    new Promise((resolve) => {
      new Worker('worker.js', { type: 'module' }).onmessage = ({ data }) => resolve(data);
    });
  expect(await page.evaluate(read)).toEqual([1, 2, 3]);
});
