import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Decimal, Timestamp, Variant } from '../../../src/columns/values.ts';
import { arrayValue } from '../../../src/columns/variant/build.ts';
import { encodeVariant } from '../../../src/columns/variant/encode.ts';
import { keysOf, membersOf } from '../../../src/columns/variant/layout.ts';
import { LakeError } from '../../../src/model/errors.ts';
import { SEEDED } from '../../support/arbitraries.ts';
import { expectFailure } from '../../support/failures.ts';

const hex = (text: string) => Uint8Array.from(text.match(/\w\w/g) ?? [], (pair) => Number.parseInt(pair, 16));
const encode = (value: unknown) => encodeVariant(value, (problem) => new Error(problem));
const decode = (value: string, metadata = '01 00 00') => new Variant(hex(metadata), hex(value)).decode();

describe('primitives', () => {
  it.each<[string, unknown]>([
    ['00', null],
    ['04', true],
    ['08', false],
    ['0c ff', -1],
    ['10 8000', 128],
    ['14 00800000', 32768],
    ['18 0000008000000000', 2 ** 31],
    ['18 0000000000000080', -(2n ** 63n)],
    ['1c 000000000000f83f', 1.5],
    ['1c 0000000000000080', -0],
    ['24 00 ffff63a7b3b6e00d', Decimal.from('999999999999999999')],
    ['28 01 0000000000000000ffffffffffffffff', Decimal.from('-1844674407370955161.6')],
    ['30 e803000000000000', new Date(1)],
    ['3c 01000000 07', Uint8Array.of(7)],
    ['0d 6e2f61', 'n/a'],
    [`40 40000000 ${'61'.repeat(64)}`, 'a'.repeat(64)],
  ])('%s is read and written', (bytes, value) => {
    expect(decode(bytes)).toStrictEqual(value);
    expect(encode(value)).toEqual([hex('01 00 00'), hex(bytes)]);
  });

  it.each<[string, unknown]>([
    ['20 02 38feffff', -4.56],
    ['2c 01000000', new Date('1970-01-02')],
    ['34 e803000000000000', new Date(1)],
    ['38 0000c03f', 1.5],
    ['44 41420f0000000000', '00:00:01.000001'],
    ['48 ffffffffffffffff', '1969-12-31T23:59:59.999999999Z'],
    ['4c 0100000000000000', '1970-01-01T00:00:00.000000001'],
    ['50 00112233445566778899aabbccddeeff', '00112233-4455-6677-8899-aabbccddeeff'],
  ])('%s is read', (bytes, value) => expect(decode(bytes)).toStrictEqual(value));

  it('keep microseconds and large integers, in JSON too', () => {
    const variant = new Variant(...encode([new Timestamp(1n), 2n ** 60n, Decimal.from('0.50')]));
    expect(JSON.stringify(variant)).toBe('["1970-01-01T00:00:00.000001Z","1152921504606846976",0.5]');
  });
});

describe('containers', () => {
  it('are read with values in any order, and sizes wider than needed', () => {
    const metadata = '41 0200 0000 0100 0200 62 61';
    expect(decode('56 02000000 0100 0000 0100 0000 0300 04 0c07', metadata)).toEqual({ a: 7, b: true });
  });

  it('list their keys in UTF-8 order', () => {
    const [metadata, value] = encode({ '😀': 1, '\uffff': 2, a: 3 });
    expect(membersOf(value).map(({ id }) => keysOf(metadata)[id])).toEqual(['a', '\uffff', '😀']);
  });

  it('widen their counts, ids and offsets as they grow', () => {
    const wide = Object.fromEntries(Array.from({ length: 300 }, (_, i) => [`key ${i}`, Array(i).fill(i)]));
    expect(new Variant(...encode(wide)).decode()).toEqual(wide);
  });

  it('give back any JSON', () => {
    fc.assert(
      fc.property(fc.json({ stringUnit: 'binary' }), (json) => {
        expect(new Variant(...encode(JSON.parse(json))).decode()).toEqual(JSON.parse(json));
      }),
      SEEDED,
    );
    expect(JSON.stringify(new Variant(...encode(JSON.parse('{"__proto__":[]}'))))).toBe('{"__proto__":[]}');
  });
});

describe('damage', () => {
  it.each([
    ['', '01 00 00', 'cut short'],
    ['40 ffffffff', '01 00 00', 'cut short'],
    ['13 ffffffff 00', '01 00 00', 'cut short'],
    ['02 01 00 00 01 00', '01 00 00', 'no key 0'],
    ['03 02 00 00 02 0c01', '01 00 00', 'overlap'],
    ['20 27 00000000', '01 00 00', 'scale 39'],
    ['00', '01 01 00 09', 'outside'],
    ['00', 'c1 ffffffff', 'cut short'],
  ])('in %s with metadata %s is CorruptTable', (value, metadata, problem) => {
    expectFailure(() => decode(value, metadata), 'CorruptTable', problem);
  });

  it('is told apart from a later version and from too much depth', () => {
    expectFailure(() => decode('00', '02 00 00'), 'Unsupported', 'Version 2');
    expectFailure(() => decode('54'), 'Unsupported', 'type 21');
    let deep: Uint8Array = hex('00');
    for (let depth = 0; depth <= 100; depth++) deep = arrayValue([deep]);
    expectFailure(() => new Variant(hex('01 00 00'), deep).decode(), 'LimitExceeded', '100');
  });

  it('never escapes as another kind of error', () => {
    fc.assert(
      fc.property(fc.jsonValue(), fc.nat(1), fc.nat(), fc.nat(255), (json, which, at, byte) => {
        const parts = encode([json]);
        parts[which][at % parts[which].length] = byte;
        try {
          return new Variant(...parts).decode() !== undefined;
        } catch (error) {
          return error instanceof LakeError;
        }
      }),
      { ...SEEDED, numRuns: 1000 },
    );
  });
});
