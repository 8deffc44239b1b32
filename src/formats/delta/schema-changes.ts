import { LakeError } from '../../model/errors.ts';
import { type DataType, type Field, sameType, storedName, typeName } from '../../model/types.ts';
import { COLUMN_ID, formatType, PHYSICAL_NAME } from './schema.ts';
import { isWidening, TYPE_CHANGES, type TypeChange, typeChangesOf } from './type-widening.ts';

/** Carrying a schema over to its next version, so that the files written for the old one still read. */

export interface Evolution {
  /** With each widening recorded on its field, and `physicalName` set on every field that was there before. */
  readonly fields: readonly Field[];
  /** Whether a field was renamed or dropped, which only column mapping can express. */
  readonly needsMapping: boolean;
  readonly widens: boolean;
}

export function evolve(before: readonly Field[], after: readonly Field[]): Evolution {
  let needsMapping = false;
  let widens = false;

  const evolveFields = (olds: readonly Field[], news: readonly Field[]): Field[] => {
    needsMapping ||= olds.some((old) => !news.some((field) => isSuccessor(old, field)));
    return news.map((field) => {
      const old = olds.find((candidate) => isSuccessor(candidate, field));
      if (old === undefined) return field;
      needsMapping ||= old.name !== field.name;
      const changes: TypeChange[] = [];
      const type = evolveType(field.name, old.type, field.type, [], changes);
      const recorded = changes.length > 0 && { [TYPE_CHANGES]: [...typeChangesOf(old), ...changes] };
      return { ...field, type, physicalName: storedName(old), metadata: { ...field.metadata, ...recorded } };
    });
  };

  const evolveType = (name: string, from: DataType, to: DataType, path: string[], changes: TypeChange[]): DataType => {
    const inner = (step: string, a: DataType, b: DataType) => evolveType(name, a, b, [...path, step], changes);
    if (from.kind === 'struct' && to.kind === 'struct') return { ...to, fields: evolveFields(from.fields, to.fields) };
    if (from.kind === 'array' && to.kind === 'array')
      return { ...to, element: inner('element', from.element, to.element) };
    if (from.kind === 'map' && to.kind === 'map') {
      return { ...to, key: inner('key', from.key, to.key), value: inner('value', from.value, to.value) };
    }
    if (from.kind === 'void' || sameType(from, to)) return to;
    if (!isWidening(from, to)) {
      throw new LakeError(
        'SchemaMismatch',
        `The column "${name}" cannot change from ${typeName(from)} to ${typeName(to)}, as that is no widening. ` +
          'Overwrite the table with `overwriteSchema` to rewrite it.',
      );
    }
    widens = true;
    const [fromType, toType] = [formatType(from), formatType(to)] as string[];
    changes.push({ fromType, toType, ...(path.length > 0 && { fieldPath: path.join('.') }) });
    return to;
  };

  const fields = evolveFields(before, after);
  return { fields, needsMapping, widens };
}

/** Where columns are mapped, a field without a physical name is new, even if it is called what an old one is stored as. */
function isSuccessor(old: Field, field: Field): boolean {
  return field.physicalName === undefined ? old.name === field.name : storedName(old) === field.physicalName;
}

/** Gives a physical name and an id to each field that has none. */
export function mapColumns(fields: readonly Field[], lastId: number): { fields: Field[]; lastId: number } {
  let id = lastId;
  const mapField = (field: Field): Field => {
    const mapping = {
      [COLUMN_ID]: field.metadata?.[COLUMN_ID] ?? ++id,
      [PHYSICAL_NAME]: field.physicalName ?? `col-${crypto.randomUUID()}`,
    };
    return { ...field, type: mapNested(field.type, mapField), metadata: { ...field.metadata, ...mapping } };
  };
  const mapped = fields.map(mapField);
  return { fields: mapped, lastId: id };
}

/** Drops what ties fields to the files of some table, for a definition that starts without files. */
export function detachField({ name, type, nullable, metadata = {} }: Field): Field {
  const kept = Object.entries(metadata).filter(([key]) => ![COLUMN_ID, PHYSICAL_NAME, TYPE_CHANGES].includes(key));
  return { name, type: mapNested(type, detachField), nullable, metadata: Object.fromEntries(kept) };
}

/** Replaces the fields of the structs that a type holds directly or through arrays and maps. */
export function mapNested(type: DataType, replace: (field: Field) => Field): DataType {
  if (type.kind === 'struct') return { ...type, fields: type.fields.map(replace) };
  if (type.kind === 'array') return { ...type, element: mapNested(type.element, replace) };
  if (type.kind === 'map') return { ...type, key: mapNested(type.key, replace), value: mapNested(type.value, replace) };
  return type;
}
