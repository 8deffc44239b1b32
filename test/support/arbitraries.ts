/** fast-check arbitraries for types, scalars and columns, heavy on the values that implementations get wrong. */
import fc from 'fast-check';
import { packBits } from '../../src/columns/bitmap.ts';
import type { Batch, Column } from '../../src/columns/column.ts';
import { columnOf } from '../../src/columns/scalars.ts';
import { Variant } from '../../src/columns/values.ts';
import { encodeVariant } from '../../src/columns/variant/encode.ts';
import {
  arrayOf,
  type DataType,
  decimal,
  type Field,
  field,
  itemType,
  mapOf,
  type Scalar,
  type SimpleKind,
  structOf,
  VARIANT,
} from '../../src/model/types.ts';

/** Options for `fc.assert`. */
export const SEEDED = { seed: 20270102, numRuns: 200 };

const KINDS: SimpleKind[] = [
  'boolean',
  'byte',
  'short',
  'integer',
  'long',
  'float',
  'double',
  'string',
  'binary',
  'date',
  'timestamp',
  'timestamp_ntz',
];

const decimalType = fc
  .constantFrom(1, 5, 9, 10, 15, 16, 18, 19, 25, 38)
  .chain((precision) => fc.integer({ min: 0, max: precision }).map((scale) => decimal(precision, scale)));

export const primitiveType: fc.Arbitrary<DataType> = fc.oneof(
  { weight: 4, arbitrary: fc.constantFrom(...KINDS).map((kind) => ({ kind })) },
  { weight: 1, arbitrary: decimalType },
);

/** Any type but VOID, nested `depth` levels at most. */
export function anyType(depth = 2): fc.Arbitrary<DataType> {
  if (depth === 0) return primitiveType;
  const inner = anyType(depth - 1);
  const key = fc.oneof(fc.constant<DataType>({ kind: 'string' }), primitiveType);
  return fc.oneof(
    { weight: 6, arbitrary: primitiveType },
    { weight: 1, arbitrary: fc.constant(VARIANT) },
    { weight: 2, arbitrary: fc.tuple(inner, fc.boolean()).map((parts) => arrayOf(...parts)) },
    { weight: 2, arbitrary: fc.tuple(key, inner, fc.boolean()).map((parts) => mapOf(...parts)) },
    { weight: 2, arbitrary: fieldsOfTypes(inner).map(structOf) },
  );
}

const fieldName = fc.constantFrom('a', 'B', 'id', '__proto__', 'constructor', 'a b', 'a.b', '7', 'é😀', 'value');

/** One to four fields with awkward, distinct names. */
export function fieldsOfTypes(type: fc.Arbitrary<DataType>): fc.Arbitrary<Field[]> {
  const one = fc.tuple(fieldName, type, fc.boolean()).map((parts) => field(...parts));
  return fc.uniqueArray(one, { minLength: 1, maxLength: 4, selector: ({ name }) => name });
}

/** Integers from `min` to `max`: often the ends, zero, or one of `marks`, or their neighbours. */
function between(min: bigint, max: bigint, ...marks: bigint[]): fc.Arbitrary<bigint> {
  const edges = [0n, min, max, ...marks, ...marks.map((mark) => -mark)].flatMap((edge) => [edge - 1n, edge, edge + 1n]);
  const small = fc.bigInt({ min: min > -99_999n ? min : -99_999n, max: max < 99_999n ? max : 99_999n });
  return fc.oneof(
    fc.constantFrom(...edges.filter((edge) => edge >= min && edge <= max)),
    small,
    fc.bigInt({ min, max }),
  );
}

const signed = (bits: bigint, ...marks: bigint[]) => between(-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n, ...marks);

const WORD_EDGES = [2n ** 31n, 2n ** 32n, 10n ** 15n, 2n ** 53n, 2n ** 63n, 2n ** 64n];
const FLOATING_EDGES = [0, -0, 0.1, -1.5, Number.NaN, Infinity, -Infinity, 2 ** 24 + 1, 2 ** 53];
/** The year 1, the Gregorian reform, the year 10000, and the end of `Date`. */
const DAY_EDGES = [-719_162n, -141_427n, 2_932_897n, 100_000_000n];

const text = fc.oneof(
  fc.constantFrom(
    '',
    ' ',
    'a',
    'A',
    '1',
    'null',
    '__proto__',
    '\0',
    '\ufeffa',
    '\ue000',
    '\uffff',
    '😀',
    '%:?/+=\'"\\',
  ),
  fc.string({ maxLength: 6 }),
  fc.string({ unit: 'binary', maxLength: 4 }),
  fc.string({ unit: 'binary', maxLength: 2 }).map((end) => 'x'.repeat(63) + end),
);

