import { describe, expect, it } from 'vitest';
import type { S3Options } from '../../../src/model/location.ts';
import { openStore } from '../../../src/storage/open.ts';
import { allPaths, bytesOf, failureOf, host, lakeError, readText, writerOf } from '../fixtures.ts';
import { type Answer, type Fault, faultyBucket, s3Error } from './bucket.ts';

const FORBIDDEN = s3Error(403, 'AccessDenied');
const EXPIRED = s3Error(403, 'AccessDenied', 'Request has expired');

/** AWS without the right to list, which answers a missing key with 403. */
const withoutListing: Fault = ({ key }, act) => (key === '' || act()[0] === 404 ? FORBIDDEN : undefined);

describe('an S3 listing', () => {
  it('follows every page, decodes XML, and leaves out keys that are no files', async () => {
    const { store, objects, seen } = await faultyBucket();
    const paths = ['a\tb', 'a&lt;+b', 'a<b', 'b/c', 'd%20e'];
    for (const path of [...paths, '', 'b/', 'b//c', 'b/../c']) objects.set(`t/${path}`, bytesOf('x'));
    expect(await allPaths(store)).toEqual(paths);
    expect(seen).toHaveLength(5);
  });

  it('starts after a key on the server', async () => {
    const { store, seen } = await faultyBucket();
    await store.list('log', { after: 'log/007' });
    expect(Object.fromEntries(seen[0].query)).toMatchObject({ prefix: 't/log/', 'start-after': 't/log/007' });
  });

  const truncated = '<IsTruncated>true</IsTruncated>';
  it.each([
    ['a web page', '<!doctype html>'],
    ['half a reply', '<ListBucketResult><IsTruncated>false</IsTruncated>'],
    ['a page with no successor', `<ListBucketResult>${truncated}</ListBucketResult>`],
    [
      'one page for ever',
      `<ListBucketResult>${truncated}<NextContinuationToken>a</NextContinuationToken></ListBucketResult>`,
    ],
    ['another folder', '<ListBucketResult><CommonPrefixes><Prefix>u/</Prefix></CommonPrefixes></ListBucketResult>'],
  ])('takes %s for no listing', async (_, body) => {
    const { store } = await faultyBucket(() => [200, body]);
    await expect(store.list('')).rejects.toMatchObject(lakeError('Network', 'ListObjectsV2'));
  });

  it('is given up after a second signature is forbidden too', async () => {
    const { store, seen } = await faultyBucket(withoutListing);
    expect([await store.list('log'), await store.list('')]).toEqual([undefined, undefined]);
    expect(seen).toHaveLength(2);
  });
});

describe('a 403 from S3', () => {
  it('is a refusal where the bucket lists', async () => {
    const { store, objects } = await faultyBucket(({ key }) => (key === 't/secret' ? FORBIDDEN : undefined));
    objects.set('t/a', bytesOf('a'));
    const [failure] = await Promise.all([failureOf(store.read('secret')), store.read('a')]);
    expect(failure).toMatchObject(lakeError('AccessDenied', 's3://bucket/t/secret'));
  });

  it('means absent where the bucket does not list, while another file is readable', async () => {
    const { store, objects } = await faultyBucket(withoutListing);
    objects.set('t/a', bytesOf('a'));
    await expect(store.read('missing')).rejects.toMatchObject(lakeError('AccessDenied'));
    expect(await Promise.all([store.read('missing'), readText(store, 'a')])).toEqual([undefined, 'a']);
    expect(await store.read('missing')).toBeUndefined();
  });

  it.each<[string, Answer]>([
    ['an expired URL', EXPIRED],
    ['a wrong signature', s3Error(403, 'SignatureDoesNotMatch')],
    ['an expired session', s3Error(400, 'ExpiredToken')],
  ])('never means absent or unlisted for %s', async (_, answer) => {
    const reading = await faultyBucket((request, act) =>
      request.key === 't/b' ? answer : withoutListing(request, act),
    );
    reading.objects.set('t/a', bytesOf('a'));
    await reading.store.list('');
    const [failure] = await Promise.all([failureOf(reading.store.read('b')), reading.store.read('a')]);
    expect(failure).toMatchObject(lakeError('AccessDenied'));
    expect(failure.message).not.toContain('secret');
    await expect((await faultyBucket(() => answer)).store.list('')).rejects.toMatchObject(lakeError('AccessDenied'));
  });
});

