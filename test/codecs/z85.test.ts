import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decodeZ85, encodeZ85 } from '../../src/codecs/z85.ts';
import { SEEDED } from '../support/arbitraries.ts';
import { expectFailure } from '../support/failures.ts';

it('agrees with the example in the specification', () => {
  const bytes = Uint8Array.of(0x86, 0x4f, 0xd2, 0x6f, 0xb5, 0x59, 0xf7, 0x5b);
  expect(encodeZ85(bytes)).toBe('HelloWorld');
  expect(decodeZ85('HelloWorld')).toEqual(bytes);
});

it('gives back any bytes, padded with zeros to a multiple of four', () => {
  fc.assert(
    fc.property(fc.uint8Array(), (bytes) => {
      const padded = new Uint8Array(Math.ceil(bytes.length / 4) * 4);
      padded.set(bytes);
      expect(decodeZ85(encodeZ85(bytes))).toEqual(padded);
    }),
    SEEDED,
  );
});

it.each([
  ['Hell', 'multiple of 5'],
  ['Hel o', '" "'],
  ['Helé0', '"é"'],
  ['%nSc1', '32 bits'],
])('refuses %s', (text, problem) => expectFailure(() => decodeZ85(text), 'CorruptTable', problem));
