import { LakeError, messageOf } from '../../model/errors.ts';
import {
  arrayOf,
  type DataType,
  decimal,
  type Field,
  MAX_DECIMAL_PRECISION,
  MAX_NESTING,
  mapOf,
  type SimpleKind,
  STRING,
  type StructType,
  structOf,
  VOID,
} from '../../model/types.ts';
import { formatJson, parseJson } from './json.ts';

/** The protocol's schema serialization format. */

export const PHYSICAL_NAME = 'delta.columnMapping.physicalName';
export const COLUMN_ID = 'delta.columnMapping.id';

type JsonType =
  | string
  | { type: 'struct'; fields: JsonField[] }
  | { type: 'array'; elementType: JsonType; containsNull: boolean }
  | { type: 'map'; keyType: JsonType; valueType: JsonType; valueContainsNull: boolean };

interface JsonField {
  name: string;
  type: JsonType;
  nullable: boolean;
  metadata?: Readonly<Record<string, unknown>>;
}

const SIMPLE_KINDS: readonly string[] = [
  'boolean',
  'byte',
  'short',
  'integer',
  'long',
  'float',
  'double',
  'string',
  'binary',
  'date',
  'timestamp',
  'timestamp_ntz',
  'variant',
  'void',
] satisfies SimpleKind[];

/** Physical names and ids count only where the table maps its columns. */
export function parseSchemaString(text: string, mapped: boolean): readonly Field[] {
  const parseType = (json: JsonType, depth: number): DataType => {
    if (depth > MAX_NESTING) throw new LakeError('LimitExceeded', `The schema nests over ${MAX_NESTING} deep.`);
    if (typeof json === 'string') return parsePrimitive(json);
    const inner = (type: JsonType) => parseType(type, depth + 1);
    switch (json.type) {
      case 'struct':
        return structOf(json.fields.map((field) => parseField(field, inner(field.type), mapped)));
      case 'array':
        return arrayOf(inner(json.elementType), json.containsNull !== false);
      case 'map':
        return mapOf(inner(json.keyType), inner(json.valueType), json.valueContainsNull !== false);
      default:
        throw unsupportedType(String((json as { type: unknown }).type));
    }
  };
  try {
    return [...(parseType(parseJson(text) as JsonType, 0) as StructType).fields];
  } catch (cause) {
    if (cause instanceof LakeError) throw cause;
    throw new LakeError('CorruptTable', `The schema in the log is damaged (${messageOf(cause)}).`, { cause });
  }
}

function parseField({ name, nullable, metadata: recorded }: JsonField, type: DataType, mapped: boolean): Field {
  if (typeof name !== 'string') throw new LakeError('CorruptTable', 'A column of the schema has no name.');
  const metadata = recorded ?? {};
  if (mapped && typeof (metadata[PHYSICAL_NAME] ?? name) !== 'string')
    throw new Error(`"${name}" is mapped to no name`);
  const collation = Object.values(metadata.__COLLATIONS ?? {}).find((id) => !/\bUTF8_BINARY$/i.test(id));
  return {
    name,
    type,
    nullable: nullable !== false,
    metadata,
    ...(mapped && { physicalName: metadata[PHYSICAL_NAME] as string, id: metadata[COLUMN_ID] as number }),
    ...(collation && { collation }),
  };
}

export function parsePrimitive(name: string): DataType {
  if (SIMPLE_KINDS.includes(name)) return { kind: name as SimpleKind };
  if (name === 'null') return VOID;
  if (/^(var)?char\(\d+\)$/.test(name)) return STRING;
  const match = /^decimal(?:\(\s*(\d+)\s*,\s*(\d+)\s*\))?$/.exec(name);
  const [precision, scale] = [Number(match?.[1] ?? 10), Number(match?.[2] ?? 0)];
  if (match && precision > 0 && precision <= MAX_DECIMAL_PRECISION && scale <= precision) {
    return decimal(precision, scale);
  }
  throw unsupportedType(name);
}

const unsupportedType = (name: string) =>
  new LakeError('Unsupported', `The schema has a column of type "${name}", which Lakelet does not read.`);

export const formatSchemaString = (fields: readonly Field[]): string => formatJson(formatType(structOf(fields)));

export function formatType(type: DataType): JsonType {
  switch (type.kind) {
    case 'struct': {
      const fields = type.fields.map(({ name, type, nullable, metadata = {} }) => {
        return { name, type: formatType(type), nullable, metadata };
      });
      return { type: 'struct', fields };
    }
    case 'array':
      return { type: 'array', elementType: formatType(type.element), containsNull: type.containsNull };
    case 'map': {
      const { key, value, valueContainsNull } = type;
      return { type: 'map', keyType: formatType(key), valueType: formatType(value), valueContainsNull };
    }
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    default:
      return type.kind;
  }
}
