import { bitAt, intersectValidity } from './bitmap.ts';
import type { Column, FlatColumn, ListColumn, Validity } from './column.ts';
import { flatten, take } from './take.ts';

/**
 * The column with no dictionary at any depth and nothing hidden under a null: the fields of a null struct are null,
 * and a null list is empty. Each level can then be checked, cast or written without a look at those above it.
 */
export function normalize(column: Column, present: Validity = null): FlatColumn {
  const own = flatten(column);
  const flat = present === null ? own : { ...own, validity: intersectValidity(present, own.validity) };
  if (flat.layout === 'struct') {
    return { ...flat, children: flat.children.map((child) => normalize(child, flat.validity)) };
  }
  if (flat.layout !== 'list') return flat;
  const list = withoutHiddenItems(flat);
  return { ...list, items: normalize(list.items) };
}

function withoutHiddenItems(list: ListColumn): ListColumn {
  const { validity, length, offsets, items } = list;
  if (validity === null) return list;
  let hidden = 0;
  for (let row = 0; row < length; row++) if (!bitAt(validity, row)) hidden += offsets[row + 1] - offsets[row];
  if (hidden === 0) return list;
  const kept = new Uint32Array(items.length - hidden);
  const keptOffsets = new Int32Array(length + 1);
  for (let row = 0, at = 0; row < length; row++) {
    if (bitAt(validity, row)) for (let item = offsets[row]; item < offsets[row + 1]; item++) kept[at++] = item;
    keptOffsets[row + 1] = at;
  }
  return { ...list, offsets: keptOffsets, items: take(items, kept) };
}
