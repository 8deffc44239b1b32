import { comparatorFor } from '../../columns/compare.ts';
import { showScalar } from '../../columns/text.ts';
import { fieldNamed } from '../../model/names.ts';
import {
  arrayOf,
  BOOLEAN,
  field,
  INTEGER,
  isInteger,
  type MapType,
  mapOf,
  type Scalar,
  STRING,
  structOf,
} from '../../model/types.ts';
import { commonType, widerType } from '../coercion.ts';
import type { Expr } from '../expr.ts';
import { type Definition, type Definitions, either, refuse } from './signature.ts';

type Entries = readonly (readonly [Scalar, Scalar])[];

const textOf = (arg: Expr | undefined): string | undefined =>
  arg?.kind === 'literal' && typeof arg.value === 'string' ? arg.value : undefined;

/** An item by its position, where the first is `first`. Counting from 1 also allows counting back from -1. */
function itemOfArray(first: 0 | 1, beyond: 'refuse' | 'null'): Definition {
  return ([array, position, ...rest]) => {
    if (array?.type.kind !== 'array' || !position || rest.length > 0) return undefined;
    if (!isInteger(position.type) && position.type.kind !== 'void') return undefined;
    const run = (items: Scalar[], at: number) => {
      if (first === 1 && at === 0) refuse('element_at counts from 1, or back from -1.');
      const item = items[first === 1 && at < 0 ? items.length + at : at - first];
      if (item !== undefined || beyond === 'null') return item ?? null;
      return refuse(`An array of ${items.length} has no item ${at}. get and try_element_at give NULL instead.`);
    };
    return { params: [array.type, INTEGER], type: array.type.element, run };
  };
}

const valueOfMap: Definition = ([map, key, ...rest]) => {
  if (map?.type.kind !== 'map' || !key || rest.length > 0) return undefined;
  const keyType = widerType(map.type.key, key.type);
  if (keyType === undefined) return undefined;
  const compare = comparatorFor(keyType);
  const run = (entries: Entries, sought: Scalar) => entries.find(([each]) => compare(each, sought) === 0)?.[1] ?? null;
  return { params: [mapOf(keyType, map.type.value), keyType], type: map.type.value, run };
};

const fieldOfStruct: Definition = ([struct, nameArg]) => {
  const name = textOf(nameArg);
  if (struct.type.kind !== 'struct' || name === undefined) return undefined;
  const found = fieldNamed(struct.type.fields, name);
  const index = struct.type.fields.indexOf(found);
  return { params: [struct.type, STRING], type: found.type, run: (values: Scalar[]) => values[index] };
};

const arrayContains: Definition = ([array, item, ...rest]) => {
  const type =
    array?.type.kind === 'array' && item && rest.length === 0 ? widerType(array.type.element, item.type) : undefined;
  if (type === undefined) return undefined;
  const compare = comparatorFor(type);
  const run = (items: Scalar[], sought: Scalar) =>
    items.some((each) => each !== null && compare(each, sought) === 0) || (items.includes(null) ? null : false);
  return { params: [arrayOf(type), type], type: BOOLEAN, run };
};

const mapSide =
  (side: 0 | 1): Definition =>
  ([map, ...rest]) => {
    if (map?.type.kind !== 'map' || rest.length > 0) return undefined;
    const type = arrayOf(side === 0 ? map.type.key : map.type.value);
    return { params: [map.type], type, run: (entries: Entries) => entries.map((entry) => entry[side]) };
  };

/** Every other item, from the first or the second. */
const alternate = <T>(items: readonly T[], start: 0 | 1): T[] => items.filter((_, i) => i % 2 === start);

function entriesOf({ key: type }: MapType, scalars: readonly Scalar[]): Entries {
  const keys = alternate(scalars, 0);
  if (keys.includes(null)) refuse('A map cannot have NULL as a key.');
  const compare = comparatorFor(type);
  const repeated = keys.toSorted(compare).find((key, i, sorted) => i > 0 && compare(sorted[i - 1], key) === 0);
  if (repeated !== undefined) refuse(`A map cannot have the key ${showScalar(type, repeated)} twice.`);
  return keys.map((key, i) => [key, scalars[2 * i + 1]]);
}

export const COLLECTIONS: Definitions = {
  '[]': either(itemOfArray(0, 'refuse'), valueOfMap, fieldOfStruct),
  get: itemOfArray(0, 'null'),
  element_at: either(itemOfArray(1, 'refuse'), valueOfMap),
  try_element_at: either(itemOfArray(1, 'null'), valueOfMap),
  'size cardinality': ([list, ...rest]) =>
    list && /^(?:array|map|void)$/.test(list.type.kind) && rest.length === 0
      ? { params: [list.type], type: INTEGER, run: (items: Scalar[]) => items.length }
      : undefined,
  array_contains: arrayContains,
  map_keys: mapSide(0),
  map_values: mapSide(1),
  array: (args) => {
    const element = commonType(args);
    const run = (...items: Scalar[]) => items;
    return element && { params: args.map(() => element), type: arrayOf(element), run, takesNulls: true };
  },
  map: (args) => {
    const [key, value] = [commonType(alternate(args, 0)), commonType(alternate(args, 1))];
    if (!key || !value || args.length % 2 === 1) return undefined;
    const type = mapOf(key, value);
    const params = args.map((_, i) => (i % 2 === 0 ? key : value));
    return { params, type, run: (...scalars: Scalar[]) => entriesOf(type, scalars), takesNulls: true };
  },
  named_struct: (args) => {
    const names = alternate(args, 0).map(textOf);
    if (args.length % 2 === 1 || !names.every((name) => name !== undefined)) return undefined;
    const type = structOf(names.map((name, i) => field(name, args[2 * i + 1].type)));
    const run = (...scalars: Scalar[]) => alternate(scalars, 1);
    return { params: args.map((arg) => arg.type), type, run, takesNulls: true };
  },
};
