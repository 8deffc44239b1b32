import { setTimeout as pause } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { expectRejection, HandBuilt, idsIn } from '../formats/delta/hand-built.ts';
import { chunksIn, footerOf, parquetOf, range } from '../parquet/support.ts';

/** Opens a table, and lists the reads of its data files. `hold` may keep one waiting. */
async function watched(built, hold = async (_path, _signal) => {}) {
  const reads = [];
  const wrap = (store) => ({
    ...store,
    async read(path, request) {
      if (!path.startsWith('_delta_log')) {
        reads.push({ path, ...request.range });
        await hold(path, request.signal);
      }
      return store.read(path, request);
    },
  });
  return { reads, table: await built.open({ wrap }) };
}

describe('what is fetched of a large file', () => {
  const [ROWS, COLUMNS] = [20_000, 4];
  const SCHEMA = 'id BIGINT, a BIGINT, b BIGINT, c BIGINT';
  const rowsOf = (group) => range(group * ROWS, (group + 1) * ROWS).map((id) => Array(COLUMNS).fill(BigInt(2 * id)));
  const file = parquetOf(SCHEMA, range(0, 3).map(rowsOf));
  const chunks = chunksIn(footerOf(file)).map((chunk) => ({
    start: Number(chunk[9]),
    end: Number(chunk[9] + chunk[7]),
  }));
  const span = (group, first, last = first) => ({
    start: chunks[COLUMNS * group + first].start,
    end: chunks[COLUMNS * group + last].end,
  });

  test.each([
    ['one column: its chunks', { columns: ['a'] }, [span(0, 1), span(1, 1), span(2, 1)]],
    ['neighbours: one range', { columns: ['b', 'a'] }, [span(0, 1, 2), span(1, 1, 2), span(2, 1, 2)]],
    ['a filter: the row group in its bounds', { columns: ['c'], where: 'id = 50000' }, [span(1, 0), span(1, 3)]],
    ['a filter that no row passes: only its own column', { where: 'id = 50001' }, [span(1, 0)]],
    ['a filter that the bounds settle: not its column', { columns: ['c'], where: 'id < 40000' }, [span(0, 3)]],
    ['a limit: the first row group', { limit: 10 }, [span(0, 0, 3)]],
    ['no column: nothing', { columns: [] }, []],
  ])('besides the footer, for %s', async (_, options, expected) => {
    const { reads, table } = await watched(new HandBuilt(SCHEMA).add(file));
    const { metrics } = await (await table.snapshot()).read(options);
    const tail = { start: file.length - 64 * 1024, end: file.length };
    expect(reads).toEqual([tail, ...expected].map((range) => ({ path: '0.parquet', ...range })));
    const bytes = reads.reduce((total, { start, end }) => total + end - start, 0);
    expect(metrics).toMatchObject({ requests: reads.length, bytes, filesRead: 1 });
  });

  test('the metrics say what a host was asked for', async () => {
    const { server, open } = await new HandBuilt(SCHEMA).add(file).host();
    const table = await open();
    server.requests.length = 0;
    const { metrics } = await table.read({ columns: ['a'] });
    expect(metrics.requests).toBe(server.requests.length);
    expect(server.requests.filter(({ path }) => path.endsWith('.parquet'))).toHaveLength(4);
    expect(metrics.bytes).toBeLessThan(file.length / 3);
  });
});

/** Files of two rows each, in two partitions. */
function manyFiles(count) {
  const built = new HandBuilt('id INT, p INT', { partitionBy: ['p'], features: ['deletionVectors'] });
  const adds = range(0, count).map((i) => {
    const bounds = { minValues: { id: 2 * i }, maxValues: { id: 2 * i + 1 }, nullCount: { id: 0 } };
    const members = { partitionValues: { p: String(i % 2) }, stats: JSON.stringify({ numRecords: 2, ...bounds }) };
    return built.file([[[2 * i], [2 * i + 1]]], members);
  });
  return built.commit(...adds.map((add) => ({ add })));
}

