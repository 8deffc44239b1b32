import { indexOfName } from '../../model/names.ts';
import type { Field } from '../../model/types.ts';

const keyOf = (name: string) =>
  name
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]+/g, '');

/** The field that a file means by a name, whatever its letter case and spacing, unless several are that alike. */
export function fieldFor(fields: readonly Field[], name: string): Field | undefined {
  const same = indexOfName(fields, name);
  if (same >= 0) return fields[same];
  const key = keyOf(name);
  const alike = fields.filter((field) => keyOf(field.name) === key);
  return alike.length === 1 ? alike[0] : undefined;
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
