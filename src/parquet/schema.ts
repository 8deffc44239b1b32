import type { ThriftStruct } from '../codecs/thrift.ts';
import { LakeError } from '../model/errors.ts';
import {
  BINARY,
  BOOLEAN,
  BYTE,
  DATE,
  type DataType,
  DOUBLE,
  decimal,
  FLOAT,
  INTEGER,
  LONG,
  MAX_DECIMAL_PRECISION,
  MAX_NESTING,
  SHORT,
  STRING,
  TIMESTAMP,
  TIMESTAMP_NTZ,
  VOID,
} from '../model/types.ts';

export const Physical = { boolean: 0, int32: 1, int64: 2, int96: 3, float: 4, double: 5, bytes: 6, fixed: 7 } as const;
export const Repetition = { required: 0, optional: 1, repeated: 2 } as const;

export const Converted = {
  utf8: 0,
  map: 1,
  mapKeyValue: 2,
  list: 3,
  enum: 4,
  decimal: 5,
  date: 6,
  timestampMillis: 9,
  timestampMicros: 10,
  uint32: 13,
  uint64: 14,
  int8: 15,
  int16: 16,
  json: 19,
} as const;

const Logical = { string: 1, map: 2, list: 3, decimal: 5, date: 6, timestamp: 8, integer: 10, null: 11 } as const;

/** A Parquet schema with every spelling of a list, and every map, reduced to one kind of node. */
export type SchemaNode = LeafNode | StructNode | ListNode;

interface NodeBase {
  readonly name: string;
  readonly id?: number;
  readonly optional: boolean;
}

export interface LeafNode extends NodeBase {
  readonly kind: 'leaf';
  /** Which chunk of a row group holds it. */
  readonly column: number;
  readonly physical: number;
  /** The length of a fixed-length byte array. */
  readonly width?: number;
  /** The type that its annotations describe. */
  readonly type: DataType;
  /** Set where the stored integers are not yet values of `type`. */
  readonly stored?: 'millis' | 'nanos' | 'unsigned';
}

export interface StructNode extends NodeBase {
  readonly kind: 'struct';
  readonly children: readonly SchemaNode[];
}

export interface ListNode extends NodeBase {
  readonly kind: 'list';
  /** Set for a map, whose item is a struct of key and value. */
  readonly map: boolean;
  readonly item: SchemaNode;
}

interface Element {
  readonly name: string;
  readonly repetition: number;
  readonly thrift: ThriftStruct;
  readonly children: readonly Element[];
  /** Set on a leaf. */
  readonly column?: number;
}

const decoder = new TextDecoder();
const damaged = (why: string) => new LakeError('CorruptTable', `Its schema is damaged (${why}).`);

/** Builds the top-level nodes from the footer's depth-first list of `SchemaElement`s. */
export function parseSchema(elements: readonly ThriftStruct[]): readonly SchemaNode[] {
  let next = 0;
  let columns = 0;
  const read = (depth: number): Element => {
    // A list takes two levels of Parquet for one of a type.
    if (depth > 2 * MAX_NESTING) throw new LakeError('LimitExceeded', `Its schema nests over ${MAX_NESTING} deep.`);
    const thrift = elements[next++];
    if (thrift === undefined) throw damaged('it ends early');
    const children: Element[] = [];
    for (let i = 0; i < ((thrift[5] as number | undefined) ?? 0); i++) children.push(read(depth + 1));
    const column = children.length === 0 && thrift[1] !== undefined ? columns++ : undefined;
    return { name: decoder.decode(thrift[4] as Uint8Array), repetition: thrift[3] as number, thrift, children, column };
  };
  return read(0).children.map(fieldNode);
}

/** A repeated field outside any list annotation is a list of its own type. */
function fieldNode(element: Element): SchemaNode {
  const node = valueNode(element);
  if (element.repetition !== Repetition.repeated) return node;
  return { kind: 'list', name: node.name, id: node.id, optional: false, map: false, item: node };
}

