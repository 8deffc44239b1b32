import { bitAt } from '../columns/bitmap.ts';
import type { Column, DictionaryColumn } from '../columns/column.ts';
import { concat } from '../columns/concat.ts';
import { usedEntries, withEntries } from '../columns/dictionary.ts';
import { nullColumn } from '../columns/scalars.ts';
import { flatten } from '../columns/take.ts';
import { LakeError } from '../model/errors.ts';
import { type Frame, liveRows } from './frame.ts';
import { booleanColumn, maskOf } from './kernels/operands.ts';

/** Computes something that depends on one column alone, once for each distinct value where the column tells them. */
export function perEntry(column: Column, frame: Frame, compute: (frame: Frame) => Column): Column {
  if (column.length !== frame.length) return compute({ length: 1, live: () => liveRows(frame, 1), read: () => column });
  if (column.layout !== 'dictionary' || column.dictionary.length > column.length) {
    const flat = flatten(column);
    return compute({ ...frame, read: () => flat });
  }
  const coded = withNullEntry(column);
  const entries: Frame = { length: coded.dictionary.length, live: () => null, read: () => coded.dictionary };
  let results: Column;
  try {
    results = compute(entries);
  } catch (error) {
    if (!(error instanceof LakeError)) throw error;
    // Finding the entries in use takes a pass over the rows, so it waits until an entry fails.
    const { validity } = usedEntries({ ...coded, validity: frame.live() });
    results = compute({ ...entries, live: () => validity });
  }
  if (results.length === 1) return results;
  const mapped = withEntries(coded, results);
  return results.type.kind === 'boolean'
    ? booleanColumn(lookUp(maskOf(results), coded.codes), mapped.validity)
    : mapped;
}

/** Gives null an entry of its own, because `coalesce` and the like make something of it. */
function withNullEntry(column: DictionaryColumn): DictionaryColumn {
  const { type, validity, dictionary } = column;
  if (validity === null) return column;
  const codes = column.codes.slice(0, column.length);
  for (let row = 0; row < codes.length; row++) if (!bitAt(validity, row)) codes[row] = dictionary.length;
  return { ...column, codes, validity: null, dictionary: flatten(concat(type, [dictionary, nullColumn(type, 1)])) };
}

function lookUp(results: Uint8Array, codes: Int32Array): Uint8Array {
  const mask = new Uint8Array(codes.length);
  for (let row = 0; row < codes.length; row++) mask[row] = results[codes[row]];
  return mask;
}
