import type { Scalar } from '../model/types.ts';
import type { ListColumn } from './column.ts';
import { fieldPlace, itemPlace, Misfit, type Place } from './place.ts';
import { scalarReader } from './scalars.ts';
import { childOf } from './take.ts';
import { showScalar } from './text.ts';

/** Refuses a map with a null key, or with one key twice. */
export function checkMapKeys({ offsets, items, length }: ListColumn, place: Place): void {
  const keys = childOf(items, 0);
  const keyAt = scalarReader(keys);
  const keyPlace = fieldPlace(itemPlace(place, 'map', offsets), 'key');
  const seen = new Set<Scalar>();
  for (let row = 0; row < length; row++) {
    if (seen.size > 0) seen.clear();
    for (let item = offsets[row]; item < offsets[row + 1]; item++) {
      const key = keyAt(item);
      if (key === null) throw new Misfit(keyPlace, item, 'A map cannot have a null key. Remove that entry.');
      const identity = typeof key === 'object' ? identityOf(key) : key;
      if (seen.has(identity)) {
        throw new Misfit(keyPlace, item, `The map has the key ${showScalar(keys.type, key)} twice. Remove one entry.`);
      }
      seen.add(identity);
    }
  }
}

/** Text that two scalars of one type share only if they are equal. */
function identityOf(scalar: Scalar): string {
  if (typeof scalar === 'string') return JSON.stringify(scalar);
  return typeof scalar === 'object' && scalar !== null
    ? `[${Array.from<Scalar>(scalar).map(identityOf)}]`
    : String(scalar);
}
