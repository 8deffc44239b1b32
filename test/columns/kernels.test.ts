import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  countNulls,
  intersectValidity,
  packBits,
  rowRange,
  rowsOfMask,
  sliceBits,
  unpackBits,
} from '../../src/columns/bitmap.ts';
import { arraysOf, type Column } from '../../src/columns/column.ts';
import { concat } from '../../src/columns/concat.ts';
import { normalize } from '../../src/columns/normalize.ts';
import { columnOf, constantColumn, nullColumn, scalarReader, scalarsOf } from '../../src/columns/scalars.ts';
import { childOf, flatten, slice, take } from '../../src/columns/take.ts';
import { type Scalar, STRING, structOf } from '../../src/model/types.ts';
import { anySample, anyType, fieldsOfTypes, SEEDED, sampleOf, scalarOf } from '../support/arbitraries.ts';

function holds<T>(arbitrary: fc.Arbitrary<T>, check: (value: T) => void) {
  fc.assert(
    fc.property(arbitrary, (value) => {
      check(value);
    }),
    SEEDED,
  );
}

describe('scalars', () => {
  it('reads back what any form of column stands for', () => {
    holds(anySample, ({ column, scalars }) => expect(scalarsOf(column)).toEqual(scalars));
  });

  it('reads strings in any order, across blocks of ASCII and other text', () => {
    const strings = Array.from({ length: 300 }, (_, i) => (i === 70 ? '\ufeffé😀' : i % 9 === 0 ? null : `row ${i}`));
    const read = scalarReader(columnOf(STRING, strings));
    const rows = strings.map((_, i) => (i * 71) % 300);
    expect(rows.map(read)).toEqual(rows.map((row) => strings[row]));
  });

  it('repeats a constant, and makes nulls of any type', () => {
    holds(
      anyType().chain((type) => fc.tuple(fc.constant(type), scalarOf(type))),
      ([type, scalar]) => {
        expect(scalarsOf(constantColumn(type, scalar, 9))).toEqual(Array(9).fill(scalar));
        expect(scalarsOf(nullColumn(type, 9))).toEqual(Array(9).fill(null));
      },
    );
  });
});

describe('kernels agree with plain arrays', () => {
  it('take picks rows in any order, repeats included', () => {
    holds(fc.tuple(anySample, fc.array(fc.nat(), { maxLength: 30 })), ([{ column, scalars }, picks]) => {
      const rows = column.length === 0 ? [] : picks.map((pick) => pick % column.length);
      expect(scalarsOf(take(column, Uint32Array.from(rows)))).toEqual(rows.map((row) => scalars[row]));
    });
  });

  it('slice copies a range into buffers of its own', () => {
    holds(fc.tuple(anySample, fc.nat(), fc.nat()), ([{ column, scalars }, a, b]) => {
      const [start, end] = [a, b].map((n) => n % (column.length + 1)).sort((x, y) => x - y);
      expect(scalarsOf(slice(column, start, end))).toEqual(scalars.slice(start, end));
      const flat = normalize(column);
      const buffers = new Set(arraysOf(flat).map((array) => array.buffer));
      expect(arraysOf(slice(flat, start, end)).some((array) => buffers.has(array.buffer))).toBe(false);
    });
  });

  it('concat joins none, one or many columns of mixed forms', () => {
    const parts = anyType().chain((type) => {
      const part = fc.nat(12).chain((length) => sampleOf(type, length));
      return fc.tuple(fc.constant(type), fc.array(part, { maxLength: 4 }));
    });
    holds(parts, ([type, samples]) => {
      const columns = samples.map(({ column }) => column);
      expect(scalarsOf(concat(type, columns))).toEqual(samples.flatMap(({ scalars }) => scalars));
    });
  });

  it('flatten looks a dictionary up', () => {
    holds(anySample, ({ column, scalars }) => {
      expect(flatten(column).layout).not.toBe('dictionary');
      expect(scalarsOf(flatten(column))).toEqual(scalars);
    });
  });

  it('childOf is null wherever the struct is', () => {
    holds(
      fieldsOfTypes(anyType(1)).chain((fields) => sampleOf(structOf(fields), 12)),
      ({ column, scalars }) => {
        expect(scalarsOf(childOf(column, 0))).toEqual(
          scalars.map((struct) => (struct as Scalar[] | null)?.[0] ?? null),
        );
      },
    );
  });

  it('normalize keeps the values and leaves nothing under a null', () => {
    const expectNothingHidden = (column: Column) => {
      expect(column.layout).not.toBe('dictionary');
      const scalars = scalarsOf(column) as (Scalar[] | null)[];
      if (column.layout === 'list') {
        expect(scalarsOf(column.items)).toEqual(scalars.flatMap((list) => list ?? []));
        expectNothingHidden(column.items);
      }
      for (const [i, child] of column.layout === 'struct' ? column.children.entries() : []) {
        expect(scalarsOf(child)).toEqual(scalars.map((struct) => struct?.[i] ?? null));
        expectNothingHidden(child);
      }
    };
    holds(anySample, ({ column, scalars }) => {
      expect(scalarsOf(normalize(column))).toEqual(scalars);
      expectNothingHidden(normalize(column));
    });
  });
});

describe('bitmaps agree with masks', () => {
  const mask = fc.uint8Array({ max: 1, maxLength: 70, size: 'max' });

  it('packs, slices at any bit, and unpacks', () => {
    holds(fc.tuple(mask, fc.nat()), ([bytes, n]) => {
      const start = n % (bytes.length + 1);
      const length = bytes.length - start;
      expect(unpackBits(sliceBits(packBits(bytes), start, length), 0, length)).toEqual(bytes.slice(start));
    });
  });

  it('counts nulls without the bits past the end', () => {
    holds(fc.tuple(mask, fc.nat()), ([bytes, n]) => {
      const length = n % (bytes.length + 1);
      const nulls = bytes.slice(0, length).filter((bit) => bit === 0).length;
      expect(countNulls({ validity: packBits(bytes), length })).toBe(nulls);
    });
  });

  it('intersects, where no bitmap means all set', () => {
    holds(mask, (a) => {
      const b = a.toReversed();
      const both = intersectValidity(packBits(a), packBits(b));
      expect(both).toEqual(packBits(a.map((bit, i) => bit & b[i])));
      expect([intersectValidity(null, both), intersectValidity(both, null)]).toEqual([both, both]);
    });
  });

  it('lists the rows of a mask', () => {
    holds(mask, (bytes) => expect(rowsOfMask(bytes)).toEqual(rowRange(0, bytes.length).filter((row) => bytes[row])));
  });
});