const encoded = (value: unknown) => encodeVariant(value, (problem) => new Error(problem));

/** Decoded once, so that its keys are numbered in the order in which decoding gives them. */
const variant = fc
  .jsonValue({ maxDepth: 2 })
  .filter((value) => value !== null)
  .map((value) => encoded(new Variant(...encoded(value)).decode()));

/** Scalars of a type, a fifth of them null where that is allowed. */
export function scalarOf(type: DataType, nullable = true): fc.Arbitrary<Scalar> {
  if (nullable) return fc.option(scalarOf(type, false), { freq: 5 });
  switch (type.kind) {
    case 'void':
      return fc.constant(null);
    case 'boolean':
      return fc.boolean();
    case 'byte':
      return signed(8n).map(Number);
    case 'short':
      return signed(16n).map(Number);
    case 'integer':
      return signed(32n).map(Number);
    case 'long':
      return signed(64n, ...WORD_EDGES);
    case 'float':
      return fc.oneof(fc.constantFrom(...FLOATING_EDGES).map(Math.fround), fc.float());
    case 'double':
      return fc.oneof(fc.constantFrom(...FLOATING_EDGES), fc.double());
    case 'decimal':
      return between(1n - 10n ** BigInt(type.precision), 10n ** BigInt(type.precision) - 1n, ...WORD_EDGES);
    case 'string':
      return text;
    case 'binary':
      return fc.oneof(fc.uint8Array({ maxLength: 4 }), fc.uint8Array({ minLength: 45, maxLength: 52 }));
    case 'date':
      return signed(32n, ...DAY_EDGES).map(Number);
    case 'timestamp':
    case 'timestamp_ntz':
      return fc.oneof(
        signed(64n, 999n, 2n ** 53n, ...DAY_EDGES.map((day) => day * 86_400_000_000n)),
        signed(45n).map((millis) => millis * 1000n),
      );
    case 'variant':
      return variant;
    case 'array':
      return fc.array(scalarOf(type.element, type.containsNull), { maxLength: 3 });
    case 'struct':
      return fc.tuple(...type.fields.map((child) => scalarOf(child.type, child.nullable)));
    case 'map': {
      // As a key, -0 is 0.
      const entry = (scalarOf(itemType(type), false) as fc.Arbitrary<Scalar[]>).filter(([key]) => !Object.is(key, -0));
      return fc.uniqueArray(entry, { maxLength: 3, selector: ([key]) => String(key) });
    }
  }
}

/** A column, and the scalars that it stands for. */
export interface Sample {
  readonly column: Column;
  readonly scalars: Scalar[];
}

/**
 * Columns of `length` rows in every form that is allowed: flat or dictionary, with values left in the slots of nulls,
 * codes of nulls that point nowhere, and entries that no row uses.
 */
export function sampleOf(type: DataType, length: number, nullable = true): fc.Arbitrary<Sample> {
  const size = { minLength: length, maxLength: length };
  const entries = fc.array(scalarOf(type, false), { minLength: 1, maxLength: 8 });
  const present = fc.array(nullable ? fc.constantFrom(1, 1, 1, 0) : fc.constant(1), size);
  const form = fc.constantFrom('clean', 'littered', 'dictionary');
  return fc.tuple(entries, fc.array(fc.nat(), size), present, form).map(([values, picks, mask, chosen]) => {
    const codes = picks.map((pick) => pick % values.length);
    const scalars = codes.map((code, row) => (mask[row] ? values[code] : null));
    const validity = mask.includes(0) ? packBits(Uint8Array.from(mask)) : null;
    if (chosen === 'clean') return { column: columnOf(type, scalars), scalars };
    if (chosen === 'littered') {
      const everyRow = codes.map((code) => values[code]);
      return { column: { ...columnOf(type, everyRow), validity }, scalars };
    }
    const stray = Int32Array.from(codes, (code, row) => (mask[row] ? code : -7));
    const dictionary = columnOf(type, values);
    return { column: { layout: 'dictionary', type, length, validity, codes: stray, dictionary }, scalars };
  });
}

/** A batch of the given fields, and the scalars of each of its columns. */
export function batchOf(fields: readonly Field[]): fc.Arbitrary<{ batch: Batch; scalars: Scalar[][] }> {
  return fc.integer({ min: 0, max: 20 }).chain((length) =>
    fc.tuple(...fields.map(({ type, nullable }) => sampleOf(type, length, nullable))).map((samples) => ({
      batch: { fields, columns: samples.map(({ column }) => column), length },
      scalars: samples.map(({ scalars }) => scalars),
    })),
  );
}

export const anySample = fc.tuple(anyType(), fc.nat(40)).chain(([type, length]) => sampleOf(type, length));

export const anyBatch = fieldsOfTypes(anyType()).chain(batchOf);
