import type { Column } from './column.ts';

/**
 * What is known of one column in each of a number of containers, such as files or row groups. Every member has one
 * row per container.
 */
export type ColumnStatistics =
  /** Each container holds one value throughout, as with a partition column. */
  | { readonly exact: Column }
  | {
      /** No value is less, NaN aside. Null where that is unknown. It need not occur in the container. */
      readonly min: Column;
      /** No value is greater, NaN aside. Null where that is unknown. It need not occur in the container. */
      readonly max: Column;
      /** 0 only where the container certainly holds no null. */
      readonly mayHaveNull: Uint8Array;
      /** 0 only where the container certainly holds nothing but nulls. */
      readonly mayHaveValue: Uint8Array;
      /** 0 only where the container certainly holds no NaN. It matters for floats and doubles alone. */
      readonly mayHaveNaN: Uint8Array;
    };

/** The statistics of a number of containers. */
export interface Statistics {
  readonly length: number;
  /** For a column or a field of a struct, by the names that the schema has; `undefined` when nothing is known. */
  of(path: readonly string[]): ColumnStatistics | undefined;
}
