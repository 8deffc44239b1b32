import { LakeError } from '../model/errors.ts';
import { fieldNamed } from '../model/names.ts';
import { type DataType, type Field, typeName } from '../model/types.ts';

type Edit = (siblings: readonly Field[], parents: readonly string[]) => readonly Field[];

/**
 * Edits the fields of the struct that `parents` lead to, or with no parents the columns. As in Spark, `element`,
 * `key` and `value` lead into an array or a map. The edit is told the parents as the schema spells them.
 */
export function editFields(
  fields: readonly Field[],
  parents: readonly string[],
  edit: Edit,
  walked: string[] = [],
): readonly Field[] {
  if (parents.length === 0) return edit(fields, walked);
  const parent = fieldNamed(fields, parents[0]);
  const type = editWithin(parent.type, parents.slice(1), edit, [...walked, parent.name]);
  return fields.map((field) => (field === parent ? { ...field, type } : field));
}

function editWithin(type: DataType, parents: readonly string[], edit: Edit, walked: string[]): DataType {
  const step = parents.at(0)?.toLowerCase() ?? '';
  const within = (inner: DataType) => editWithin(inner, parents.slice(1), edit, [...walked, step]);
  if (type.kind === 'struct') return { ...type, fields: editFields(type.fields, parents, edit, walked) };
  if (type.kind === 'array' && step === 'element') return { ...type, element: within(type.element) };
  if (type.kind === 'map' && (step === 'key' || step === 'value')) return { ...type, [step]: within(type[step]) };
  const advice =
    { array: ' Go on with `.element`.', map: ' Go on with `.key` or `.value`.' }[type.kind as string] ?? '';
  throw new LakeError('InvalidInput', `"${walked.join('.')}" is ${typeName(type)}, which has no fields.${advice}`);
}

/** `old` with the primitive types that `wanted` has in their places. What `old` says of nulls and of its fields stays. */
export function withTypeOf(old: DataType, wanted: DataType): DataType {
  if (old.kind === 'array' && wanted.kind === 'array')
    return { ...old, element: withTypeOf(old.element, wanted.element) };
  if (old.kind === 'map' && wanted.kind === 'map') {
    return { ...old, key: withTypeOf(old.key, wanted.key), value: withTypeOf(old.value, wanted.value) };
  }
  if (old.kind !== 'struct' || wanted.kind !== 'struct') return wanted;
  const types = new Map(wanted.fields.map(({ name, type }) => [fieldNamed(old.fields, name), type]));
  return {
    ...old,
    fields: old.fields.map((field) => ({ ...field, type: withTypeOf(field.type, types.get(field) ?? field.type) })),
  };
}
