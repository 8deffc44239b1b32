import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { openStore } from '../../../src/storage/open.ts';
import type { ServeOptions } from '../../support/static-server.ts';
import { bytesOf, failureOf, host, lakeError } from '../fixtures.ts';

const DENIED = lakeError('AccessDenied', '403');
const probes = (count: number) => Array.from({ length: count }, (_, index) => `missing-${index}`);

async function forbiddingHost(intercept?: ServeOptions['intercept']) {
  const files = new Map([
    ['a', 'a'],
    ['b', 'b'],
  ]);
  const { url, requests } = await host({ mounts: { '/': files }, missing: 403, intercept });
  const store = openStore(`${url}?sig=secret`, {});
  const wave = (paths: string[]) => Promise.all(paths.map((path) => store.read(path)));
  return { files, requests, store, wave };
}

describe('a 403 from a host without listing', () => {
  it('is a refusal while no file has been readable', async () => {
    const { store } = await forbiddingHost();
    for (const failure of await Promise.all(probes(40).map((path) => failureOf(store.read(path))))) {
      expect(failure).toMatchObject(DENIED);
      expect(failure.message).not.toContain('secret');
    }
  });

  it.each([
    ['sooner', (url?: string) => !url?.startsWith('/a')],
    ['later', (url?: string) => url?.startsWith('/a')],
  ])('means absent, at no further request, when a sibling is served %s', async (_, isSlow) => {
    const { wave, requests } = await forbiddingHost(({ url }) => sleep(isSlow(url) ? 100 : 0, false));
    expect(await wave([...probes(3), 'a'])).toEqual([undefined, undefined, undefined, bytesOf('a')]);
    expect(requests).toHaveLength(4);
  });

  it('waits for a sibling that is still in the queue', async () => {
    const { wave, requests } = await forbiddingHost();
    expect((await wave([...probes(100), 'a'])).filter(Boolean)).toEqual([bytesOf('a')]);
    expect(requests.length).toBeLessThanOrEqual(102);
  });

  it("does not wait for the sibling's body", async () => {
    const { store } = await forbiddingHost(({ url }, response) =>
      Boolean(url?.startsWith('/a') && response.write('a')),
    );
    const controller = new AbortController();
    const endless = store.read('a', { signal: controller.signal });
    expect(await store.read('missing')).toBeUndefined();
    controller.abort('enough');
    await expect(endless).rejects.toBe('enough');
  });

  it('stops waiting for a sibling on an abort', async () => {
    const { store } = await forbiddingHost(({ url }) => Boolean(url?.startsWith('/a')));
    const sibling = new AbortController();
    const unanswered = store.read('a', { signal: sibling.signal });
    await expect(store.read('missing', { signal: AbortSignal.timeout(100) })).rejects.toHaveProperty(
      'name',
      'TimeoutError',
    );
    sibling.abort('enough');
    await expect(unanswered).rejects.toBe('enough');
  });

  it('reads one byte of a known file again, once for a whole wave', async () => {
    const { wave, requests } = await forbiddingHost();
    await wave(['a']);
    expect(await wave(probes(8))).toEqual(Array(8).fill(undefined));
    expect(requests.slice(9)).toMatchObject([{ path: '/a', headers: { range: 'bytes=0-0' } }]);
  });

  it('turns to an older file when the last one read has been deleted', async () => {
    const { store, files } = await forbiddingHost();
    await store.read('a');
    await store.read('b');
    files.delete('b');
    expect(await store.read('missing')).toBeUndefined();
    expect(await store.read('b')).toBeUndefined();
  });

  it('is a refusal once access has ended', async () => {
    const { store, wave, files, requests } = await forbiddingHost();
    await wave(['a', 'b']);
    files.clear();
    for (const failure of await Promise.all(probes(8).map((path) => failureOf(store.read(path))))) {
      expect(failure).toMatchObject(DENIED);
    }
    expect(requests).toHaveLength(2 + 8 + 2);
  });

  it('does not count what was served before the attempt that was refused', async () => {
    let attempts = 0;
    const { store, files } = await forbiddingHost(({ url }, response) => {
      if (!url?.startsWith('/b') || attempts++ > 0) return false;
      return Boolean(response.writeHead(503, { 'retry-after': '1' }).end());
    });
    const refused = failureOf(store.read('b'));
    await store.read('a');
    files.clear();
    expect(await refused).toMatchObject(DENIED);
  });

  it('does not count a sign-in page as a file', async () => {
    const { store, files } = await forbiddingHost();
    files.set('sign-in.html', '<!doctype html>');
    const [failure] = await Promise.all([failureOf(store.read('missing')), store.read('sign-in.html')]);
    expect(failure).toMatchObject(DENIED);
  });
});

it('takes a 403 for a refusal where `files` lists the file', async () => {
  const { url } = await host({ mounts: { '/': { a: 'a' } }, missing: 403 });
  const store = openStore(url, { files: { a: `${url}/a`, b: `${url}/b?sig=secret` } });
  const [failure] = await Promise.all([failureOf(store.read('b')), store.read('a')]);
  expect(failure).toMatchObject(lakeError('AccessDenied', 'may have expired'));
  expect(failure.message).not.toContain('secret');
});
