import { createRequire } from 'node:module';
import * as arrow from 'apache-arrow';
import { describe, expect, it } from 'vitest';
import type { FixedColumn } from '../../src/columns/column.ts';
import { batchesFromArrow, columnFromArrow } from '../../src/columns/from-arrow.ts';
import { scalarsOf } from '../../src/columns/scalars.ts';
import { rowsOf } from '../../src/columns/to-rows.ts';
import * as t from '../../src/model/types.ts';
import { expectFailure } from '../support/failures.ts';

const built = (type: arrow.DataType, values: unknown[]) => arrow.vectorFromArray(values, type).data[0];

/** Data over given buffers. `nullBitmap` is one byte. */
const raw = (type: arrow.DataType, props: object, nullBitmap?: number): arrow.Data =>
  arrow.makeData({ type, ...props, nullBitmap: nullBitmap === undefined ? null : Uint8Array.of(nullBitmap) } as never);

const longs = (type: arrow.DataType, values: bigint[], nullBitmap?: number) =>
  raw(type, { data: new BigInt64Array(values) }, nullBitmap);

function decimals(bitWidth: number, precision: number, values: bigint[]) {
  const words = values.flatMap((value) =>
    Array.from({ length: bitWidth / 32 }, (_, i) => Number(BigInt.asUintN(32, value >> BigInt(32 * i)))),
  );
  return raw(new arrow.Decimal(2, precision, bitWidth), { data: Uint32Array.from(words) });
}

const tableOf = (data: arrow.Data) => new arrow.Table({ a: new arrow.Vector([data]) });
const item = (type: arrow.DataType) => new arrow.Field('item', type, true);
const bytes = (...values: number[]) => Uint8Array.from(values);
const LONG_TEXT = 'longer than twelve bytes';

