import { byteLengthOf, type Rows } from '../../columns/column.ts';
import { concatBatches } from '../../columns/concat.ts';
import { conform } from '../../columns/conform.ts';
import type { InputBatch, RowSource } from '../../columns/row-source.ts';
import { takeBatch } from '../../columns/take.ts';
import { LakeError } from '../../model/errors.ts';
import { indexOfName } from '../../model/names.ts';
import type { Field } from '../../model/types.ts';
import { mergeFields } from '../schema-merge.ts';

/** The rows that are merged in, all in memory. */
export interface MergeSource extends InputBatch {
  /** Which of the caller's rows each one is. */
  rowOf(row: number): number;
}

const MAX_SOURCE_BYTES = 512 * 1024 * 1024;

export async function readBatches(source: RowSource, typed: readonly Field[]): Promise<InputBatch[]> {
  const request = { fields: typed, extend: true, computed: typed.map(({ name }) => name) };
  const batches: InputBatch[] = [];
  let bytes = 0;
  for (let batch = await source(request); batch !== undefined; batch = await source(request)) {
    batches.push(batch);
    bytes += byteLengthOf(batch);
    if (bytes > MAX_SOURCE_BYTES) {
      throw new LakeError(
        'LimitExceeded',
        'The source of a merge is held in memory, and is over 512 MiB. Merge it in parts.',
      );
    }
  }
  return batches;
}

/** One batch, in which a column that is among `typed` has that type, and any other has its own. */
export function joinBatches(batches: readonly InputBatch[], typed: readonly Field[]): MergeSource {
  const isGiven = ({ name }: Field) =>
    batches.length === 0 || batches.some(({ fields }) => indexOfName(fields, name) >= 0);
  const others = batches.reduce<readonly Field[]>((merged, { fields }) => {
    const untyped = fields.filter(({ name, type }) => indexOfName(typed, name) < 0 && type.kind !== 'void');
    return mergeFields(merged, untyped, true);
  }, []);
  const onlyNull = batches.flatMap(({ fields }) =>
    fields.filter(({ name }) => indexOfName([...typed, ...others], name) < 0),
  );
  const nulls = onlyNull.filter(({ name }, i) => indexOfName(onlyNull, name) === i);
  // Whether a null is allowed shows only once it is known which rows are written.
  const fields = [...typed.filter(isGiven).map((field) => ({ ...field, nullable: true })), ...others, ...nulls];
  const joined = concatBatches(
    fields,
    batches.map((batch) => conform(batch, fields, batch.firstRow)),
  );

  const omitted = new Map<string, Uint8Array>();
  for (const { name } of fields) {
    const mask = new Uint8Array(joined.length);
    for (const batch of batches) {
      if (indexOfName(batch.fields, name) < 0) mask.fill(1, batch.firstRow, batch.firstRow + batch.length);
      else mask.set(batch.omitted?.get(name) ?? [], batch.firstRow);
    }
    if (mask.includes(1)) omitted.set(name, mask);
  }
  return { ...joined, firstRow: 0, omitted, rowOf: (row) => row };
}

export function takeSource(source: MergeSource, rows: Rows): MergeSource {
  const omitted = [...(source.omitted ?? [])].map(
    ([name, mask]) => [name, Uint8Array.from(rows, (row) => mask[row])] as const,
  );
  return {
    ...takeBatch(source, rows),
    firstRow: 0,
    omitted: new Map(omitted),
    rowOf: (row) => source.rowOf(rows[row]),
  };
}
