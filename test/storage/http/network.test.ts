import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { openStore } from '../../../src/storage/open.ts';
import { failureOf, host, lakeError, noise } from '../fixtures.ts';
import { useRuntimes } from '../runtimes.ts';

const { browser, runtimes } = useRuntimes();
const DATA = noise(4000);
const mounts = { '/': { data: DATA } };

type Misbehaviour = (response: ServerResponse) => unknown;

/** A host that misbehaves in these ways, one to a request, and then serves the file. */
function flaky(...misbehaviours: Misbehaviour[]) {
  return host({
    mounts,
    intercept(_, response) {
      const misbehave = misbehaviours.shift();
      misbehave?.(response);
      return misbehave !== undefined;
    },
  });
}

const status =
  (code: number, headers = {}): Misbehaviour =>
  (response) =>
    response.writeHead(code, headers).end();
const drop: Misbehaviour = (response) => response.destroy();
const hang: Misbehaviour = () => {};
const halt: Misbehaviour = (response) =>
  response.writeHead(200, { 'content-length': DATA.length }).write(DATA.subarray(0, 1000));
const truncate: Misbehaviour = (response) =>
  response.writeHead(200, { 'content-length': DATA.length, connection: 'close' }).end(DATA.subarray(0, 1000));

describe.each(runtimes)('requests in %s', (_, open) => {
  it.each([
    ['a server error', status(503)],
    ['throttling', status(429)],
    ['a dropped connection', drop],
    ['a truncated body', truncate],
  ])('are tried again after %s, and each attempt counts', async (_, misbehaviour) => {
    const meter = { requests: 0, bytes: 0 };
    const store = await open((await flaky(misbehaviour)).url);
    expect(await store.read('data', { meter })).toEqual(DATA);
    expect(meter.requests).toBe(2);
  });

  it.each([
    ['before the response', hang],
    ['within the body', halt],
  ])('time out on a stall %s', async (_, stall) => {
    const patient = await open((await flaky(stall)).url, { timeout: 300 });
    expect(await patient.read('data')).toEqual(DATA);
    const impatient = await open((await flaky(stall)).url, { timeout: 300, retries: 0 });
    await expect(impatient.read('data')).rejects.toMatchObject(lakeError('Network', 'raise { timeout }'));
  });

  it('outlast the timeout while bytes keep coming', async () => {
    const { url } = await flaky(async (response) => {
      for (let at = 0; at < DATA.length; at += 200) await sleep(60, response.write(DATA.subarray(at, at + 200)));
      response.end();
    });
    expect(await (await open(url, { timeout: 800, retries: 0 })).read('data')).toEqual(DATA);
  });

  it('fail, and never pass for an absent file, when the retries run out', async () => {
    for (const [misbehaviour, words] of [
      [status(500), 'HTTP 500'],
      [truncate, 'GET'],
    ] as const) {
      const server = await flaky(misbehaviour, misbehaviour);
      const failure = await failureOf((await open(`${server.url}?sig=secret`, { retries: 1 })).read('data'));
      expect(failure).toMatchObject(lakeError('Network', words));
      expect(failure.message).not.toContain('secret');
      expect(server.requests).toHaveLength(2);
    }
  });

  it.each([
    [400, 'Network'],
    [401, 'AccessDenied'],
  ] as const)('are not repeated after HTTP %i', async (code, expected) => {
    const server = await flaky(status(code));
    await expect((await open(server.url)).read('data')).rejects.toMatchObject(lakeError(expected, `${code}`));
    expect(server.requests).toHaveLength(1);
  });

  it("carry the location's query and the user's headers", async () => {
    const { url, requests } = await host({ mounts: { '/t@1/': { 'day=a b+c/0': DATA } } });
    const store = await open(`${url}/t@1?sig=a%2Bb#part`, { headers: { 'X-Key': 'key' } });
    expect(await store.read('day=a b+c/0')).toEqual(DATA);
    expect(requests.at(-1)).toMatchObject({ url: '/t@1/day=a%20b%2Bc/0?sig=a%2Bb', headers: { 'x-key': 'key' } });
    expect(store.location).toBe(`${url}/t@1`);
  });

  it('are never answered by a cache', async () => {
    const files = new Map([['data', 'old']]);
    const store = await open((await host({ mounts: { '/': files }, headers: { 'cache-control': 'max-age=999' } })).url);
    await store.read('data');
    files.delete('data');
    expect(await store.read('data')).toBeUndefined();
  });

  it('refuse a body past the limit without downloading it', async () => {
    const { url } = await flaky((response) => response.writeHead(200, { 'content-length': 3e9 }).write(DATA));
    await expect((await open(url)).read('data')).rejects.toMatchObject(lakeError('LimitExceeded', '2 GB'));
  });

  it('follow a redirect to another origin without Authorization', async () => {
    const other = await host({ mounts });
    const store = await open((await redirector(`${other.url}/data`)).url, { headers: { Authorization: 'Bearer key' } });
    expect(await store.read('moved', { range: { start: 5, end: 9 } })).toEqual(DATA.slice(5, 9));
    expect(JSON.stringify(other.requests)).not.toContain('Bearer key');
  });
});

