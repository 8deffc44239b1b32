// A table of every type, for Node and for the page. Each value is given as it is written and as its canonical form,
// so that what another engine reads is compared with what was meant and not with what Lakelet reads.

interface Column {
  readonly type: string;
  /** The type's name in DataFusion, for a column that filters are tried on. */
  readonly arrow?: string;
  readonly partition?: true;
  readonly values: readonly (readonly [written: unknown, canonical: unknown])[];
}

const integers = (...values: (number | bigint)[]) => values.map((value) => [value, String(value)] as const);
const same = (...values: (string | boolean)[]) => values.map((value) => [value, value] as const);

const COLUMNS: Readonly<Record<string, Column>> = {
  flag: { type: 'BOOLEAN', arrow: 'Boolean', values: same(true, false) },
  tiny: { type: 'TINYINT', arrow: 'Int8', values: integers(-128, 0, 1, 127) },
  small: { type: 'SMALLINT', arrow: 'Int16', values: integers(-32768, 32767) },
  medium: { type: 'INT', arrow: 'Int32', values: integers(-(2 ** 31), -1, 7, 2 ** 31 - 1) },
  big: { type: 'BIGINT', arrow: 'Int64', values: integers(-(2n ** 63n), 0, 5, 2n ** 53n + 1n, 9, 2n ** 63n - 1n) },
  ratio: {
    type: 'FLOAT',
    arrow: 'Float32',
    values: [
      [Math.fround(0.1), '3fb99999a0000000'],
      [-1.5, 'bff8000000000000'],
    ],
  },
  measure: {
    type: 'DOUBLE',
    arrow: 'Float64',
    values: [
      [0.1, '3fb999999999999a'],
      [Number.NaN, 'NaN'],
      [-0, '8000000000000000'],
      [Number.MAX_VALUE, '7fefffffffffffff'],
      [Number.MIN_VALUE, '0000000000000001'],
      [-2, 'c000000000000000'],
      [Number.POSITIVE_INFINITY, '7ff0000000000000'],
      [Number.NEGATIVE_INFINITY, 'fff0000000000000'],
    ],
  },
  price: {
    type: 'DECIMAL(9,2)',
    arrow: 'Decimal128(9, 2)',
    values: [
      [19.99, '1999'],
      ['-9999999.99', '-999999999'],
    ],
  },
  huge: {
    type: 'DECIMAL(38,10)',
    arrow: 'Decimal128(38, 10)',
    values: [
      ['1234567890123456789012345678.0123456789', '12345678901234567890123456780123456789'],
      ['-0.0000000001', '-1'],
    ],
  },
  text: {
    type: 'STRING',
    arrow: 'Utf8',
    values: same('', 'say "hi"\n', '\ue000', '🦆', 'naïve', `${'z'.repeat(99)}a`, '\u{10ffff}'.repeat(40), '__proto__'),
  },
  blob: {
    type: 'BINARY',
    values: [
      [new Uint8Array([0, 255, 16]), '00ff10'],
      [new Uint8Array(), ''],
    ],
  },
  day: {
    type: 'DATE',
    arrow: 'Date32',
    values: [
      ['0001-01-01', '-719162'],
      ['1969-12-31', '-1'],
      ['2027-01-02', '20820'],
      ['9999-12-31', '2932896'],
    ],
  },
  instant: {
    type: 'TIMESTAMP',
    arrow: 'Timestamp(Microsecond, Some("UTC"))',
    values: [
      ['1969-12-31T23:59:59.999999Z', '-1'],
      ['2027-01-02T03:04:05.678901Z', '1798859045678901'],
    ],
  },
  clock: {
    type: 'TIMESTAMP_NTZ',
    arrow: 'Timestamp(Microsecond, None)',
    values: [
      ['1970-01-01 00:00:00.000001', '1'],
      ['2027-01-02 03:04:05.678901', '1798859045678901'],
    ],
  },
  words: {
    type: 'ARRAY<STRING>',
    values: [
      [[], []],
      [
        ['a', null],
        ['a', null],
      ],
    ],
  },
  counts: {
    type: 'MAP<INT, ARRAY<BIGINT>>',
    values: [
      [new Map(), []],
      [
        new Map([
          [2, null],
          [1, [5, null]],
        ]),
        [
          ['1', ['5', null]],
          ['2', null],
        ],
      ],
    ],
  },
  nested: {
    type: 'STRUCT<name: STRING, points: ARRAY<STRUCT<x: INT, since: DATE>>>',
    values: [
      [{ name: null, points: null }, [null, null]],
      [{ name: 'n', points: [{ x: 1, since: '1970-01-03' }, null] }, ['n', [['1', '2'], null]]],
    ],
  },
  part_text: {
    type: 'STRING',
    arrow: 'Utf8',
    partition: true,
    values: same('two words', '100%', '%20', 'a:b?c', 'a/b', '1+1=2', '#湖🦆', '..', "it's"),
  },
  part_number: { type: 'BIGINT', arrow: 'Int64', partition: true, values: integers(-1, 2n ** 53n + 1n) },
  part_day: { type: 'DATE', arrow: 'Date32', partition: true, values: [['2027-01-02', '20820']] },
  part_instant: {
    type: 'TIMESTAMP',
    arrow: 'Timestamp(Microsecond, Some("UTC"))',
    partition: true,
    values: [
      ['2027-01-02T03:04:05.678901Z', '1798859045678901'],
      ['1970-01-01T00:00:00Z', '0'],
    ],
  },
};