describe('signing', () => {
  it('is done anew for an expired URL and for each retry', async () => {
    const answers = [EXPIRED, s3Error(503, 'SlowDown')];
    let count = 0;
    const sign = ({ url }: { url: string }) => `${url}?signature=${count++}`;
    const { store, seen } = await faultyBucket(() => answers.shift(), { s3: { sign } });
    expect(await store.read('a')).toBeUndefined();
    expect(seen.map(({ query }) => query.get('signature'))).toEqual(['0', '1', '2']);
  });

  it.each<[S3Options['sign'], Parameters<typeof lakeError>]>([
    [() => Promise.reject(new Error('Sign in at /sign?token=secret')), ['AccessDenied', 'Sign in at /sign']],
    [() => 'secret', ['InvalidInput', 'absolute web URL']],
    [() => new Promise(() => {}), ['Network', 'nothing came']],
  ])('names a signer that fails, gives no URL or hangs (%#)', async (sign, expected) => {
    const { store, seen } = await faultyBucket(undefined, { s3: { sign }, timeout: 50, retries: 0 });
    const failure = await failureOf(store.read('a'));
    expect(failure).toMatchObject(lakeError(...expected));
    expect(failure.message).not.toContain('secret');
    expect(seen).toEqual([]);
  });

  it('puts a session token, and never the secret, in the query', async () => {
    const credentials = { accessKeyId: 'id', secretAccessKey: 'secret', sessionToken: 'a+b' };
    const { store, seen } = await faultyBucket(undefined, { s3: { sign: undefined, credentials } });
    await store.read('a');
    expect(seen[0].query.get('X-Amz-Security-Token')).toBe('a+b');
    expect(`${seen[0].query}`).not.toContain('secret');
  });

  it.each([
    ['s3://bucket/t', undefined, 'https://bucket.s3.us-east-1.amazonaws.com/t/p%3D1%20%28a%29'],
    ['s3a://dotted.name', 'eu-west-1', 'https://s3.eu-west-1.amazonaws.com/dotted.name/p%3D1%20%28a%29'],
    ['s3://bucket/100%/', 'cn-north-1', 'https://bucket.s3.cn-north-1.amazonaws.com.cn/100%25/p%3D1%20%28a%29'],
  ])("is asked for AWS's URL of %s", async (place, region, url) => {
    const local = await host({});
    const asked: unknown[] = [];
    const sign = (request: unknown) => (asked.push(request) ? local.url : '');
    await openStore(place, { s3: { region, sign } }).read('p=1 (a)', { range: { start: 0, end: 4 } });
    expect(asked).toEqual([{ method: 'GET', url, headers: { range: 'bytes=0-3' } }]);
  });
});

describe('a bucket that is elsewhere', () => {
  it('is named with its region', async () => {
    const body = '<Error><Code>AuthorizationQueryParametersError</Code><Region>eu-west-1</Region></Error>';
    const { store } = await faultyBucket(() => [400, body]);
    await expect(store.read('a')).rejects.toMatchObject(lakeError('InvalidInput', 'in eu-west-1'));
  });

  it('gets no write by way of a redirect', async () => {
    const other = await host({});
    const { url: endpoint } = await host({
      intercept: (_, response) => Boolean(response.writeHead(303, { location: other.url }).end()),
    });
    const store = openStore('s3://bucket', { s3: { endpoint, sign: ({ url }) => url } });
    await expect(writerOf(store).put('a', bytesOf('a'))).rejects.toMatchObject(lakeError('InvalidInput', 'region'));
    expect(other.requests).toEqual([]);
  });
});