describe('every type that users meet', () => {
  const cases: [arrow.Data, string, t.Scalar[]][] = [
    [built(new arrow.Null(), [null, null]), 'VOID', [null, null]],
    [built(new arrow.Bool(), [false, null, true]), 'BOOLEAN', [false, null, true]],
    [built(new arrow.Uint8(), [0, 255, null]), 'SMALLINT', [0, 255, null]],
    [built(new arrow.Uint16(), [0, 65535]), 'INT', [0, 65535]],
    [built(new arrow.Uint32(), [0, 2 ** 32 - 1]), 'BIGINT', [0n, 2n ** 32n - 1n]],
    [built(new arrow.Uint64(), [0n, 2n ** 63n - 1n]), 'BIGINT', [0n, 2n ** 63n - 1n]],
    [
      raw(new arrow.Float16(), { data: [0x3e00, 1, 0x8000, 0xfc00, 0x7e00] }),
      'FLOAT',
      [1.5, 2 ** -24, -0, -Infinity, Number.NaN],
    ],
    [built(new arrow.LargeUtf8(), ['é', null, 'bc']), 'STRING', ['é', null, 'bc']],
    [
      built(new arrow.Utf8View(), ['é', null, LONG_TEXT, 'twelve bytes']),
      'STRING',
      ['é', null, LONG_TEXT, 'twelve bytes'],
    ],
    [built(new arrow.LargeBinary(), [bytes(1), bytes(2, 3)]), 'BINARY', [bytes(1), bytes(2, 3)]],
    [built(new arrow.BinaryView(), [bytes(1), bytes(2, 3)]), 'BINARY', [bytes(1), bytes(2, 3)]],
    [built(new arrow.FixedSizeBinary(2), [bytes(1, 2), bytes(3, 4), null]), 'BINARY', [bytes(1, 2), bytes(3, 4), null]],
    [longs(new arrow.DateMillisecond(), [0n, -86_400_000n]), 'DATE', [0, -1]],
    [longs(new arrow.TimestampSecond('+02:00'), [1n, -2n]), 'TIMESTAMP', [1_000_000n, -2_000_000n]],
    [longs(new arrow.TimestampMillisecond(), [1n, -2n]), 'TIMESTAMP_NTZ', [1000n, -2000n]],
    [longs(new arrow.TimestampNanosecond('UTC'), [1000n, -2000n]), 'TIMESTAMP', [1n, -2n]],
    [decimals(32, 9, [1n, -456n]), 'DECIMAL(9,2)', [1n, -456n]],
    [decimals(64, 18, [10n ** 17n, -456n]), 'DECIMAL(18,2)', [10n ** 17n, -456n]],
    [decimals(256, 76, [10n ** 37n, -456n]), 'DECIMAL(38,2)', [10n ** 37n, -456n]],
    [
      built(new arrow.LargeList(item(new arrow.Int8())), [[1], null, [2, null]]),
      'ARRAY<TINYINT>',
      [[1], null, [2, null]],
    ],
    [
      built(new arrow.FixedSizeList(2, item(new arrow.Int8())), [[1, 2], [3, 4], null]),
      'ARRAY<TINYINT>',
      [[1, 2], [3, 4], null],
    ],
    [
      built(new arrow.Struct([item(new arrow.Utf8())]), [{ item: 'a' }, { item: 'b' }, null]),
      'STRUCT<item: STRING>',
      [['a'], ['b'], null],
    ],
  ];

  it.each(cases.map(([data, ...rest]) => [String(data.type), data, ...rest] as const))(
    'reads %s, whole and sliced',
    (_, data, name, scalars) => {
      const column = columnFromArrow(data);
      expect([t.typeName(column.type), scalarsOf(column)]).toEqual([name, scalars]);
      expect(scalarsOf(columnFromArrow(data.slice(1, data.length - 1)))).toEqual(scalars.slice(1));
    },
  );

  it.each([arrow.Int8, arrow.Uint8, arrow.Int16, arrow.Uint16, arrow.Int32, arrow.Uint32, arrow.Int64, arrow.Uint64])(
    'reads a dictionary in chunks, with a null inside, by indexes of %o',
    (Index) => {
      const type = new arrow.Dictionary(new arrow.Utf8(), new Index() as arrow.Int32);
      const dictionary = new arrow.Vector([built(new arrow.Utf8(), ['a', null]), built(new arrow.Utf8(), ['b'])]);
      const codes = [2, 1, 99, 0].map((code) => (new Index().bitWidth === 64 ? BigInt(code) : code));
      const [{ columns }] = batchesFromArrow(tableOf(raw(type, { data: codes, dictionary }, 0b1011)));
      expect(scalarsOf(columns[0])).toEqual(['b', null, null, 'a']);
      expect(columns[0]).toMatchObject({ layout: 'dictionary', dictionary: { validity: null } });
    },
  );

  it('reads a variant whose parts come in the other order', () => {
    const type = new arrow.Struct(['value', 'metadata'].map((name) => new arrow.Field(name, new arrow.Binary())));
    const data = built(type, [{ value: bytes(12, 42), metadata: bytes(1, 0, 0) }, null]);
    const tag = new Map([['ARROW:extension:name', 'arrow.parquet.variant']]);
    const schema = new arrow.Schema([new arrow.Field('a', type, true, tag)]);
    const batches = batchesFromArrow(new arrow.RecordBatch(schema, tableOf(data).data[0]));
    expect(rowsOf(batches, batches[0].fields)).toEqual([{ a: 42 }, { a: null }]);
  });

  it('reads a table from another copy of the package', () => {
    const other: typeof arrow = createRequire(import.meta.url)('apache-arrow');
    expect(other.Table).not.toBe(arrow.Table);
    const batches = batchesFromArrow(other.tableFromArrays({ n: [1.5], s: ['x'], l: [[true]] }));
    expect(rowsOf(batches, batches[0].fields)).toEqual([{ n: 1.5, s: 'x', l: [true] }]);
  });
});

describe('buffers', () => {
  it('are viewed, from where a slice starts', () => {
    const values = Int32Array.of(1, 2, 3);
    const column = columnFromArrow(raw(new arrow.Int32(), { data: values }).slice(1, 2)) as FixedColumn;
    expect([column.values.buffer === values.buffer, column.values.byteOffset]).toEqual([true, 4]);
  });

  it('are copied where they are not aligned', () => {
    const data = raw(new arrow.Decimal(0, 5), { data: Uint32Array.of(9, 7, 0, 0, 0).subarray(1) });
    expect(scalarsOf(columnFromArrow(data))).toEqual([7n]);
  });

  it('take a label that has the same layout, and no other', () => {
    expect(scalarsOf(columnFromArrow(built(new arrow.Binary(), [bytes(97)]), t.STRING))).toEqual(['a']);
    expect(columnFromArrow(longs(new arrow.TimestampMicrosecond(), [1n]), t.TIMESTAMP).type).toBe(t.TIMESTAMP);
    expectFailure(() => columnFromArrow(built(new arrow.Int32(), [1]), t.LONG), 'SchemaMismatch', 'Int32', 'BIGINT');
  });
});