const columns = Object.entries(COLUMNS);
const ROWS_IN_FILE = 3;
const ROWS_IN_COMMIT = 4 * ROWS_IN_FILE;

export const definition = {
  schema: ['id INT NOT NULL', ...columns.map(([name, { type }]) => `${name} ${type}`)].join(', '),
  partitionBy: columns.filter(([, { partition }]) => partition).map(([name]) => name),
};

/** Each column goes round its values and a null. */
function cell({ values, partition }: Column, id: number) {
  const step = partition ? Math.floor(id / ROWS_IN_FILE) : id + Math.floor(id / ROWS_IN_COMMIT);
  const [written, canonical] = values[step % (values.length + 1)] ?? [null, null];
  return { written, canonical };
}

const idsUpTo = (version: number) => Array.from({ length: version * ROWS_IN_COMMIT }, (_, id) => id);

/** The rows that `version` appends. */
export function rowsOf(version: number) {
  return idsUpTo(version)
    .slice(-ROWS_IN_COMMIT)
    .map((id) => ({ id, ...Object.fromEntries(columns.map(([name, column]) => [name, cell(column, id).written])) }));
}

export const columnNames = ['id', ...Object.keys(COLUMNS)];

/** The canonical rows of the table at `version`. */
export function expectedRows(version: number, keeps = (_id: number) => true): string[] {
  return idsUpTo(version)
    .filter(keeps)
    .map((id) => JSON.stringify([String(id), ...columns.map(([, column]) => cell(column, id).canonical)]))
    .sort();
}

/** A search for each value, which misses its rows if either bound of a file or row group is wrong. */
export const filters = columns.flatMap(([name, column]) => {
  if (!column.arrow) return [];
  const holding = (value: unknown) => (id: number) => cell(column, id).written === value;
  const literal = (value: unknown) => `arrow_cast('${String(value).replaceAll("'", "''")}', '${column.arrow}')`;
  // Engines disagree on what NaN and negative zero are equal to.
  const comparable = column.values.filter(([value]) => !Number.isNaN(value) && !Object.is(value, -0));
  return [
    { where: `${name} IS NULL`, keeps: holding(null) },
    ...comparable.map(([value]) => ({ where: `${name} = ${literal(value)}`, keeps: holding(value) })),
  ];
});
