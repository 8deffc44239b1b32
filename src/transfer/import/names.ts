import type { Field } from '../../model/types.ts';

const keyOf = (name: string) =>
  name
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]+/g, '');

/** Tables can be wide, and every cell of a file's first rows may be looked up. */
const indexes = new WeakMap<readonly Field[], Map<string, Field[]>>();

function indexOf(fields: readonly Field[]): Map<string, Field[]> {
  const index = new Map<string, Field[]>();
  for (const field of fields) index.set(keyOf(field.name), [...(index.get(keyOf(field.name)) ?? []), field]);
  indexes.set(fields, index);
  return index;
}

/** The field that a file means by a name, whatever its letter case and spacing, unless several are that alike. */
export function fieldFor(fields: readonly Field[], name: string): Field | undefined {
  const alike = (indexes.get(fields) ?? indexOf(fields)).get(keyOf(name)) ?? [];
  return alike.length === 1 ? alike[0] : alike.find((field) => field.name.toLowerCase() === name.toLowerCase());
}

/** Numbers the repeats of a name, as in `note`, `note_2`. Empty names stay. */
export function distinctNames(names: readonly string[]): string[] {
  const taken = new Set(names.map((name) => name.toLowerCase()));
  const counts = new Map<string, number>();
  return names.map((name) => {
    const lower = name.toLowerCase();
    let count = (counts.get(lower) ?? 0) + 1;
    while (count > 1 && taken.has(`${lower}_${count}`)) count++;
    counts.set(lower, count);
    return count === 1 || name === '' ? name : `${name}_${count}`;
  });
}
