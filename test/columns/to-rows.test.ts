import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { columnOf, constantColumn } from '../../src/columns/scalars.ts';
import { rowsOf, valueOf as shown } from '../../src/columns/to-rows.ts';
import { Decimal, leafValue, Timestamp, Variant } from '../../src/columns/values.ts';
import * as t from '../../src/model/types.ts';
import { primitiveType, SEEDED, scalarOf } from '../support/arbitraries.ts';
import { expectFailure } from '../support/failures.ts';

const EXACT = { exact: true };

describe('values', () => {
  it.each<[t.DataType, t.Scalar, unknown]>([
    [t.LONG, 2n ** 53n - 1n, 2 ** 53 - 1],
    [t.LONG, 1n - 2n ** 53n, 1 - 2 ** 53],
    [t.LONG, 2n ** 53n, 2n ** 53n],
    [t.decimal(9, 2), -456n, -4.56],
    [t.decimal(38, 18), 15n * 10n ** 17n, 1.5],
    [t.decimal(38, 30), 1n, 1e-30],
    [t.decimal(38, 18), 10n ** 18n + 1n, Decimal.from('1.000000000000000001')],
    [t.decimal(38, 0), 10n ** 21n, Decimal.from('1e21')],
    [t.decimal(38, 0), 2n ** 64n + 5n, Decimal.from('18446744073709551621')],
    [t.FLOAT, Math.fround(0.1), Math.fround(0.1)],
    [t.DATE, -1, new Date('1969-12-31T00:00Z')],
    [t.TIMESTAMP_NTZ, 1000n, new Date(1)],
    [t.DATE, 2 ** 31 - 1, '+5881580-07-11'],
    [t.TIMESTAMP, 2n ** 63n - 1n, '+294247-01-10T04:00:54.775807Z'],
    [t.mapOf(t.STRING, t.LONG), [['a', 1n]], { a: 1 }],
    [t.mapOf(t.LONG, t.STRING), [[1n, null]], new Map([[1, null]])],
    [t.arrayOf(t.structOf([t.field('a', t.LONG)])), [[1n], [null], null], [{ a: 1 }, { a: null }, null]],
    [t.VOID, null, null],
  ])('%# shows as charts expect', (type, scalar, value) => expect(shown(type, scalar)).toStrictEqual(value));

  it('have one type per column when exact', () => {
    expect(shown(t.LONG, 1n, EXACT)).toBe(1n);
    expect(shown(t.decimal(9, 2), 150n, EXACT)).toStrictEqual(new Decimal(150n, 2));
    expect(shown(t.TIMESTAMP, 0n, EXACT)).toBeInstanceOf(Timestamp);
    expect(shown(t.mapOf(t.STRING, t.LONG), [['a', 1n]], EXACT)).toStrictEqual(new Map([['a', 1n]]));
    expect(shown(t.VARIANT, [Uint8Array.of(1, 0, 0), Uint8Array.of(0)], EXACT)).toBeInstanceOf(Variant);
  });

  it('are the same by the fast paths as by the general one', () => {
    const typed = primitiveType.chain((type) => fc.tuple(fc.constant(type), scalarOf(type, false)));
    fc.assert(
      fc.property(typed, ([type, scalar]) => {
        expect(shown(type, scalar)).toStrictEqual(leafValue(type, scalar));
      }),
      { ...SEEDED, numRuns: 2000 },
    );
  });
});

describe('rows', () => {
  it('span batches, with or without columns', () => {
    const fields = [t.field('n', t.INTEGER)];
    const batches = [[1, null], [], [3]].map((n) => ({ fields, columns: [columnOf(t.INTEGER, n)], length: n.length }));
    expect(rowsOf(batches, fields)).toEqual([{ n: 1 }, { n: null }, { n: 3 }]);
    expect(rowsOf([{ fields: [], columns: [], length: 2 }], [])).toEqual([{}, {}]);
  });

  it('treat __proto__ as a name', () => {
    const type = t.mapOf(t.STRING, t.arrayOf(t.INTEGER));
    const fields = [t.field('__proto__', type)];
    const [row] = rowsOf([{ fields, columns: [columnOf(type, [[['__proto__', [1]]]])], length: 1 }], fields);
    expect(JSON.stringify(row)).toBe('{"__proto__":{"__proto__":[1]}}');
    expect(Object.getPrototypeOf(row)).toBe(Object.prototype);
  });

  it('share no mutable value, even out of a dictionary', () => {
    const fields = [t.field('day', t.DATE), t.field('bytes', t.BINARY)];
    const columns = [constantColumn(t.DATE, 0, 2), constantColumn(t.BINARY, Uint8Array.of(1), 2)];
    const [first, second] = rowsOf([{ fields, columns, length: 2 }], fields);
    (first.day as Date).setTime(5);
    (first.bytes as Uint8Array).fill(9);
    expect(second).toEqual({ day: new Date(0), bytes: Uint8Array.of(1) });
  });
});

describe('the value classes', () => {
  it('keep the microseconds of a time before the epoch', () => {
    const time = shown(t.TIMESTAMP, -1n) as Timestamp;
    expect([time instanceof Date, time.getTime(), time.micros]).toEqual([true, -1, -1n]);
    expect(JSON.stringify(time)).toBe('"1969-12-31T23:59:59.999999Z"');
    time.setTime(2);
    expect(time.micros).toBe(2999n);
  });

  it('print every digit of a decimal, and count as the nearest number', () => {
    const price = Decimal.from('-0.10000000000000000010');
    expect([`${price}`, JSON.stringify(price), +price]).toEqual([
      '-0.10000000000000000010',
      '"-0.10000000000000000010"',
      -0.1,
    ]);
  });

  it.each([
    () => Decimal.from('1,5'),
    () => new Decimal(1n, -1),
    () => new Decimal(1.5 as never, 0),
    () => new Timestamp(2n ** 63n - 1n),
    () => new Timestamp(5 as never),
    () => new Variant('{}' as never, new Uint8Array()),
  ])('refuse what they cannot hold (%#)', (make) => expectFailure(make, 'InvalidInput'));
});
