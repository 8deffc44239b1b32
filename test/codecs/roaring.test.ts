import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decodeRoaring64, encodeRoaring64, readRoaring32 } from '../../src/codecs/roaring.ts';
import { decodeZ85 } from '../../src/codecs/z85.ts';
import { rowRange } from '../../src/columns/bitmap.ts';
import { hasCode } from '../../src/model/errors.ts';
import { SEEDED } from '../support/arbitraries.ts';
import { expectFailure } from '../support/failures.ts';

const shorts = (...values: number[]) => new Uint8Array(Uint16Array.from(values).buffer);
const oneBucket = (key: number, ...bitmap: number[]) => shorts(1, 0, 0, 0, key, 0, ...bitmap);

const ARRAY = [12346, 0, 1, 0, /* key, count - 1 */ 2, 1, /* offset */ 16, 0, /* values */ 5, 9];

/** Strides of 1 make runs; long stretches at other strides make bitsets, and short ones arrays. */
const stretch = fc.record({
  start: fc.oneof(fc.nat(400_000), fc.constantFrom(65_535, 2 ** 31 - 3, 2 ** 32 - 5000)),
  count: fc.constantFrom(1, 3, 40, 4096, 4097, 5000),
  stride: fc.constantFrom(1, 2, 3),
});

const positions = fc.array(stretch, { maxLength: 6 }).map((stretches) => {
  const all = stretches.flatMap(({ start, count, stride }) =>
    Array.from({ length: count }, (_, i) => start + i * stride),
  );
  return Uint32Array.from(new Set(all.filter((position) => position < 2 ** 32))).sort();
});

it("reads the inline example of Delta's protocol", () => {
  const bytes = decodeZ85('wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L');
  expect(readRoaring32(bytes, 12, 6)).toEqual({ values: Uint32Array.of(3, 4, 7, 11, 18, 29), end: 40 });
});

it('lays out arrays, runs and nothing as the specification does', () => {
  const layouts: [Uint32Array, Uint8Array][] = [
    [new Uint32Array(), shorts(0, 0, 0, 0)],
    [Uint32Array.of(131_077, 131_081), oneBucket(0, ...ARRAY)],
    [rowRange(11, 16), Uint8Array.of(...oneBucket(0, 12347, 0), 1, ...shorts(0, 4, 1, 11, 4))],
  ];
  for (const [values, bytes] of layouts) {
    expect(encodeRoaring64(values)).toEqual(bytes);
    expect(decodeRoaring64(bytes, 5)).toEqual(values);
  }
});

it('turns from an array to a bitset above 4096 values', () => {
  const container = (count: number) => encodeRoaring64(rowRange(0, count).map((i) => 2 * i)).subarray(28, 32);
  expect(container(4096)).toEqual(shorts(0, 2));
  expect(container(4097)).toEqual(shorts(0x5555, 0x5555));
});

it('gives back any positions', () => {
  fc.assert(
    fc.property(positions, (values) => {
      expect(decodeRoaring64(encodeRoaring64(values), values.length).join()).toBe(values.join());
    }),
    { ...SEEDED, numRuns: 100 },
  );
});

it.each([
  ['more values than the limit', encodeRoaring64(rowRange(0, 101)), '101 values'],
  ['a position past 2^32', oneBucket(1, ...ARRAY), '2^32'],
  ['an unknown cookie', oneBucket(0, ...ARRAY.with(0, 1)), 'cookie'],
  ['values out of order', oneBucket(0, ...ARRAY.with(-1, 5)), 'out of order'],
  ['more containers than bytes', oneBucket(0, 12346, 0, 65535, 65535), 'cut short'],
  ['more buckets than bytes', shorts(65535, 65535, 65535, 65535), 'cut short'],
  [
    'a run past its container',
    Uint8Array.of(...oneBucket(0, 12347, 0), 1, ...shorts(0, 4, 1, 65534, 4)),
    'out of order',
  ],
  ['runs that the header miscounts', Uint8Array.of(...oneBucket(0, 12347, 0), 1, ...shorts(0, 4, 1, 0, 9)), 'counts'],
])('refuses %s', (_, bytes, problem) => expectFailure(() => decodeRoaring64(bytes, 100), 'CorruptTable', problem));

it('refuses to encode positions that do not ascend', () => {
  expectFailure(() => encodeRoaring64(Uint32Array.of(2, 2)), 'Internal', 'ascend');
});

it('answers damage with CorruptTable or with ascending positions', () => {
  const nonEmpty = positions.filter((values) => values.length > 0);
  fc.assert(
    fc.property(nonEmpty, fc.nat(), fc.nat(60), fc.nat(255), (values, cut, at, byte) => {
      const bytes = encodeRoaring64(values);
      expectFailure(() => decodeRoaring64(bytes.subarray(0, cut % bytes.length), values.length), 'CorruptTable');
      bytes[at % bytes.length] = byte;
      try {
        const read = decodeRoaring64(bytes, values.length);
        return read.length <= values.length && read.every((value, i) => i === 0 || value > read[i - 1]);
      } catch (error) {
        return hasCode(error, 'CorruptTable');
      }
    }),
    SEEDED,
  );
});
