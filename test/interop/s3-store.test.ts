import { randomUUID } from 'node:crypto';
import { AwsClient } from 'aws4fetch';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import type { S3Options, SignRequest } from '../../src/model/location.ts';
import { openStore } from '../../src/storage/open.ts';
import type { Store } from '../../src/storage/store.ts';
import { storeContract } from '../storage/contract.ts';
import {
  allPaths,
  bytesOf,
  type Files,
  failureOf,
  lakeError,
  readText,
  seeded,
  writerOf,
} from '../storage/fixtures.ts';
import { useRuntimes } from '../storage/runtimes.ts';
import { standIn, type Tab } from '../storage/tab.ts';
import { type Minio, startMinio } from '../support/minio.ts';
import { serve, type TestServer } from '../support/static-server.ts';
import { type ProxyOptions, strictProxy } from '../support/strict-proxy.ts';

const { browser } = useRuntimes();
let minio: Minio;
let proxy: TestServer;
/** The application's own server, which holds the keys. */
let signingService: TestServer;

beforeAll(async () => {
  minio = await startMinio();
  await minio.createBucket('open', ['s3:GetObject', 's3:ListBucket']);
  await minio.createBucket('unlisted', ['s3:GetObject']);
  proxy = await strictProxy(minio.endpoint);
  signingService = await serve({
    async intercept({ url = '' }, response) {
      response.end(await minio.sign(JSON.parse(decodeURIComponent(url.slice(2)))));
      return true;
    },
  });
});

afterAll(async () => {
  await Promise.all([proxy.close(), signingService.close()]);
  await minio.stop();
});

const newPlace = (bucket = minio.bucket) => `s3://${bucket}/tables/a b+c/${randomUUID()}`;
const withKeys = (place: string, s3?: S3Options) =>
  openStore(place, { s3: { endpoint: minio.endpoint, credentials: minio.credentials, ...s3 } });
const withSigner = (place: string, sign = minio.sign) => openStore(place, { s3: { endpoint: minio.endpoint, sign } });
const asAnyone = (place: string) => openStore(place, { s3: { endpoint: minio.endpoint } });

async function presignedIn({ worker }: Tab, place: string, endpoint: string, retries?: number): Promise<Store> {
  const store = await worker.evaluateHandle(
    ({ place, endpoint, retries, service }) => {
      const sign = async (request: SignRequest) =>
        (await fetch(`${service}/?${encodeURIComponent(JSON.stringify(request))}`)).text();
      return storage.openStore(place, { s3: { endpoint, sign }, retries });
    },
    { place, endpoint, retries, service: signingService.url },
  );
  return standIn(store);
}

async function filled(files: Files, bucket?: string): Promise<string> {
  const place = newPlace(bucket);
  await seeded(withKeys(place), files);
  return place;
}

async function ownProxy(options: ProxyOptions): Promise<string> {
  const server = await strictProxy(minio.endpoint, options);
  onTestFinished(() => server.close());
  return server.url;
}

const S3 = { lists: 'details', remote: true, keepsCommitTimes: true } as const;
const ONE_FILE = new Map([['file', bytesOf('content')]]);

const WRITERS: Record<string, (place: string) => Store | Promise<Store>> = {
  'with keys, in Node': withKeys,
  'presigned, in Node': withSigner,
  'presigned, in Chromium': (place) => presignedIn(browser.tab, place, minio.endpoint),
  'presigned, in Chromium behind strict CORS': (place) => presignedIn(browser.tab, place, proxy.url),
  'with keys, in Chromium behind strict CORS': (place) =>
    browser.tab.open(place, { s3: { endpoint: proxy.url, credentials: minio.credentials } }),
};

describe.each(Object.entries(WRITERS))('MinIO %s', (_, open) => {
  storeContract({ ...S3, writes: true, open: async (files) => open(await filled(files)) });
});

describe('a public bucket', () => {
  storeContract({ ...S3, open: async (files) => asAnyone(await filled(files, 'open')) });
});

describe('a public bucket that forbids listing', () => {
  storeContract({ ...S3, lists: 'nothing', open: async (files) => asAnyone(await filled(files, 'unlisted')) });
});

