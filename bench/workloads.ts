/** A table that bench/taxi.py writes. */
export interface TableSpec {
  readonly rows: number;
  readonly files: number;
  readonly codec: 'snappy' | 'zstd';
}

export interface Condition {
  readonly column: string;
  readonly operator: '=' | '>' | '<';
  readonly value: number | string;
}

/** A question as data, so that each contender can put it in its own terms. */
export interface Query {
  /** All of them when left out. */
  readonly columns?: string[];
  /** Rows must meet every one. */
  readonly where?: readonly Condition[];
  /** For each value of `by`, its number of rows `n` and a sum, rounded to cents so that the order of adding is moot. */
  readonly group?: { readonly by: string; readonly sum: string };
  /** The rows with the greatest values of `by`; among equals, those with the least of `ties`. */
  readonly top?: { readonly by: string; readonly ties: string; readonly count: number };
}

export interface Workload {
  readonly name: string;
  readonly table: TableSpec;
  readonly query: Query;
}

const TAXI: TableSpec = { rows: 2_000_000, files: 4, codec: 'snappy' };

export const WORKLOADS: readonly Workload[] = [
  { name: 'Full read', table: TAXI, query: {} },
  { name: 'Three columns', table: TAXI, query: { columns: ['pickup_zone', 'distance', 'fare'] } },
  {
    // Matches are spread over every row group, so statistics skip nothing.
    name: 'Selective filter',
    table: TAXI,
    query: {
      columns: ['trip_id', 'pickup_zone', 'fare'],
      where: [
        { column: 'fare', operator: '>', value: 110 },
        { column: 'payment', operator: '=', value: 'card' },
      ],
    },
  },
  {
    name: 'Group by',
    table: TAXI,
    query: { columns: ['pickup_zone', 'fare'], group: { by: 'pickup_zone', sum: 'fare' } },
  },
  {
    name: 'Top 100',
    table: TAXI,
    query: { columns: ['trip_id', 'pickup_zone', 'total'], top: { by: 'total', ties: 'trip_id', count: 100 } },
  },
];
