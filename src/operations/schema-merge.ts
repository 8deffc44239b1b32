import { indexOfName } from '../model/names.ts';
import { type DataType, type Field, isInteger, STRING } from '../model/types.ts';

/**
 * A table's fields, with those that only `incoming` has added at the end of their struct. New fields are nullable, as
 * old rows lack them. With `widen`, a type grows to an incoming one of its own family. It is `current` itself where
 * nothing changes. Types that do not fit stay, and their values are refused later, by row.
 */
export function mergeFields(current: readonly Field[], incoming: readonly Field[], widen: boolean): readonly Field[] {
  const merged = current.map((field) => {
    const other = incoming[indexOfName(incoming, field.name)];
    const type = other ? mergeType(field.type, other.type, widen) : field.type;
    return type === field.type ? field : { ...field, type };
  });
  const added = incoming.filter(({ name }) => indexOfName(current, name) < 0).map(newField);
  return added.length === 0 && merged.every((field, i) => field === current[i]) ? current : [...merged, ...added];
}

function mergeType(current: DataType, incoming: DataType, widen: boolean): DataType {
  if (incoming.kind === 'void') return current;
  if (current.kind === 'void') return newType(incoming);
  if (current.kind === 'struct' && incoming.kind === 'struct') {
    const fields = mergeFields(current.fields, incoming.fields, widen);
    return fields === current.fields ? current : { ...current, fields };
  }
  if (current.kind === 'array' && incoming.kind === 'array') {
    const element = mergeType(current.element, incoming.element, widen);
    return element === current.element ? current : { ...current, element };
  }
  if (current.kind === 'map' && incoming.kind === 'map') {
    const value = mergeType(current.value, incoming.value, widen);
    return value === current.value ? current : { ...current, value };
  }
  return widen && isWiderOfFamily(current, incoming) ? incoming : current;
}

const INTEGERS: readonly string[] = ['byte', 'short', 'integer', 'long'];

function isWiderOfFamily(from: DataType, to: DataType): boolean {
  if (from.kind === 'decimal' && to.kind === 'decimal') {
    return (
      to.precision > from.precision && to.scale >= from.scale && to.precision - to.scale >= from.precision - from.scale
    );
  }
  if (from.kind === 'float') return to.kind === 'double';
  return isInteger(from) && INTEGERS.indexOf(to.kind) > INTEGERS.indexOf(from.kind);
}

const newField = ({ name, type }: Field): Field => ({ name, type: newType(type), nullable: true });

/** Where the data has shown nothing but nulls, the type is STRING, because few engines read VOID. */
function newType(type: DataType): DataType {
  switch (type.kind) {
    case 'void':
      return STRING;
    case 'struct':
      return { ...type, fields: type.fields.map(newField) };
    case 'array':
      return { ...type, element: newType(type.element), containsNull: true };
    case 'map':
      return { ...type, key: newType(type.key), value: newType(type.value), valueContainsNull: true };
    default:
      return type;
  }
}
