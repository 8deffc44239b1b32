import { expect, test } from 'vitest';
import { Decimal, Timestamp } from '../../src/columns/values.ts';
import { testLake } from '../support/lake.ts';
import { imported, place, typesOf } from './support.ts';

const SCHEMA = `id BIGINT, text STRING, f FLOAT, d DOUBLE, money DECIMAL(30,4), ok BOOLEAN, day DATE, at TIMESTAMP,
  clock TIMESTAMP_NTZ, raw BINARY, list ARRAY<INT>, pairs MAP<INT, STRING>, names MAP<STRING, DATE>,
  nest STRUCT<a: BIGINT, b: STRING>, v VARIANT`;
const ROWS = [
  {
    id: -(2n ** 63n),
    text: ' =a, "b"\r\n',
    f: 0.1,
    d: -0,
    money: Decimal.from('-12345678901234567890123456.7891'),
    ok: false,
    day: '0001-01-01',
    at: new Timestamp(1_700_000_000_000_001n),
    clock: '2027-01-02T03:04:05',
    raw: Uint8Array.of(251, 0),
    list: [1, null],
    pairs: [[1, 'one']],
    names: { x: '2027-01-02' },
    nest: { a: 2n ** 62n + 1n, b: '' },
    v: { k: ['s', 1, null, 2n ** 62n + 1n] },
  },
  { text: "'+1", f: Number.NaN, d: -Infinity },
  { d: 1.234e300, text: '007' },
  {},
];

async function resultOf(data, options = {}) {
  return (await testLake().create(place(), { data, ...options })).read();
}

test.each(['csv', 'jsonl', 'parquet', 'arrow'])('%s imports back equal, given the schema', async (format) => {
  const result = await resultOf(ROWS, { schema: SCHEMA });
  const back = await imported(await result.export(format), { formulaGuard: true }, { schema: SCHEMA });
  expect(back.rows).toEqual(result.rows());
  expect(back.rows[0].at.micros).toBe(1_700_000_000_000_001n);
});

test.each(['parquet', 'arrow'])(
  '%s keeps the types, under the names that users see, even without rows',
  async (format) => {
    for (const rows of [ROWS.map(({ v: _, ...row }) => row), []]) {
      const schema = SCHEMA.replace(', v VARIANT', '');
      const result = await resultOf(rows, { schema, properties: { 'delta.columnMapping.mode': 'name' } });
      const back = await imported(await result.export(format));
      expect(back.types).toBe(typesOf(result));
      expect(back.rows).toEqual(result.rows());
    }
  },
);

test('in CSV no text or header is a formula, and numbers stay numbers', async () => {
  const texts = ['=1+1', '+1', '-1', '@a', '\t=1', ' =1', 'a;=1', 'a-b'];
  const result = await resultOf(texts.map((text) => ({ '=h': text, n: -1.5 })));
  expect((await (await result.export('csv')).text()).split('\n')).toEqual([
    "'=h,n",
    ...["'=1+1", "'+1", "'-1", "'@a", `"'\t=1"`, "' =1", '"a;=1"', 'a-b'].map((cell) => `${cell},-1.5`),
    '',
  ]);
  await expect(result.export('xlsx')).rejects.toThrow(/takes 'csv'/);
});
