/** Puts shredded variants back together, as Parquet's VariantShredding.md describes. */
import { BINARY, fieldsOf, VARIANT } from '../../model/types.ts';
import { countNulls, isValid } from '../bitmap.ts';
import type { Column, ListColumn, StructColumn } from '../column.ts';
import { columnOf, scalarReader } from '../scalars.ts';
import { childOf, flatten } from '../take.ts';
import { arrayValue, objectValue, primitiveValue, VARIANT_NULL } from './build.ts';
import { BASIC, basicTypeOf, corruptVariant, keyAt, keysOf, type Member, membersOf, perMetadata } from './layout.ts';

interface Keys {
  readonly names: readonly string[];
  readonly ids: ReadonlyMap<string, number>;
}

/** The encoded value in a row, or `null` where it is missing. */
type Assembler = (row: number, keys: Keys) => Uint8Array | null;

/** A VARIANT column from the struct that a Parquet file holds: `metadata`, with `value` or `typed_value` or both. */
export function unshred(column: StructColumn): StructColumn {
  const metadata = binaryPart(column, 'metadata');
  if (metadata === undefined) throw corruptVariant('its group has no metadata column');
  const value = binaryPart(column, 'value');
  const typed = part(column, 'typed_value');
  const nulls = countNulls(column);
  if (countNulls(metadata) > nulls) throw corruptVariant('it has no metadata');
  const isWhole = value !== undefined && typed === undefined && countNulls(value) === nulls;
  return { ...column, type: VARIANT, children: [metadata, isWhole ? value : assemble(column, metadata)] };
}

function assemble(column: StructColumn, metadata: Column): Column {
  const metadataAt = scalarReader(metadata);
  const keysIn = perMetadata((bytes): Keys => {
    const names = keysOf(bytes);
    return { names, ids: new Map(names.map((name, id) => [name, id])) };
  });
  const valueAt = groupAssembler(column);
  const values = Array.from({ length: column.length }, (_, row) =>
    isValid(column.validity, row) ? (valueAt(row, keysIn(metadataAt(row) as Uint8Array)) ?? VARIANT_NULL) : null,
  );
  return columnOf(BINARY, values);
}

function part(group: Column, name: string): Column | undefined {
  const index = fieldsOf(group.type).findIndex((field) => field.name === name);
  return index < 0 ? undefined : childOf(group, index);
}

function binaryPart(group: Column, name: string): Column | undefined {
  const column = part(group, name);
  if (column !== undefined && column.type.kind !== 'binary') throw corruptVariant(`its ${name} column is not binary`);
  return column;
}

/** For a group of `value` and `typed_value`. */
function groupAssembler(group: Column): Assembler {
  const value = binaryPart(group, 'value');
  const typed = part(group, 'typed_value');
  if (value === undefined && typed === undefined) throw corruptVariant('a group has neither value nor typed_value');
  const valueAt = value ? (scalarReader(value) as (row: number) => Uint8Array | null) : () => null;
  if (typed === undefined) return valueAt;
  const typedAt = typedAssembler(typed, valueAt);
  return (row, keys) => (isValid(typed.validity, row) ? typedAt(row, keys) : valueAt(row));
}

function typedAssembler(typed: Column, restAt: (row: number) => Uint8Array | null): Assembler {
  if (typed.type.kind === 'struct') return objectAssembler(typed, restAt);
  if (typed.type.kind === 'array') return arrayAssembler(flatten(typed) as ListColumn);
  const read = scalarReader(typed);
  return (row) => primitiveValue(typed.type, read(row));
}

function arrayAssembler({ offsets, items }: ListColumn): Assembler {
  const elementAt = groupAssembler(items);
  return (row, keys) => {
    const elements: Uint8Array[] = [];
    for (let item = offsets[row]; item < offsets[row + 1]; item++) elements.push(elementAt(item, keys) ?? VARIANT_NULL);
    return arrayValue(elements);
  };
}

/** `restAt` gives the fields that were not shredded, as an object. */
function objectAssembler(typed: Column, restAt: (row: number) => Uint8Array | null): Assembler {
  const shredded = new Map(fieldsOf(typed.type).map(({ name }, i) => [name, groupAssembler(childOf(typed, i))]));
  return (row, keys) => {
    const rest = restAt(row);
    if (rest !== null && basicTypeOf(rest) !== BASIC.object) throw corruptVariant('it is an object and something else');
    const fields: Member[] = rest ? membersOf(rest).filter(({ id }) => !shredded.has(keyAt(keys.names, id))) : [];
    for (const [name, fieldAt] of shredded) {
      const value = fieldAt(row, keys);
      if (value === null) continue;
      const id = keys.ids.get(name);
      if (id === undefined) throw corruptVariant(`its metadata lacks the key "${name}"`);
      fields.push({ id, value });
    }
    return objectValue(fields, keys.names);
  };
}
