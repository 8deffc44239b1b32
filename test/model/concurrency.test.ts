import { getEventListeners } from 'node:events';
import { setImmediate as settled } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { collect, mapAhead, once, Queue, unlessAborted } from '../../src/model/concurrency.ts';

/** Work that ends only when the test says so. */
function manualWork() {
  const started = [];
  const map = (item, { signal }) => new Promise((resolve, reject) => started.push({ item, signal, resolve, reject }));
  return { started, map };
}

const DIGITS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];

describe('mapAhead', () => {
  test('yields in order, whichever finishes first', async () => {
    const { started, map } = manualWork();
    const results = collect(mapAhead([1, 2, 3], { count: 3 }, {}, map));
    await settled();
    for (const { item, resolve } of started.toReversed()) resolve(item * 10);
    expect(await results).toEqual([10, 20, 30]);
  });

  test.each([
    ['a count', { count: 3 }, [3, 4, 5]],
    ['a gradual start', { count: 4, gradual: true }, [1, 3, 6]],
    ['a budget', { count: 9, weight: { of: () => 4, budget: 10 } }, [2, 3, 4]],
    ['a budget that one item exceeds', { count: 9, weight: { of: () => 11, budget: 10 } }, [1, 2, 3]],
  ])('runs ahead of the consumer only as far as %s allows', async (_, lookahead, expected) => {
    let started = 0;
    const results = mapAhead(DIGITS, lookahead, {}, async () => started++);
    for (const count of expected) {
      await results.next();
      await settled();
      expect(started).toBe(count);
    }
  });

  test('aborts its work and closes its source when the consumer leaves', async () => {
    const source = (function* () {
      yield* DIGITS;
    })();
    const signals = [];
    for await (const _ of mapAhead(source, { count: 3 }, {}, async (_, { signal }) => signals.push(signal))) break;
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true, true]);
    expect(source.next().done).toBe(true);
  });

  test('reports a failure in its turn, and aborts what the failed item had under way', async () => {
    const { started, map } = manualWork();
    const results = mapAhead([1, 2], { count: 3 }, {}, map);
    const first = results.next();
    await settled();
    started[1].reject(new Error('second'));
    started[0].resolve('first');
    expect((await first).value).toBe('first');
    await expect(results.next()).rejects.toThrow('second');
    expect(started[1].signal.aborted).toBe(true);
  });

  test("passes the caller's abort on, with its reason", async () => {
    const controller = new AbortController();
    const never = (_, { signal }) => unlessAborted(new Promise(() => {}), signal);
    const results = collect(mapAhead(DIGITS, { count: 3 }, { signal: controller.signal }, never));
    await settled();
    controller.abort('enough');
    await expect(results).rejects.toBe('enough');
  });
});

test('any number of waits share one listener, so that Node sees no leak', async () => {
  const controller = new AbortController();
  const waits = Array.from({ length: 50 }, () => unlessAborted(new Promise(() => {}), controller.signal));
  expect(getEventListeners(controller.signal, 'abort')).toHaveLength(1);
  controller.abort('enough');
  expect(await Promise.allSettled(waits)).toEqual(waits.map(() => ({ status: 'rejected', reason: 'enough' })));
  await expect(unlessAborted(Promise.resolve(), controller.signal)).rejects.toBe('enough');
});

test('a queue runs one job at a time, and goes on after a failure', async () => {
  const { started, map } = manualWork();
  const queue = new Queue();
  const jobs = Promise.allSettled([1, 2].map((item) => queue.run(() => map(item, {}))));
  await settled();
  expect(started).toHaveLength(1);
  started[0].reject('first');
  await settled();
  started[1].resolve('second');
  expect(await jobs).toMatchObject([{ reason: 'first' }, { value: 'second' }]);
});

test("once shares a value, and does not share another caller's abort", async () => {
  let loads = 0;
  const load = once(async ({ signal }) => {
    loads++;
    signal?.throwIfAborted();
    return 'value';
  });
  const outcomes = await Promise.allSettled([load({ signal: AbortSignal.abort('mine') }), load({}), load({})]);
  expect(outcomes).toMatchObject([{ reason: 'mine' }, { value: 'value' }, { value: 'value' }]);
  expect(loads).toBe(2);
});
