import { describe, expect, it } from 'vitest';
import { bytesOf, lakeError, writerOf } from '../fixtures.ts';
import { BUCKET_TIME, type Fault, faultyBucket, s3Error } from './bucket.ts';

const MINE = bytesOf('mine');
const KEY = 't/log/0';

const lostRequest: Fault = () => 'drop';
const lostReply: Fault = (_, act) => act() && 'drop';
const failedAfterStoring: Fault = (_, act) => act() && s3Error(500, 'InternalError');
const inProgress: Fault = () => s3Error(409, 'ConditionalRequestConflict');
const forbidden: Fault = () => s3Error(403, 'AccessDenied');

/** A bucket that meets the puts of the commit with these faults, one each, and its reads with `onRead`. */
async function committing(puts: readonly Fault[], onRead?: Fault) {
  const left = [...puts];
  const bucket = await faultyBucket((request, act) => {
    if (request.key !== KEY) return undefined;
    return (request.method === 'PUT' ? left.shift() : onRead)?.(request, act);
  });
  return { ...bucket, commit: () => writerOf(bucket.store).putIfAbsent('log/0', MINE) };
}

describe('a commit to S3', () => {
  it.each([
    ['its request is lost', [lostRequest]],
    ['its reply is lost', [lostReply]],
    ['every reply is lost', [lostReply, lostReply]],
    ['the service fails after storing it', [failedAfterStoring]],
    ['another put is in progress', [inProgress]],
    ['access ends after it was stored', [lostReply, forbidden, forbidden]],
  ])('wins when %s', async (_, faults) => {
    const { commit, objects } = await committing(faults);
    expect(await commit()).toBe(true);
    expect([...objects]).toEqual([[KEY, Buffer.from(MINE)]]);
  });

  it.each([
    ['at once', []],
    ['although every reply is lost', [lostReply, lostReply]],
  ])('loses to a file that is there %s', async (_, faults) => {
    const { commit, objects } = await committing(faults);
    objects.set(KEY, bytesOf('your'));
    expect(await commit()).toBe(false);
    expect(objects.get(KEY)).toEqual(bytesOf('your'));
  });

  it.each([
    ['a put may still be on its way', [lostRequest, lostRequest], undefined],
    ['a refusal follows a lost put', [lostRequest, forbidden, forbidden], undefined],
    ['the file cannot be read back', [lostReply], lostRequest],
  ])('is of unknown outcome when %s', async (_, faults, onRead) => {
    const { commit } = await committing(faults, onRead);
    await expect(commit()).rejects.toMatchObject(lakeError('CommitUnknown', "the table's history"));
  });

  it.each([
    ['AccessDenied', [forbidden, forbidden]],
    ['Network', [inProgress, inProgress]],
  ] as const)('fails with %s when every put was turned down', async (code, faults) => {
    const { commit, objects } = await committing(faults);
    await expect(commit()).rejects.toMatchObject(lakeError(code, 's3://bucket/t/log/0'));
    expect(objects.size).toBe(0);
  });

  it.each<[string, Fault]>([
    ['ignores', (_, act) => act({ isConditional: false })],
    ['rejects', ({ isConditional }) => (isConditional ? s3Error(501, 'NotImplemented') : undefined)],
  ])('is refused, and never sent, where the endpoint %s If-None-Match', async (_, fault) => {
    const { store, objects, seen } = await faultyBucket(fault);
    const commit = writerOf(store).putIfAbsent('log/0', MINE);
    await expect(commit).rejects.toMatchObject(lakeError('Unsupported', 'If-None-Match'));
    expect(seen.filter(({ key }) => key === KEY)).toEqual([]);
    expect(objects.size).toBe(0);
  });

  it('checks the endpoint until that succeeds, and then costs one request', async () => {
    let isDown = true;
    const { store, seen } = await faultyBucket(() => (isDown ? s3Error(503, 'SlowDown') : undefined), { retries: 0 });
    const writer = writerOf(store);
    await expect(writer.putIfAbsent('log/0', MINE)).rejects.toMatchObject(lakeError('Network', 'SlowDown'));
    isDown = false;
    await writer.putIfAbsent('log/0', MINE);
    seen.length = 0;
    await writer.putIfAbsent('log/1', MINE);
    expect(seen).toHaveLength(1);
  });

  it('needs no right to delete, and what stays behind is not listed', async () => {
    const { store } = await faultyBucket((request, act) =>
      request.method === 'DELETE' ? forbidden(request, act) : undefined,
    );
    await writerOf(store).putIfAbsent('log/0', MINE);
    expect(await store.list('')).toEqual({ files: [], folders: ['log'] });
  });
});

describe('the S3 writer', () => {
  it("tells the bucket's time, with or without listing", async () => {
    const listing = await faultyBucket();
    expect(await writerOf(listing.store).now()).toBe(BUCKET_TIME.getTime());
    const unlisted = await faultyBucket((request, act) => (request.key === '' ? forbidden(request, act) : undefined));
    expect(await writerOf(unlisted.store).now()).toBe(Date.parse(BUCKET_TIME.toUTCString()));
    expect(listing.objects.size + unlisted.objects.size).toBe(0);
  });

  it('deletes in order, and stops at the first failure', async () => {
    const { store, seen } = await faultyBucket(({ key }) => (key === 't/a' ? s3Error(400, 'Locked') : undefined));
    await expect(writerOf(store).delete(['c', 'a', 'b'])).rejects.toMatchObject(lakeError('Network', 'Locked'));
    expect(seen.map(({ key }) => key)).toEqual(['t/c', 't/a']);
  });

  it('reports a full bucket', async () => {
    const { store } = await faultyBucket(() => s3Error(507, 'XMinioStorageFull'), { retries: 0 });
    await expect(writerOf(store).put('a', MINE)).rejects.toMatchObject(lakeError('QuotaExceeded'));
  });
});