describe('MinIO', () => {
  it('lists more than a page, and starts after a key on the server', async () => {
    const store = withSigner(newPlace());
    const paths = Array.from({ length: 1100 }, (_, index) => `log/${String(index).padStart(5, '0')}`);
    await Promise.all(paths.map((path) => writerOf(store).put(path, new Uint8Array(1))));
    const meter = { requests: 0, bytes: 0 };
    expect((await store.list('log', { meter }))?.files.map(({ path }) => path)).toEqual(paths);
    expect(meter.requests).toBe(2);
    expect((await store.list('log', { meter, after: paths[1097] }))?.files).toHaveLength(2);
    expect(meter.requests).toBe(3);
  });

  it('keeps a prefix apart from a longer one, and opens the root of a bucket', async () => {
    await minio.createBucket('root');
    await seeded(withKeys('s3://root/notes-copy'), ONE_FILE);
    expect(await allPaths(withKeys('s3a://root/notes'))).toEqual([]);
    expect(await withKeys('s3://root').list('')).toEqual({ files: [], folders: ['notes-copy'] });
  });

  it('signs again when a URL has expired, and says so when the new one has too', async () => {
    const client = new AwsClient({ ...minio.credentials, service: 's3', region: 'us-east-1' });
    const expired = async ({ url, method }: SignRequest) =>
      (await client.sign(url, { method, aws: { signQuery: true, datetime: '20200101T000000Z' } })).url;
    const place = await filled(ONE_FILE);
    let calls = 0;
    const everyOther = withSigner(place, (request) => (calls++ % 2 === 0 ? expired(request) : minio.sign(request)));
    expect(await readText(everyOther, 'file')).toBe('content');
    expect(await allPaths(everyOther)).toEqual(['file']);
    expect(await writerOf(everyOther).putIfAbsent('new', bytesOf('new'))).toBe(true);

    const always = withSigner(place, expired);
    await expect(always.read('file')).rejects.toMatchObject(lakeError('AccessDenied', 'out of date'));
    await expect(always.list('')).rejects.toMatchObject(lakeError('AccessDenied', 'out of date'));
  });

  it.each([
    [{ accessKeyId: 'nobody-by-this-name' }, 'InvalidAccessKeyId'],
    [{ secretAccessKey: 'not-the-secret' }, 'SignatureDoesNotMatch'],
  ])('takes wrong keys for neither a missing file nor a lack of listing: %o', async (wrong, code) => {
    const store = withKeys(newPlace(), { credentials: { ...minio.credentials, ...wrong } });
    for (const action of [() => store.list(''), () => store.read('a'), () => writerOf(store).put('a', bytesOf('a'))]) {
      const failure = await failureOf(action);
      expect(failure).toMatchObject(lakeError('AccessDenied', code));
      expect(failure.message).not.toMatch(/nobody-by-this-name|not-the-secret|X-Amz/);
    }
  });

  it('refuses a private bucket that is opened as a public one', async () => {
    const store = asAnyone(await filled(ONE_FILE));
    await expect(store.read('file')).rejects.toMatchObject(lakeError('AccessDenied', 'sign'));
  });

  it('names a bucket that does not exist', async () => {
    const store = withKeys('s3://no-such-bucket/table');
    await expect(store.list('')).rejects.toMatchObject(lakeError('TableNotFound', 'NoSuchBucket'));
    await expect(store.read('a')).rejects.toMatchObject(lakeError('TableNotFound', 'NoSuchBucket'));
  });

  it('settles a commit whose replies are all lost, for the winner and for the loser', async () => {
    const endpoint = await ownProxy({ losesReply: ({ method, url }) => method === 'PUT' && /log\/0/.test(`${url}`) });
    const store = await presignedIn(browser.tab, newPlace(), endpoint, 1);
    expect(await writerOf(store).putIfAbsent('log/0', bytesOf('first'))).toBe(true);
    expect(await writerOf(store).putIfAbsent('log/0', bytesOf('second'))).toBe(false);
    expect(await readText(store, 'log/0')).toBe('first');
  });

  it('names the CORS rule that a commit lacks, and writes nothing', async () => {
    const place = newPlace();
    const store = await presignedIn(browser.tab, place, await ownProxy({ allowHeaders: [] }), 0);
    const commit = writerOf(store).putIfAbsent('log/0', bytesOf('first'));
    await expect(commit).rejects.toMatchObject(lakeError('Network', 'PUT with the headers if-none-match'));
    expect(await allPaths(withKeys(place))).toEqual([]);
  });

  it('reads ranges with neither a preflight nor a HEAD', async () => {
    const store = await presignedIn(browser.tab, await filled(ONE_FILE), proxy.url);
    proxy.requests.length = 0;
    expect(await store.read('file', { range: { start: 3, end: 100 } })).toEqual(bytesOf('tent'));
    expect(proxy.requests.map(({ method, headers }) => [method, headers.range])).toEqual([['GET', 'bytes=3-99']]);
  });
});
