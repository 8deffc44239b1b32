import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { expectRejection, HandBuilt, idsIn, logFile, STORES } from './hand-built.ts';

const FILE_TIMES = { wrap: (store) => ({ ...store, keepsCommitTimes: true }) };
const IN_COMMIT = { 'delta.enableInCommitTimestamps': 'true' };

/** A table with a commit for each `commitInfo`. */
function tableWith([info, ...later], options?) {
  const built = new HandBuilt('id INT', { info, features: ['inCommitTimestamp'], ...options });
  for (const commitInfo of later) built.commit({ commitInfo }, { add: built.file([[[built.version + 1]]]) });
  return built;
}

function touched(built, times) {
  for (const [version, time] of times.entries()) {
    utimesSync(join(built.folder, logFile(version)), new Date(time), new Date(time));
  }
  return built;
}

/** Every way to ask for the time of a version agrees on these. */
async function expectTimes(table, times) {
  expect((await table.history()).map(({ timestamp }) => +timestamp).reverse()).toEqual(times);
  for (const [version, time] of times.entries()) {
    expect(await table.snapshot({ timestamp: time })).toMatchObject({ version, timestamp: new Date(time) });
    const earlier = table.snapshot({ timestamp: time - 1 });
    if (version > 0) expect((await earlier).version).toBe(version - 1);
    else await expectRejection(earlier, 'VersionNotFound', new Date(time).toISOString());
  }
  const changes = await table.changes({ from: 1, columns: ['_commit_timestamp'] });
  expect(changes.rows().map((row) => +row._commit_timestamp)).toEqual(times.slice(1));
}

const recorded = (...times) => times.map((timestamp) => ({ timestamp }));

describe("a version's time", () => {
  test.each(STORES)('is what its commit records, whatever a deploy did to file times, $store', async ({ options }) => {
    const built = touched(tableWith(recorded(1000, 2000, 3000, 4000)), [9000, 8000, 9000, 7000]);
    await expectTimes(await built.open(options), [1000, 2000, 3000, 4000]);
  });

  test('is that of its file on a store that keeps those', async () => {
    const built = touched(tableWith(recorded(1000, 2000, 3000)), [5000, 6000, 7000]);
    await expectTimes(await built.open(FILE_TIMES), [5000, 6000, 7000]);
  });

  test('is its in-commit timestamp on every store', async () => {
    const infos = [1000, 2000, 3000].map((inCommitTimestamp) => ({ inCommitTimestamp, timestamp: 5 }));
    const built = touched(tableWith(infos, { properties: IN_COMMIT }), [5000, 6000, 7000]);
    for (const options of [{}, FILE_TIMES]) await expectTimes(await built.open(options), [1000, 2000, 3000]);
  });

  function enabledAtThird(fileTimes) {
    const built = tableWith([{}, { inCommitTimestamp: 1 }]);
    const configuration = {
      ...IN_COMMIT,
      'delta.inCommitTimestampEnablementVersion': '2',
      'delta.inCommitTimestampEnablementTimestamp': '3000',
    };
    const metaData = { ...built.metaData, configuration };
    built.commit({ commitInfo: { inCommitTimestamp: 3000 } }, { metaData }, { add: built.file([[[2]]]) });
    built.commit({ commitInfo: { inCommitTimestamp: 4000 } }, { add: built.file([[[3]]]) });
    return touched(built, fileTimes).open(FILE_TIMES);
  }

  test('is the in-commit timestamp only from the version that enabled those', async () => {
    await expectTimes(await enabledAtThird([1000, 2000, 8000, 9000]), [1000, 2000, 3000, 4000]);
  });

  test('is found among in-commit timestamps although a copy made the earlier files newer', async () => {
    const table = await enabledAtThird([9000, 9000, 9000, 9000]);
    expect((await table.snapshot({ timestamp: 3500 })).version).toBe(2);
    expect((await table.snapshot({ timestamp: 9500 })).version).toBe(3);
  });

  test('that nothing records is absent, and travel by time is refused', async () => {
    const table = await (await new HandBuilt('id INT').host()).open();
    expect((await table.snapshot()).timestamp).toBeUndefined();
    await expectRejection(table.snapshot({ timestamp: new Date() }), 'VersionNotFound', 'records no time');
  });
});

test('a time is a Date, milliseconds or text, and of commits at one time the last counts', async () => {
  const noon = Date.UTC(2027, 0, 2, 12);
  const table = await tableWith(recorded(noon - 1, noon, noon, noon + 1)).open();
  for (const timestamp of [new Date(noon), noon, '2027-01-02 12:00:00', '2027-01-02T13:00:00.0009+01:00']) {
    expect(await idsIn(await table.snapshot({ timestamp }))).toEqual([1, 2]);
  }
  await expectRejection(table.snapshot({ timestamp: 'noon' }), 'InvalidInput', '"noon" is not a time');
});

test('the history gives the newest commits first, with whatever their writers recorded', async () => {
  const full = { operation: 'WRITE', operationParameters: { mode: 'Append' }, userMetadata: 'hello', readVersion: 1 };
  const table = await tableWith([{}, { operation: 7, operationMetrics: 'many' }, full]).open();
  expect(await table.history({ limit: 2 })).toMatchObject([
    { version: 2, ...full },
    { version: 1, operation: undefined, operationMetrics: {} },
  ]);
  expect(await table.history({ limit: 0 })).toEqual([]);
});
