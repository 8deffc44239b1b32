import { describe, expect, test } from 'vitest';
import { HandBuilt, idsIn, logFile } from '../formats/delta/hand-built.ts';
import { range } from '../parquet/support.ts';

/** A table of one file, whose rows hold `values` and whose statistics are the given JSON texts. */
function tableOf(type, values, { min, max, nulls }) {
  const sections = Object.entries({ minValues: min, maxValues: max, nullCount: nulls });
  const members = sections.map(([name, text]) => `"${name}":{${text === undefined ? '' : `"x":${text}`}}`);
  const stats = `{"numRecords":${values.length},${members.join()}}`;
  return new HandBuilt(`id INT, x ${type}`).add([values.map((value, id) => [id, value])], { stats }).open();
}

const both = (bound) => ({ min: bound, max: bound, nulls: 0 });
const PREFIX = 'p'.repeat(32);

describe("a file's statistics never hide a row", () => {
  test.each([
    [
      'a timestamp maximum cut to milliseconds',
      ['TIMESTAMP', [1_700_000_000_000_999n], both('"2023-11-14T22:13:20.000Z"')],
      { finds: "x > TIMESTAMP '2023-11-14 22:13:20.000998'", skips: "x >= TIMESTAMP '2023-11-14 22:13:20.001'" },
    ],
    [
      'a timestamp in a zone',
      ['TIMESTAMP', [1_700_000_000_000_000n], both('"2023-11-14T14:13:20.000-08:00"')],
      { finds: "x = TIMESTAMP '2023-11-14 22:13:20'", skips: "x = TIMESTAMP '2023-11-14 14:13:20'" },
    ],
    [
      'a BIGINT beyond 2^53',
      ['BIGINT', [9007199254740993n], both('9007199254740993')],
      { finds: 'x > 9007199254740992', skips: 'x = 9007199254740992' },
    ],
    [
      'a decimal beyond 2^53',
      ['DECIMAL(20,2)', [900719925474099301n], both('9007199254740993.01')],
      { finds: 'x = 9007199254740993.01', skips: 'x < 9007199254740000' },
    ],
    [
      'a decimal that went through a double',
      ['DECIMAL(20,2)', [900719925474099301n], both('9.007199254740992e15')],
      { finds: 'x = 9007199254740993.01', skips: 'x < 9007199254740000' },
    ],
    [
      'an infinity without a bound',
      ['DOUBLE', [-Infinity, 1], { min: 'null', max: 1, nulls: 0 }],
      { finds: 'x < -1e308', skips: 'x = 2' },
    ],
    ['a NaN left out of the maximum', ['DOUBLE', [Number.NaN, 1], both(1)], { finds: 'x > 5', skips: 'x < 1' }],
    ['a column without bounds', ['INT', [7], { nulls: 0 }], { finds: 'x = 7', skips: 'x IS NULL' }],
    ['a column without a null count', ['INT', [null, 7], { min: 7, max: 7 }], { finds: 'x IS NULL', skips: 'x = 8' }],
    [
      'a string maximum that is a bare prefix',
      ['STRING', [`${PREFIX}z`], both(`"${PREFIX}"`)],
      { finds: `x > '${PREFIX}y'`, skips: "x >= 'q'" },
    ],
    [
      'a tie-breaker below the emoji that it replaced',
      ['STRING', [`${PREFIX}😀`], { min: `"${PREFIX}"`, max: `"${PREFIX}\ufffd"` }],
      { finds: `x = '${PREFIX}😀'`, skips: "x >= 'q'" },
    ],
    [
      'a maximum cut inside an emoji',
      ['STRING', ['p😀'], both('"p\\ud83d"')],
      { finds: "x = 'p😀'", skips: "x = 'q'" },
    ],
    ['a minimum cut inside a letter', ['STRING', ['pé'], both('"p\ufffd"')], { finds: "x = 'pé'", skips: "x = 'o'" }],
    [
      'an emoji above U+FFFF',
      ['STRING', ['😀', '\ue000'], { min: '"\ue000"', max: '"😀"', nulls: 0 }],
      { finds: "x > '\uffff'", skips: "x < '\ue000'" },
    ],
    [
      'empty arrays that were counted as nulls',
      ['ARRAY<INT>', [[]], { nulls: 1 }],
      { finds: 'x IS NOT NULL', skips: 'false' },
    ],
    ['!= beside a null', ['INT', [6, null], { ...both(6), nulls: 1 }], { finds: 'x != 5', skips: 'x != 6' }],
  ])('%s', async (_, file, { finds, skips }) => {
    const table = await tableOf(...file);
    expect(await idsIn(table, { where: finds })).toEqual([0]);
    expect(await table.count({ where: finds })).toBe(1);
    expect(await table.files({ where: skips })).toEqual([]);
    expect(await idsIn(table, { where: skips, skipping: false })).toEqual([]);
  });

  test.each(['', 'null', '{', '{"numRecords":"1","minValues":[],"maxValues":{"x":{"y":0}},"nullCount":{"x":-1}}'])(
    'statistics that make no sense: %j',
    async (stats) => {
      const table = await new HandBuilt('x INT').add([[[7], [8]]], { stats }).open();
      expect([await table.count(), await table.count({ where: 'x = 7' })]).toEqual([2, 1]);
    },
  );

  test('bounds that were written for a FLOAT, before it became a DOUBLE', async () => {
    const metadata = { 'delta.typeChanges': [{ fromType: 'float', toType: 'double' }] };
    const built = new HandBuilt([{ name: 'x', type: { kind: 'double' }, nullable: true, metadata }]);
    const stats = '{"numRecords":1,"minValues":{"x":0.1},"maxValues":{"x":0.1}}';
    const table = await built.add([[[Math.fround(0.1)]]], { stats }).open();
    expect(await table.count({ where: 'x = CAST(0.1F AS DOUBLE)' })).toBe(1);
  });
});

