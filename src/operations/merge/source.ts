import { type Batch, byteLengthOf, type Rows } from '../../columns/column.ts';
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
/** A `Map`, which numbers the keys, holds only a few more. */
const MAX_SOURCE_ROWS = 16_000_000;

export async function readBatches(source: RowSource, typed: readonly Field[]): Promise<InputBatch[]> {
  const request = { fields: typed, extend: true, computed: typed.map(({ name }) => name) };
  const batches: InputBatch[] = [];
  let bytes = 0;
  for (let batch = await source(request); batch !== undefined; batch = await source(request)) {
    batches.push(batch);
    bytes += byteLengthOf(batch);
    if (bytes > MAX_SOURCE_BYTES || batch.firstRow + batch.length > MAX_SOURCE_ROWS) {
      throw new LakeError(
        'LimitExceeded',
        'The source of a merge is held in memory, and is over 512 MiB or 16 million rows. Merge it in parts.',
      );
    }
  }
  return batches;
}

/** One batch, in which a column that is among `typed` has that type, and any other has its own. */
export function joinBatches(batches: readonly InputBatch[], typed: readonly Field[]): MergeSource {
  const lower = ({ name }: Field) => name.toLowerCase();
  const known = new Set(typed.map(lower));
  const given = new Map(batches.flatMap(({ fields }) => fields.map((field) => [lower(field), field])));
  const others = batches.reduce<readonly Field[]>((merged, { fields }) => {
    const untyped = fields.filter((field) => !known.has(lower(field)) && field.type.kind !== 'void');
    return mergeFields(merged, untyped, true);
  }, []);
  for (const field of others) known.add(lower(field));
  const nulls = [...given.values()].filter((field) => !known.has(lower(field)));
  const isGiven = (field: Field) => given.has(lower(field));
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
  const omitted = [...(source.omitted ?? [])].map(([name, mask]) => [name, pickBytes(mask, rows)] as const);
  return {
    ...takeBatch(source, rows),
    firstRow: 0,
    omitted: new Map(omitted),
    rowOf: (row) => source.rowOf(rows[row]),
  };
}

function pickBytes(mask: Uint8Array, rows: Rows): Uint8Array {
  const picked = new Uint8Array(rows.length);
  for (let i = 0; i < rows.length; i++) picked[i] = mask[rows[i]];
  return picked;
}

export function onlyColumns<T extends Batch>(batch: T, keep: (field: Field) => boolean): T {
  const kept = batch.fields.map(keep);
  return {
    ...batch,
    fields: batch.fields.filter((_, i) => kept[i]),
    columns: batch.columns.filter((_, i) => kept[i]),
  };
}
