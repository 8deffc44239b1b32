import { expect, onTestFinished, test } from 'vitest';
import { bundle, launchProfile } from '../../support/browser.ts';
import { serve } from '../../support/static-server.ts';

const WORKER = `
import { openHandle } from './open.js';

const root = await navigator.storage.getDirectory();
const seen = [];
for (const name of ['a', 'b', 'c']) {
  let opened;
  await root.getFileHandle(name, { create: true }).then((file) => void (opened = openHandle(file)));
  const collecting = setInterval(gc);
  gc();
  seen.push((await opened).getSize());
  clearInterval(collecting);
}
postMessage(seen);
`;

test('a file in OPFS opens even if garbage is collected while nothing else holds its handle', async () => {
  const script = await bundle(new URL('../../../src/storage/local/opfs-handles.ts', import.meta.url));
  const server = await serve({ mounts: { '/': { 'index.html': '', 'worker.js': WORKER, 'open.js': script } } });
  const context = await launchProfile('', ['--js-flags=--expose-gc']);
  onTestFinished(async () => void (await Promise.all([context.close(), server.close()])));
  const page = await context.newPage();
  await page.goto(server.url);
  const read = () =>
    new Promise((resolve) => {
      new Worker('worker.js', { type: 'module' }).onmessage = ({ data }) => resolve(data);
    });
  expect(await page.evaluate(read)).toEqual([0, 0, 0]);
});
