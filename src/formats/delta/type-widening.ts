import { LakeError } from '../../model/errors.ts';
import { allFields, type DataType, type Field, isInteger, typeName } from '../../model/types.ts';
import { parsePrimitive } from './schema.ts';

export const TYPE_CHANGES = 'delta.typeChanges';

export interface TypeChange {
  readonly fromType: string;
  readonly toType: string;
  /** Leads to the changed type through arrays and maps, as in `element.value`. */
  readonly fieldPath?: string;
}

export function typeChangesOf({ metadata }: Field): readonly TypeChange[] {
  const changes = metadata?.[TYPE_CHANGES];
  return Array.isArray(changes) ? changes : [];
}

const INTEGERS: readonly string[] = ['byte', 'short', 'integer', 'long'];

/** Whether the protocol lets a column go from one type to the other without its files being rewritten. */
export function isWidening(from: DataType, to: DataType): boolean {
  if (to.kind === 'decimal') {
    if (from.kind !== 'decimal') return isInteger(from) && to.precision - to.scale >= (from.kind === 'long' ? 20 : 10);
    return to.scale >= from.scale && to.precision - to.scale >= from.precision - from.scale;
  }
  if (to.kind === 'double') return from.kind === 'float' || (isInteger(from) && from.kind !== 'long');
  if (to.kind === 'timestamp_ntz') return from.kind === 'date';
  return isInteger(from) && INTEGERS.indexOf(to.kind) > INTEGERS.indexOf(from.kind);
}

export function checkTypeChanges(fields: readonly Field[]): void {
  for (const field of allFields(fields)) {
    for (const { fromType, toType } of typeChangesOf(field)) {
      const [from, to] = [parsePrimitive(fromType), parsePrimitive(toType)];
      if (from.kind === 'void' || from.kind === to.kind || isWidening(from, to)) continue;
      const change = `from ${typeName(from)} to ${typeName(to)}`;
      throw new LakeError('Unsupported', `The column "${field.name}" was changed ${change}, which is no widening.`);
    }
  }
}