test('a limit stops the scan long before the last file', async () => {
  const { reads, table } = await watched(manyFiles(40));
  expect(await idsIn(table, { limit: 2 })).toEqual([0, 1]);
  expect(reads).toHaveLength(1);
  expect(await idsIn(table, { limit: 3 })).toEqual([0, 1, 2]);
  expect(reads.length).toBeLessThan(10);
});

test('a count reads only the files that the log leaves in doubt', async () => {
  const built = manyFiles(4);
  const members = { partitionValues: { p: '1' }, stats: '{"numRecords":3}', deletionVector: built.vector([1]) };
  const { reads, table } = await watched(built.add([[[-1], [-2], [-3]]], members));
  expect([await table.count(), await table.count({ where: 'p = 1' })]).toEqual([10, 6]);
  expect(reads).toEqual([]);
  expect(await table.count({ where: 'p = 0 AND id > 0' })).toBe(3);
  expect(reads).toEqual([{ path: '0.parquet' }]);
});

describe('a stream', () => {
  test('reports progress in step with its batches', async () => {
    const reports = [];
    const table = await manyFiles(4).open();
    for await (const batch of table.stream({ where: 'id >= 2', onProgress: (progress) => reports.push(progress) })) {
      expect(reports.at(-1).rows).toBe(batch.rows()[1].id - 1);
    }
    expect(reports).toMatchObject([1, 2, 3, 3].map((files) => ({ rows: 2 * files, filesRead: files, filesTotal: 3 })));
  });

  test('fetches only so far ahead of a consumer that waits', async () => {
    const { reads, table } = await watched(manyFiles(100));
    const stream = table.stream();
    expect(reads).toEqual([]);
    await stream.next();
    await pause(100);
    expect(reads.length).toBeLessThanOrEqual(40);
    let batches = 1;
    for await (const _ of stream) batches++;
    expect([batches, reads.length]).toEqual([100, 100]);
  });

  /** A table whose last files never arrive. */
  async function stalling() {
    const stalled = [];
    const { table } = await watched(manyFiles(40), async (path, signal) => {
      if (Number.parseInt(path, 10) < 35) return;
      stalled.push(signal);
      await new Promise((resume) => signal.addEventListener('abort', resume));
    });
    return { table, stalled, areCancelled: () => stalled.length > 0 && stalled.every(({ aborted }) => aborted) };
  }

  test('cancels its requests when the loop is left', async () => {
    const { table, areCancelled } = await stalling();
    for await (const _ of table.stream()) break;
    await expect.poll(areCancelled).toBe(true);
  });

  test.each([
    [
      'stream',
      async (table, signal) => {
        for await (const _ of table.stream({ signal }));
      },
    ],
    ['read', (table, signal) => table.read({ signal })],
    ['count', (table, signal) => table.count({ where: 'id % 2 = 0', signal })],
  ])('or any %s that is aborted rejects with the reason, and leaves the table usable', async (_, call) => {
    const { table, stalled, areCancelled } = await stalling();
    const controller = new AbortController();
    const running = call(table, controller.signal);
    await expect.poll(() => stalled.length).toBe(5);
    controller.abort('enough');
    await expect(running).rejects.toBe('enough');
    await expect.poll(areCancelled).toBe(true);
    await expect(call(table, controller.signal)).rejects.toBe('enough');
    expect(await idsIn(table, { limit: 1 })).toEqual([0]);
  });

  test('is not held to the budget that refuses a large result', async () => {
    const table = await manyFiles(10).open({ maxResultBytes: 100 });
    await expectRejection(table.read(), 'LimitExceeded', '`stream`', 'maxResultBytes');
    expect((await table.read({ limit: 4 })).numRows).toBe(4);
    let rows = 0;
    for await (const { numRows } of table.stream()) rows += numRows;
    expect(rows).toBe(20);
  });
});
