/** The kinds of table that Lakelet writes. Each has the columns `id` and `n`, and some of its own. */

export interface Kind {
  readonly columns: string;
  readonly properties?: Readonly<Record<string, unknown>>;
  /** Further options of `create`. */
  readonly options?: object;
  /** The values of its own columns in the row with an id. */
  readonly row?: (id: number) => object;
  /** Runs once the table has its first rows, 1 to 8. */
  readonly midway?: (table) => Promise<unknown>;
  /** Canonical values of a column in the rows that are left in the end: 1, 2, 5, 6, 7, 9 and 10. */
  readonly expected?: Readonly<Record<string, readonly string[]>>;
  /** What Spark has to put in the columns that it leaves out of a row with the `id` 11 and the `n` 4. */
  readonly filledIn?: object;
  /** The words with which delta-rs declines to read the table, or only its change feed. */
  readonly refusal?: string;
  readonly feedRefusal?: string;
}

export const FEED = { 'delta.enableChangeDataFeed': true };
export const VECTORS = { 'delta.enableDeletionVectors': true };

const text = { columns: 'text STRING', row: (id: number) => ({ text: `row ${id}` }) };

/** Goes round each column's values and a null. */
const cycling = (values: Record<string, unknown[]>) => (id: number) =>
  Object.fromEntries(Object.entries(values).map(([name, list]) => [name, list[id % (list.length + 1)] ?? null]));

const PARTITIONS = {
  flag: ['BOOLEAN', true, false],
  tiny: ['TINYINT', -128, 127],
  small: ['SMALLINT', -32768],
  medium: ['INT', 0, -1],
  big: ['BIGINT', 2n ** 63n - 1n],
  ratio: ['FLOAT', Math.fround(0.1), -Infinity],
  measure: ['DOUBLE', 1e21, Number.NaN, 5e-324],
  price: ['DECIMAL(38,10)', '-0.0000000001', '1234567890123456789012345678.0123456789'],
  blob: ['BINARY', new TextEncoder().encode('é/1')],
  day: ['DATE', '0001-01-01', '9999-12-31'],
  instant: ['TIMESTAMP', '1969-12-31T23:59:59.999999Z', '2027-01-02T03:04:05Z'],
  clock: ['TIMESTAMP_NTZ', '2027-01-02 03:04:05.678901', '1970-01-01 00:00:00'],
};
const partitions = Object.entries(PARTITIONS);

function mapped(mode: string): Kind {
  return {
    columns: 'p INT, gone STRING, s STRUCT<a: INT, gone: INT>, l ARRAY<STRUCT<x: INT>>, m MAP<STRING, STRUCT<y: INT>>',
    properties: { ...FEED, 'delta.columnMapping.mode': mode },
    options: { partitionBy: ['p'] },
    row: (id) => ({
      l: [{ x: id }],
      m: { key: { y: id } },
      ...(id > 8 ? { part: 2, gone: 'new', s: { b: id } } : {}),
    }),
    async midway(table) {
      await table.update({ set: { p: 1, gone: 'old', s: { a: 7, gone: 8 } } });
      await table.alter({
        dropColumns: ['gone', 's.gone'],
        renameColumns: { p: 'part', 's.a': 'b' },
        addColumns: 'gone STRING',
      });
    },
    expected: {
      part: ['1', '1', '1', '1', '1', '2', '2'],
      gone: ['null', 'null', 'null', 'null', 'null', 'new', 'new'],
      s: ['7', '7', '7', '7', '7', '9', '10'],
    },
    feedRefusal: "Column mapping is not supported for read operation 'CHANGE DATA FEED scans'",
  };
}

export const KINDS: Readonly<Record<string, Kind>> = {
  'a plain table': text,
  'a change feed': { ...text, properties: FEED },
  'deletion vectors': { ...text, properties: { ...FEED, ...VECTORS } },
  'partitions of every type': {
    columns: partitions.map(([name, [type]]) => `${name} ${type}`).join(),
    properties: FEED,
    options: { partitionBy: Object.keys(PARTITIONS) },
    row: cycling(Object.fromEntries(partitions.map(([name, [, ...values]]) => [name, values]))),
  },
  'column mapping by name, with renames and drops': mapped('name'),
  'column mapping by id, with renames and drops': mapped('id'),
  'column mapping that a rename turned on': mapped('none'),
  'names with spaces and signs': {
    columns: '`first name` STRING, `a.b` INT, `the (part)` STRING, `s;{}` STRUCT<`x = y`: INT>',
    properties: FEED,
    options: { partitionBy: ['the (part)'] },
    row: (id) => ({ 'first name': `row ${id}`, 'a.b': id, 'the (part)': 'one', 's;{}': { 'x = y': id } }),
  },
  'widened types': {
    columns: 'i INT, f FLOAT, d DECIMAL(5,2), day DATE, j INT, l ARRAY<SMALLINT>, s STRUCT<b: TINYINT>',
    properties: { ...FEED, ...VECTORS },
    row: (id) => ({ i: id > 8 ? 2 ** 40 : id, f: 0.5, d: 1.25, day: '1970-01-02', j: id, l: [id], s: { b: id } }),
    midway: (table) =>
      table.alter({
        widenColumns: {
          i: 'BIGINT',
          f: 'DOUBLE',
          d: 'DECIMAL(22,4)',
          day: 'TIMESTAMP_NTZ',
          j: 'DECIMAL(12,1)',
          l: 'ARRAY<INT>',
          's.b': 'DOUBLE',
        },
      }),
    expected: { i: ['1', '2', '5', '6', '7', '1099511627776', '1099511627776'], d: Array(7).fill('12500') },
    refusal: 'Unsupported table features required: [TypeWidening]',
  },
  'a variant': { columns: 'v VARIANT', properties: FEED, row: (id) => ({ v: { id } }) },
  'row tracking, in-commit timestamps and clustering': {
    ...text,
    properties: { ...FEED, 'delta.enableRowTracking': true, 'delta.enableInCommitTimestamps': true },
    options: { clusterBy: ['text'] },
  },
  'identity, generated and default columns, and a constraint': {
    columns: `key BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 100 INCREMENT BY 10),
      total INT GENERATED ALWAYS AS (id + n), state STRING DEFAULT 'new'`,
    properties: FEED,
    options: { constraints: { counted: 'n >= 0' } },
    expected: {
      key: ['100', '110', '140', '150', '160', '180', '190'],
      total: ['2', '4', '5', '6', '7', '11', '13'],
      state: Array(7).fill('new'),
    },
    filledIn: { key: 200, total: 15, state: 'new' },
  },
};