function redirector(location: string) {
  return host({
    mounts,
    intercept({ method, url }, response) {
      const isMoved = method === 'GET' && url === '/moved';
      if (isMoved) response.writeHead(302, { location }).end();
      return isMoved;
    },
  });
}

describe('requests in Chromium alone', () => {
  it('name CORS, and not the query, when the host sends no such header', async () => {
    const store = await browser.tab.open(`${(await host({ mounts, cors: false })).url}?sig=secret`, { retries: 0 });
    for (const request of [{}, { range: { start: 5, end: 9 } }]) {
      const failure = await failureOf(store.read('missing', request));
      expect(failure).toMatchObject(lakeError('Network', 'Access-Control-Allow-Origin'));
      expect(failure.message).not.toContain('secret');
    }
  });

  it('refuse a redirect that would carry other headers along', async () => {
    const other = await host({ mounts });
    const store = await browser.tab.open((await redirector(`${other.url}/data`)).url, { headers: { 'x-key': 'key' } });
    await expect(store.read('moved')).rejects.toMatchObject(lakeError('AccessDenied', 'Open the final URL'));
    expect(other.requests).toEqual([]);
  });

  it("do not time out while they wait for one of the browser's six connections", async () => {
    const { url } = await host({ mounts, intercept: () => sleep(300, false) });
    const store = await browser.tab.open(url, { timeout: 1000, retries: 0 });
    const files = await Promise.all(Array.from({ length: 30 }, () => store.read('data')));
    expect(files.map((file) => file?.length)).toEqual(Array(30).fill(DATA.length));
  });
});

describe('requests in Node alone', () => {
  it('keep headers through a redirect within the origin, and drop them on the way out', async () => {
    const options = { headers: { 'x-key': 'key', authorization: 'Bearer key' } };
    const same = await redirector('/data');
    expect(await openStore(same.url, options).read('moved')).toEqual(DATA);
    expect(same.requests[1].headers).toMatchObject(options.headers);

    const other = await host({ mounts });
    expect(await openStore((await redirector(`${other.url}/data`)).url, options).read('moved')).toEqual(DATA);
    expect(JSON.stringify(other.requests)).not.toContain('key');

    const loop = openStore((await redirector('/moved')).url, options);
    await expect(loop.read('moved')).rejects.toMatchObject(lakeError('Network', 'redirects more than'));
  });

  it("send headers to a URL of `files` only on the table's own origin", async () => {
    const [own, other] = [await host({ mounts }), await host({ mounts })];
    const files = { near: '/data', far: `${other.url}/data?sig=1` };
    const store = openStore(`${own.url}/table?sig=2`, { files, headers: { 'x-key': 'key' } });
    await Promise.all([store.read('near'), store.read('far')]);
    const seen = [...own.requests, ...other.requests].map(({ url, headers }) => [url, headers['x-key']]);
    expect(seen).toEqual([
      ['/data', 'key'],
      ['/data?sig=1', undefined],
    ]);
  });

  it('pause for longer each time, and for as long as Retry-After asks', async () => {
    const { url } = await flaky(status(503), status(503), status(429, { 'retry-after': '1' }));
    const timers = vi.spyOn(globalThis, 'setTimeout');
    const random = vi.spyOn(Math, 'random').mockReturnValue(0.5);
    onTestFinished(() => void [timers.mockRestore(), random.mockRestore()]);
    await openStore(url, {}).read('data');
    const pauses = timers.mock.calls
      .map(([, delay]) => delay)
      .filter((delay) => [150, 300, 1000].includes(Number(delay)));
    expect(pauses).toEqual([150, 300, 1000]);
  });

  it.each([
    ['before the response', hang],
    ['within the body', halt],
    ['in a pause', status(503, { 'retry-after': '3600' })],
  ])("reject with the signal's reason on an abort %s", async (_, misbehaviour) => {
    const controller = new AbortController();
    const { url, requests } = await flaky((response) => {
      misbehaviour(response);
      setTimeout(() => controller.abort('enough'), 50);
    });
    await expect(openStore(url, { timeout: Infinity }).read('data', controller)).rejects.toBe('enough');
    expect(requests).toHaveLength(1);
  });

  it('run a bounded number at once, and leave the queue and their connections on an abort', async () => {
    const open = new Set<ServerResponse>();
    const { url, requests } = await flaky(
      ...Array<Misbehaviour>(32).fill((response) => open.add(response.on('close', () => open.delete(response)))),
    );
    const store = openStore(url, {});
    const controller = new AbortController();
    const { signal } = controller;
    const reads = Promise.allSettled(Array.from({ length: 100 }, () => store.read('data', { signal })));
    await expect.poll(() => open.size, { timeout: 10_000 }).toBe(32);
    controller.abort('enough');
    expect(await reads).toEqual(Array(100).fill({ status: 'rejected', reason: 'enough' }));
    await expect.poll(() => open.size, { timeout: 10_000 }).toBe(0);
    expect(await store.read('data')).toEqual(DATA);
    expect(requests).toHaveLength(33);
  });
});