describe('refusals', () => {
  it.each([
    [built(new arrow.Uint64(), [0n, 2n ** 63n]), '9223372036854775808 is too large'],
    [longs(new arrow.TimestampNanosecond(), [0n, 1001n]), '1001 ns'],
    [longs(new arrow.TimestampSecond(), [0n, 2n ** 60n]), 'beyond the range'],
    [longs(new arrow.DateMillisecond(), [0n, 5n]), 'UTC midnight'],
    [decimals(256, 76, [0n, 2n ** 127n]), '38 digits'],
  ])('name the row, counted across batches, of a value that would change (%#)', (data, problem) => {
    const table = tableOf(data);
    const twoBatches = table.slice(0, 1).concat(table);
    expectFailure(() => batchesFromArrow(twoBatches, 10), 'SchemaMismatch', 'rows[12], column "a"', problem);
  });

  it('name the row that holds a list item or first uses a dictionary entry', () => {
    const child = longs(new arrow.TimestampNanosecond(), [0n, 0n, 1n]);
    const list = raw(new arrow.List(item(child.type)), { valueOffsets: [0, 2, 2, 2, 3], child });
    expectFailure(() => batchesFromArrow(tableOf(list)), 'SchemaMismatch', 'rows[3], column "a.element"');
    const coded = (data: number[]) =>
      raw(new arrow.Dictionary(child.type, new arrow.Int8()), { data, dictionary: new arrow.Vector([child]) });
    expectFailure(() => columnFromArrow(coded([0, 2, 2])), 'SchemaMismatch', 'rows[1]');
    expect(scalarsOf(columnFromArrow(coded([0, 1])))).toEqual([0n, 0n]);
  });

  it('spare what only lies under a null', () => {
    const nanos = new arrow.TimestampNanosecond();
    expect(scalarsOf(columnFromArrow(longs(nanos, [0n, 1n], 0b01)))).toEqual([0n, null]);
    const struct = raw(new arrow.Struct([item(nanos)]), { children: [longs(nanos, [0n, 1n])] }, 0b01);
    expect(scalarsOf(columnFromArrow(struct))).toEqual([[0n], null]);
  });

  it('name a type that tables lack', () => {
    const table = tableOf(longs(new arrow.DurationSecond(), [1n]));
    expectFailure(() => batchesFromArrow(table), 'Unsupported', 'Column "a"', 'Duration');
  });

  it('stop at a type that nests too deep', () => {
    let type: arrow.DataType = new arrow.Int8();
    for (let depth = 0; depth <= t.MAX_NESTING; depth++) type = new arrow.List(item(type));
    expectFailure(() => batchesFromArrow(new arrow.Table(new arrow.Schema([item(type)]))), 'LimitExceeded');
  });

  it.each([
    ['too few values', raw(new arrow.Int32(), { data: new Int32Array(8).subarray(0, 2), length: 3 })],
    ['offsets that go back', raw(new arrow.Utf8(), { data: bytes(97, 98), valueOffsets: [0, 2, 1, 2] })],
    ['offsets past the bytes', raw(new arrow.Utf8(), { data: bytes(97), valueOffsets: [0, 2] })],
    [
      'offsets past the items',
      raw(new arrow.List(item(new arrow.Int8())), { valueOffsets: [0, 2], child: built(new arrow.Int8(), [1]) }),
    ],
    [
      'an index past the dictionary',
      raw(new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8()), {
        data: [1],
        dictionary: arrow.vectorFromArray(['a'], new arrow.Utf8()),
      }),
    ],
  ])('catch %s', (_, data) => {
    expectFailure(() => batchesFromArrow(tableOf(data)), 'InvalidInput', 'Column "a', 'malformed');
  });
});
