import { bitsOf } from '../../columns/integers.ts';
import { LakeError } from '../../model/errors.ts';
import { indexOfName } from '../../model/names.ts';
import {
  arrayOf,
  type DataType,
  decimal,
  type Field,
  field,
  isFloating,
  isInteger,
  MAX_DECIMAL_PRECISION,
  mapOf,
  sameType,
  structOf,
  typeName,
} from '../../model/types.ts';
import type { Footer } from '../../parquet/footer.ts';
import { typeOfNode } from '../../parquet/projection.ts';

export const fieldsOfFooter = ({ nodes }: Footer): Field[] => nodes.map((node) => field(node.name, typeOfNode(node)));

/** The fields of both, each in a type that holds the values of either. */
export function unionOfFields(known: readonly Field[], others: readonly Field[]): Field[] {
  const fields = [...known];
  for (const other of others) {
    const position = indexOfName(known, other.name);
    if (position < 0) fields.push(other);
    else fields[position] = { ...known[position], type: unionOfTypes(known[position].type, other.type, other.name) };
  }
  return fields;
}

function unionOfTypes(a: DataType, b: DataType, name: string): DataType {
  if (sameType(a, b) || b.kind === 'void') return a;
  if (a.kind === 'void') return b;
  if (a.kind === 'struct' && b.kind === 'struct') return structOf(unionOfFields(a.fields, b.fields));
  if (a.kind === 'array' && b.kind === 'array') return arrayOf(unionOfTypes(a.element, b.element, name));
  if (a.kind === 'map' && b.kind === 'map') {
    return mapOf(unionOfTypes(a.key, b.key, name), unionOfTypes(a.value, b.value, name));
  }
  if (isInteger(a) && isInteger(b)) return bitsOf(a) > bitsOf(b) ? a : b;
  if (isFloating(a) && isFloating(b)) return a.kind === 'double' ? a : b;
  if (a.kind === 'decimal' && b.kind === 'decimal') {
    const scale = Math.max(a.scale, b.scale);
    const precision = Math.max(a.precision - a.scale, b.precision - b.scale) + scale;
    if (precision <= MAX_DECIMAL_PRECISION) return decimal(precision, scale);
  }
  const problem = `It stores "${name}" as ${typeName(b)}, and an earlier file as ${typeName(a)}.`;
  throw new LakeError('SchemaMismatch', `${problem} Write one of them again, or open them apart.`);
}
