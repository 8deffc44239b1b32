import { describe, expect, it } from 'vitest';
import { WholeFiles } from '../../../src/storage/http/whole-files.ts';
import type { Store } from '../../../src/storage/store.ts';
import { bytesOf, host, noise, readText } from '../fixtures.ts';
import { useRuntimes } from '../runtimes.ts';

const { runtimes } = useRuntimes();
const DATA = noise(10_000);
const mounts = { '/': { data: DATA } };

async function expectRange(store: Store, start: number, end: number): Promise<void> {
  expect(await store.read('data', { range: { start, end } })).toEqual(DATA.slice(start, end));
}

describe.each(runtimes)('ranges in %s', (_, open) => {
  it('take one plain request each, with no preflight', async () => {
    const { url, requests } = await host({ mounts });
    const store = await open(url);
    await expectRange(store, 100, 200);
    await expectRange(store, 9000, 20_000);
    expect(requests.map(({ method, headers }) => `${method} ${headers.range}`)).toEqual([
      'GET bytes=100-199',
      'GET bytes=9000-19999',
    ]);
  });

  it.each(['ignore', 'gzip'] as const)('share one download where the host would %s them', async (ranges) => {
    const { url, requests } = await host({ mounts, ranges });
    const store = await open(url);
    const meter = { requests: 0, bytes: 0 };
    const starts = [9000, 100, 2000, 4000, 9900];
    await Promise.all(starts.map((start) => store.read('data', { range: { start, end: start + 50 }, meter })));
    expect(Math.floor(meter.bytes / DATA.length)).toBe(1);
    requests.length = 0;
    for (const start of starts) await expectRange(store, start, start + 50);
    expect(requests).toEqual([]);
  });

  it('forget whole files on a fresh read', async () => {
    const files = new Map([['data', 'old']]);
    const store = await open((await host({ mounts: { '/': files }, ranges: 'ignore' })).url);
    const range = { start: 0, end: 2 };
    await store.read('data', { range });
    files.set('data', 'new');
    await store.read('log', { fresh: true });
    expect(await store.read('data', { range })).toEqual(bytesOf('ne'));
  });

  it('never download the whole file for a range past its end, or for a dropped connection', async () => {
    let drops = 1;
    const { url, requests } = await host({
      mounts,
      intercept: (_, response) => drops-- > 0 && Boolean(response.destroy()),
    });
    const store = await open(url);
    await expectRange(store, 100, 200);
    await expectRange(store, 20_000, 20_100);
    expect(requests.filter(({ headers }) => headers.range === undefined)).toEqual([]);
  });

  it.each([
    ['another range', 'bytes 0-99/10000', DATA.slice(0, 100)],
    ['a part of the range', 'bytes 100-149/10000', DATA.slice(100, 150)],
  ])('do not trust a host that sends %s', async (_, stated, body) => {
    const { url } = await host({
      mounts,
      headers: { 'access-control-expose-headers': 'content-range' },
      intercept: ({ headers }, response) =>
        headers.range !== undefined && Boolean(response.writeHead(206, { 'content-range': stated }).end(body)),
    });
    await expectRange(await open(url), 100, 200);
  });

  it('tell a home page from a file that is only labelled as HTML', async () => {
    const { url } = await host({
      mounts: { '/': { 'page.json': '\ufeff\n<!DOCTYPE html>', 'hint.html': '{"version":1}', 'bare.html': '<p>Hi' } },
    });
    const store = await open(url);
    expect([await store.read('page.json'), await store.read('bare.html')]).toEqual([undefined, undefined]);
    expect(await store.read('bare.html', { range: { start: 1, end: 3 } })).toBeUndefined();
    expect(await readText(store, 'hint.html')).toBe('{"version":1}');
    expect(await store.read('hint.html', { range: { start: 2, end: 9 } })).toEqual(bytesOf('version'));
  });
});

describe('whole files', () => {
  it('give way, least recently used first, but a newcomer stays whatever its size', async () => {
    const files = new WholeFiles();
    const keep = (path: string, mebibytes: number) => {
      files.keep(path, Promise.resolve(new Uint8Array(mebibytes * 2 ** 20)));
      return files.get(path);
    };
    const kept = () => ['a', 'b', 'c', 'd'].filter((path) => files.has(path));
    await keep('a', 50);
    await keep('b', 50);
    files.get('a');
    await keep('c', 50);
    expect(kept()).toEqual(['a', 'c']);
    await keep('d', 150);
    expect(kept()).toEqual(['d']);
  });

  it('drop a download that failed', async () => {
    const files = new WholeFiles();
    files.keep('a', Promise.reject(new Error('aborted by its own caller')));
    expect(await files.get('a')).toBeUndefined();
    expect(files.has('a')).toBe(false);
  });
});