function valueNode(element: Element): SchemaNode {
  const { name, thrift, children, column } = element;
  const base = baseOf(element);
  if (column !== undefined) {
    const physical = thrift[1] as number;
    const width = physical === Physical.fixed ? (thrift[2] as number) : undefined;
    return { kind: 'leaf', ...base, column, physical, width, ...leafType(thrift) };
  }
  const logical = thrift[10] as ThriftStruct | undefined;
  const [repeated] = children;
  if (children.length === 1 && repeated.repetition === Repetition.repeated) {
    if (thrift[6] === Converted.map || thrift[6] === Converted.mapKeyValue || logical?.[Logical.map]) {
      return { kind: 'list', ...base, map: true, item: structNode(repeated) };
    }
    if (thrift[6] === Converted.list || logical?.[Logical.list]) {
      const item = isElementItself(repeated, name) ? valueNode(repeated) : valueNode(repeated.children[0]);
      return { kind: 'list', ...base, map: false, item };
    }
  }
  return structNode(element);
}

function baseOf({ name, thrift, repetition }: Element): NodeBase {
  return { name, id: thrift[9] as number | undefined, optional: repetition === Repetition.optional };
}

function structNode(element: Element): StructNode {
  return { kind: 'struct', ...baseOf(element), children: element.children.map(fieldNode) };
}

/** The backward-compatibility rules for lists of two levels, from Parquet's LogicalTypes.md. */
function isElementItself({ name, children }: Element, listName: string): boolean {
  if (children.length !== 1 || children[0].repetition === Repetition.repeated) return true;
  return name === 'array' || name === `${listName}_tuple`;
}

function leafType(thrift: ThriftStruct): Pick<LeafNode, 'type' | 'stored'> {
  const converted = thrift[6];
  const logical = (thrift[10] ?? []) as readonly (ThriftStruct | undefined)[];
  const integer = logical[Logical.integer];
  const isSigned = (bits: number) => integer?.[1] === bits && integer[2] === true;
  const isUnsigned = (bits: number) => integer?.[1] === bits && integer[2] === false;

  if (logical[Logical.null]) return { type: VOID };
  if (converted === Converted.decimal || logical[Logical.decimal]) {
    const precision = (logical[Logical.decimal]?.[2] ?? thrift[8]) as number;
    const scale = (logical[Logical.decimal]?.[1] ?? thrift[7] ?? 0) as number;
    if (precision <= MAX_DECIMAL_PRECISION) return { type: decimal(precision, scale) };
  }
  switch (thrift[1]) {
    case Physical.boolean:
      return { type: BOOLEAN };
    case Physical.int32:
      if (converted === Converted.date || logical[Logical.date]) return { type: DATE };
      if (converted === Converted.int8 || isSigned(8)) return { type: BYTE };
      if (converted === Converted.int16 || isSigned(16)) return { type: SHORT };
      return converted === Converted.uint32 || isUnsigned(32) ? { type: LONG, stored: 'unsigned' } : { type: INTEGER };
    case Physical.int64: {
      const timestamp = logical[Logical.timestamp];
      if (timestamp) {
        const unit = timestamp[2] as ThriftStruct;
        const stored = unit[1] ? 'millis' : unit[3] ? 'nanos' : undefined;
        return { type: timestamp[1] ? TIMESTAMP : TIMESTAMP_NTZ, stored };
      }
      if (converted === Converted.timestampMillis) return { type: TIMESTAMP, stored: 'millis' };
      if (converted === Converted.timestampMicros) return { type: TIMESTAMP };
      if (converted === Converted.uint64 || isUnsigned(64)) return { type: decimal(20, 0), stored: 'unsigned' };
      return { type: LONG };
    }
    case Physical.int96:
      return { type: TIMESTAMP };
    case Physical.float:
      return { type: FLOAT };
    case Physical.double:
      return { type: DOUBLE };
    case Physical.bytes: {
      const text = converted === Converted.utf8 || converted === Converted.enum || converted === Converted.json;
      return { type: text || logical[Logical.string] ? STRING : BINARY };
    }
    case Physical.fixed:
      return { type: BINARY };
    default:
      throw damaged(`unknown physical type ${thrift[1]}`);
  }
}

export function toMicros(value: bigint, unit: 'millis' | 'nanos'): bigint {
  if (unit === 'millis') return value * 1000n;
  return (value < 0n ? value - 999n : value) / 1000n;
}
