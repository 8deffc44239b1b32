import { bitAt, isValid, noBits, setBit } from './bitmap.ts';
import type { Column, DictionaryColumn, FlatColumn } from './column.ts';
import { flatten } from './take.ts';

/** The dictionary with a null in place of each entry that no row uses. */
export function usedEntries({ codes, dictionary, validity, length }: DictionaryColumn): FlatColumn {
  const used = noBits(dictionary.length);
  for (let row = 0; row < length; row++) if (isValid(validity, row)) setBit(used, codes[row]);
  return { ...dictionary, validity: used };
}

/** The same codes over other entries, one for each of the dictionary's. A row whose entry is null becomes null. */
export function withEntries(column: DictionaryColumn, entries: Column): DictionaryColumn {
  const flat = flatten(entries);
  const replaced = { ...column, type: flat.type, dictionary: { ...flat, validity: null } };
  if (flat.validity === null) return replaced;
  const validity = noBits(column.length);
  for (let row = 0; row < column.length; row++) {
    if (isValid(column.validity, row) && bitAt(flat.validity, column.codes[row])) setBit(validity, row);
  }
  return { ...replaced, validity };
}
