import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeThrift, decodeThriftFields, encodeThrift } from '../../src/codecs/thrift.ts';
import { SEEDED } from '../support/arbitraries.ts';
import { expectFailure } from '../support/failures.ts';

const hex = (text) => Uint8Array.from(Buffer.from(text.replaceAll(' ', ''), 'hex'));

test('writes the bytes that the compact protocol prescribes', () => {
  const struct = { 1: -1, 2: true, 3: 'hi', 4: [1n, 300n], 20: { 1: false } };
  expect(encodeThrift(struct)).toEqual(hex('15 01  11  18 02 6869  19 26 02 d804  0c 28 12 00  00'));
});

test('any struct survives encoding and decoding', () => {
  const { struct } = fc.letrec((tie) => {
    const kinds = [fc.integer(), fc.bigInt(-(2n ** 51n), 2n ** 51n), fc.uint8Array({ maxLength: 200, size: 'max' })];
    const lists = kinds.slice(0, 2).map((kind) => fc.array(kind, { maxLength: 20, size: 'max' }));
    const value = fc.oneof({ maxDepth: 3 }, fc.boolean(), ...kinds, ...lists, tie('struct'));
    const id = fc.integer({ min: 1, max: 64 }).map(String);
    return { struct: fc.dictionary(id, value, { maxKeys: 5, noNullPrototype: true }) };
  });
  const survives = (value) => void expect(decodeThriftFields(encodeThrift(value))).toEqual(value);
  fc.assert(fc.property(struct, survives), SEEDED);
});

test('an i8 and an i16 keep their types through an edit', () => {
  const bytes = hex('13 ff  14 03  00');
  expect(decodeThrift(bytes).slice(1)).toEqual([-1, -2]);
  expect(encodeThrift(decodeThriftFields(bytes))).toEqual(bytes);
});

test("passes over doubles, sets, maps and a vendor's field", () => {
  const bytes = hex('17 0000000000000000  1a 21 01 02  1b 01 55 02 04  08 feff03 01 aa  05 08 0e  00');
  const struct = decodeThrift(bytes);
  expect(struct[4]).toBe(7);
  expect(struct).toHaveLength(5);
});

test.each([
  ['input that ends early', '18 05 6869', 'ends early'],
  ['a list that claims billions of items', '19 f5 ffffffff0f 00', 'ends early'],
  ['an unknown type', '1f', 'unknown type'],
  ['an endless integer', `15 ${'ff'.repeat(11)}`, 'too long'],
  ['endless nesting', '1c'.repeat(100_000), 'too deeply'],
])('refuses %s', (_, bytes, cause) => {
  expectFailure(() => decodeThrift(hex(bytes)), 'CorruptTable', cause);
});
