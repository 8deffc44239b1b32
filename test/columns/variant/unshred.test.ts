import { expect, it } from 'vitest';
import type { StructColumn } from '../../../src/columns/column.ts';
import { batchFromRows } from '../../../src/columns/from-rows.ts';
import { scalarsOf } from '../../../src/columns/scalars.ts';
import { Variant } from '../../../src/columns/values.ts';
import { metadataOf, objectValue, primitiveValue, VARIANT_NULL } from '../../../src/columns/variant/build.ts';
import { membersOf } from '../../../src/columns/variant/layout.ts';
import { unshred } from '../../../src/columns/variant/unshred.ts';
import * as t from '../../../src/model/types.ts';
import { expectFailure } from '../../support/failures.ts';

const KEYS = ['tags', 'kind', 'extra'];
const metadata = metadataOf(KEYS);
const text = (value: string) => primitiveValue(t.STRING, value);
const object = (key: string, value: Uint8Array) => objectValue([{ id: KEYS.indexOf(key), value }], KEYS);

const struct = (fields: Record<string, t.DataType>) =>
  t.structOf(Object.entries(fields).map(([name, type]) => t.field(name, type)));
const group = (typed: t.DataType) => struct({ value: t.BINARY, typed_value: typed });
const top = (typed: t.DataType) => struct({ typed_value: typed, value: t.BINARY, metadata: t.BINARY });

const stored = (type: t.DataType, groups: (object | null)[]) =>
  batchFromRows(
    groups.map((parts) => ({ v: parts && { metadata, ...parts } })),
    [t.field('v', type)],
    0,
  ).columns[0] as StructColumn;

const variants = (type: t.DataType, groups: (object | null)[]) =>
  (scalarsOf(unshred(stored(type, groups))) as ([Uint8Array, Uint8Array] | null)[]).map(
    (parts) => parts && new Variant(...parts),
  );

const decoded = (type: t.DataType, groups: object[]) => variants(type, groups).map((variant) => variant?.decode());

it('only reorders the parts of a variant that is not shredded', () => {
  const column = stored(struct({ value: t.BINARY, metadata: t.BINARY }), [{ value: text('a') }]);
  const { type, children } = unshred(column);
  expect(type).toBe(t.VARIANT);
  expect(children[0]).toBe(column.children[1]);
  expect(children[1]).toBe(column.children[0]);
});

it('tells a null row from a missing value, which is a variant null', () => {
  for (const type of [top(t.LONG), struct({ metadata: t.BINARY, value: t.BINARY })]) {
    expect(variants(type, [null, {}])).toEqual([null, new Variant(metadata, VARIANT_NULL)]);
  }
});

it.each<[t.DataType, unknown, number]>([
  [t.BOOLEAN, false, 2],
  [t.BYTE, -1, 3],
  [t.SHORT, -1, 4],
  [t.INTEGER, -1, 5],
  [t.LONG, -1, 6],
  [t.DOUBLE, 0.1, 7],
  [t.decimal(9, 2), -1.5, 8],
  [t.decimal(38, 20), -1.5, 10],
  [t.DATE, new Date(0), 11],
  [t.TIMESTAMP, new Date(1), 12],
  [t.TIMESTAMP_NTZ, new Date(1), 13],
  [t.FLOAT, 0.5, 14],
  [t.BINARY, Uint8Array.of(1), 15],
])('keeps the type of a leaf shredded as %j', (type, typed_value, id) => {
  const [typed, other] = variants(top(type), [{ typed_value }, { value: text('n/a') }]);
  expect([typed?.decode(), typed?.value[0], other?.decode()]).toEqual([typed_value, id << 2, 'n/a']);
});

const EVENT = top(struct({ tags: group(t.arrayOf(group(t.STRING))), kind: struct({ typed_value: t.STRING }) }));

it('joins shredded fields, nested arrays and the rest of an object', () => {
  const tags = { typed_value: [{ typed_value: 'a' }, { value: VARIANT_NULL }, {}] };
  const whole = { typed_value: { tags, kind: { typed_value: 'login' } }, value: object('extra', text('x')) };
  const groups = [
    whole,
    { typed_value: { tags: { value: VARIANT_NULL }, kind: {} } },
    { typed_value: {} },
    { value: text('no') },
  ];
  expect(decoded(EVENT, groups)).toEqual([
    { tags: ['a', null, null], kind: 'login', extra: 'x' },
    { tags: null },
    {},
    'no',
  ]);
  const fields = membersOf(variants(EVENT, [whole])[0]?.value as Uint8Array);
  expect(fields.map(({ id }) => KEYS[id])).toEqual(['extra', 'kind', 'tags']);
});

it("follows each row's own metadata", () => {
  const typed_value = { kind: { typed_value: 'a' } };
  expect(decoded(EVENT, [{ typed_value }, { typed_value, metadata: metadataOf(['kind']) }])).toEqual([
    { kind: 'a' },
    { kind: 'a' },
  ]);
});

it('prefers the shredded field where the rest repeats it', () => {
  const [variant] = variants(EVENT, [
    { typed_value: { kind: { typed_value: 'a' } }, value: object('kind', text('b')) },
  ]);
  expect([variant?.decode(), membersOf(variant?.value as Uint8Array).length]).toEqual([{ kind: 'a' }, 1]);
});

it.each<[t.DataType, object, string]>([
  [EVENT, { typed_value: {}, value: text('a') }, 'an object and something else'],
  [EVENT, { typed_value: { kind: { typed_value: 'a' } }, metadata: metadataOf([]) }, 'lacks the key "kind"'],
  [EVENT, { metadata: null }, 'no metadata'],
  [struct({ metadata: t.BINARY }), {}, 'neither'],
  [struct({ metadata: t.BINARY, value: t.LONG }), {}, 'not binary'],
  [top(t.mapOf(t.STRING, t.STRING)), { typed_value: {} }, 'MAP'],
])('refuses what the specification rules out (%#)', (type, parts, problem) => {
  expectFailure(() => variants(type, [parts]), 'CorruptTable', problem);
});