test("Lakelet's own bounds are exact, leave out what JSON cannot hold, and stay bounds when they are cut", async () => {
  const built = new HandBuilt('big BIGINT, exact DECIMAL(20,2), infinite DOUBLE, nan DOUBLE, text STRING');
  const table = await built.open();
  const row = { big: 2n ** 53n + 1n, exact: '9007199254740993.01', text: `${PREFIX}😀` };
  await table.append([
    { ...row, infinite: Infinity, nan: Number.NaN },
    { ...row, infinite: 1, nan: 1 },
  ]);
  const { stats } = JSON.parse(built.read(logFile(1)).toString().trim().split('\n').at(-1)).add;
  const numbers = '"big":9007199254740993,"exact":9007199254740993.01';
  expect(stats).toContain(`"minValues":{${numbers},"infinite":1,"nan":1,"text":"${PREFIX}"}`);
  expect(stats).toContain(`"maxValues":{${numbers},"text":"${PREFIX}\u{10ffff}"}`);
});

test('!= on a partition column leaves out the null partition', async () => {
  const built = new HandBuilt('id INT, p INT', { partitionBy: ['p'] });
  for (const [id, p] of ['5', '6', null, ''].entries()) built.add([[[id]]], { partitionValues: { p } });
  const table = await built.open();
  expect(await idsIn(table, { where: 'p != 5' })).toEqual([1]);
  expect(await table.files({ where: 'p != 5' })).toMatchObject([{ partition: { p: 6 } }]);
  expect(await idsIn(table, { where: 'NOT (p <=> 5)' })).toEqual([1, 2, 3]);
});

const groupsOfTen = (count) => range(0, count).map((group) => range(10 * group, 10 * group + 10).map((id) => [id]));

test('a limit counts the rows that pass the filter', async () => {
  const table = await new HandBuilt('id INT').add(groupsOfTen(4)).open();
  expect(await idsIn(table, { where: 'id % 7 = 6', limit: 3 })).toEqual([6, 13, 20]);
  expect(await idsIn(table, { where: 'id > 25', limit: 0 })).toEqual([]);
});

test('a deletion vector counts from the start of its file, whichever row groups are skipped', async () => {
  const built = new HandBuilt('id INT', { features: ['deletionVectors'] });
  const table = await built.add(groupsOfTen(4), { deletionVector: built.vector([0, 1, 20, 22, 29, 30]) }).open();
  const result = await table.read({ where: 'id BETWEEN 20 AND 29' });
  expect(result.rows().map(({ id }) => id)).toEqual([21, 23, 24, 25, 26, 27, 28]);
  expect(result.metrics).toMatchObject({ rowGroupsRead: 1, rowGroupsSkipped: 3 });
});
