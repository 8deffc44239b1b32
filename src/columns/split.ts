/** Takes a user's nested values apart, one level at a time, into the values of each child column. */
import { describe, isRecord } from './inspect.ts';
import { fieldPlace, Misfit, type Place } from './place.ts';

/**
 * The values under each key of some records, by the position that `positionOf` gives the key when it is first met.
 * A position that no key has is left empty. Nulls are skipped.
 */
export function splitRecords(
  records: readonly unknown[],
  place: Place,
  positionOf: (key: string, index: number) => number,
): (unknown[] | undefined)[] {
  interface Slot {
    readonly key: string;
    readonly column: { readonly values: unknown[]; last: number };
  }
  const columns: Slot['column'][] = [];
  const slots = new Map<string, Slot>();
  const slotFor = (key: string, index: number): Slot => {
    const known = slots.get(key);
    if (known) return known;
    const position = positionOf(key, index);
    columns[position] ??= { values: new Array(records.length).fill(null), last: -1 };
    const slot = { key, column: columns[position] };
    slots.set(key, slot);
    return slot;
  };
  // Records mostly list their keys as the one before did, which spares a look-up per value.
  const expected: Slot[] = [];
  for (let index = 0; index < records.length; index++) {
    const record = records[index] as Record<string, unknown> | null | undefined;
    let nth = 0;
    for (const key in record) {
      if (!Object.hasOwn(record, key)) continue;
      if (expected[nth]?.key !== key) expected[nth] = slotFor(key, index);
      const { column } = expected[nth++];
      if (column.last === index) {
        throw new Misfit(fieldPlace(place, key), index, 'Two keys differ only in letter case. Remove one of them.');
      }
      column.last = index;
      column.values[index] = record[key] ?? null;
    }
  }
  return Array.from(columns, (column) => column?.values);
}

/** The items of some lists, end to end. */
export function splitLists(lists: readonly (ArrayLike<unknown> | null)[]): { offsets: Int32Array; items: unknown[] } {
  const offsets = new Int32Array(lists.length + 1);
  const items: unknown[] = [];
  for (let index = 0; index < lists.length; index++) {
    const list = lists[index];
    if (list !== null) for (let i = 0; i < list.length; i++) items.push(list[i] ?? null);
    offsets[index + 1] = items.length;
  }
  return { offsets, items };
}

type Entries = readonly (readonly [unknown, unknown])[];

/** The entries of a Map, of a record, or of an array of pairs. */
export function entriesOf(value: unknown): Entries | undefined {
  if (value instanceof Map) return [...value];
  if (isRecord(value)) return Object.entries(value);
  const isPair = (entry: unknown) => Array.isArray(entry) && entry.length === 2;
  return Array.isArray(value) && Array.from(value).every(isPair) ? value : undefined;
}

export function splitMaps(maps: readonly (Entries | null)[]): {
  offsets: Int32Array;
  keys: unknown[];
  values: unknown[];
} {
  const { offsets, items } = splitLists(maps);
  const entries = items as unknown as Entries;
  return { offsets, keys: entries.map(([key]) => key ?? null), values: entries.map(([, value]) => value ?? null) };
}

export function checkRows(rows: readonly unknown[], place: Place): void {
  const index = rows.findIndex((row) => !isRecord(row));
  if (index < 0) return;
  throw new Misfit(place, index, `A row must be a plain object, not ${describe(rows[index])}.`, 'InvalidInput');
}
