import { describe, expect, it } from 'vitest';
import { InputReader } from '../../src/client/input.ts';
import { BINARY, field, INTEGER } from '../../src/model/types.ts';

async function batchesOf(reader, fields, computed = []) {
  const batches = [];
  const next = () => reader.next({ fields, extend: false, computed });
  for (let batch = await next(); batch; batch = await next()) batches.push(batch);
  return batches;
}

describe("a write's input", () => {
  it('is the rows that an array held at the call', async () => {
    const buffer = [{ id: 1 }, { id: 2 }];
    const reader = new InputReader(buffer);
    buffer.length = 0;
    expect(await batchesOf(reader, [field('id', INTEGER)])).toMatchObject([{ length: 2 }]);
  });

  it('comes in smaller batches where rows are bulky, from an array or one by one', async () => {
    const rows = Array(40).fill({ photo: new Uint8Array(2 ** 20) });
    for (const input of [rows, rows.values()]) {
      const batches = await batchesOf(new InputReader(input), [field('photo', BINARY)]);
      expect(batches.map(({ length }) => length)).toEqual([32, 8]);
    }
  });

  it('tells a column that a row leaves out from one that it gives as null, in any letter case', async () => {
    const reader = new InputReader([{ id: 1 }, { id: null }, { ID: null }, { id: undefined }, {}]);
    const [{ omitted }] = await batchesOf(reader, [field('id', INTEGER)], ['id']);
    expect([...omitted.get('id')]).toEqual([0, 0, 0, 1, 1]);
  });
});
