import { describe, expect, it } from 'vitest';
import { KeyIndex } from '../../src/columns/group.ts';
import { columnOf } from '../../src/columns/scalars.ts';
import { DOUBLE, LONG, STRING } from '../../src/model/types.ts';

const numbersOf = (type, values) => [...new KeyIndex().add([columnOf(type, values)], values.length)];

describe('KeyIndex', () => {
  it('tells longs apart that are one double', () => {
    const edge = 2n ** 53n;
    expect(numbersOf(LONG, [edge - 1n, edge, edge + 1n, edge, null, edge - 1n])).toEqual([0, 1, 2, 1, 3, 0]);
  });

  it('takes NaN for NaN and -0 for 0', () => {
    expect(numbersOf(DOUBLE, [Number.NaN, 0, -0, null, Number.NaN])).toEqual([0, 1, 1, 2, 0]);
  });

  it('finds a key of several columns only as a whole', () => {
    const index = new KeyIndex();
    index.add([columnOf(LONG, [1n, 2n]), columnOf(STRING, ['a', 'b'])], 2);
    expect([...index.find([columnOf(LONG, [2n, 1n, 3n]), columnOf(STRING, ['b', 'b', 'a'])], 3)]).toEqual([1, -1, -1]);
  });
});
