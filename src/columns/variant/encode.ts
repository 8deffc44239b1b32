import { BYTE, type DataType, MAX_NESTING, SHORT } from '../../model/types.ts';
import { describe, isList, isNull, isRecord, isText, leafLiteral, TOO_DEEP, whyUnstorable } from '../inspect.ts';
import { Variant } from '../values.ts';
import { arrayValue, metadataOf, objectValue, primitiveValue, VARIANT_NULL } from './build.ts';

/** A user's value as a variant's metadata and value. `refusal` makes the error for one that a variant cannot hold. */
export function encodeVariant(root: unknown, refusal: (problem: string) => Error): [Uint8Array, Uint8Array] {
  if (root instanceof Variant) return [root.metadata, root.value];
  const keys: string[] = [];
  const ids = new Map<unknown, number>();

  const idOf = (key: unknown): number => {
    const known = ids.get(key);
    if (known !== undefined) return known;
    if (!isText(key)) throw refusal(`A variant cannot have ${describe(key)} as a key. Use well-formed strings.`);
    ids.set(key, keys.length);
    return keys.push(key) - 1;
  };

  const encode = (value: unknown, depth: number): Uint8Array => {
    if (depth > MAX_NESTING) throw refusal(TOO_DEEP);
    if (isNull(value)) return VARIANT_NULL;
    const leaf = leafLiteral(value);
    if (leaf)
      return primitiveValue(
        leaf.type.kind === 'integer' ? narrowest(value as number, leaf.type) : leaf.type,
        leaf.value,
      );
    if (isList(value)) return arrayValue(Array.from(value, (element) => encode(element, depth + 1)));
    if (!(value instanceof Map) && !isRecord(value)) throw refusal(whyUnstorable(value));
    const entries = value instanceof Map ? [...value] : Object.entries(value);
    return objectValue(
      entries.map(([key, field]) => ({ id: idOf(key), value: encode(field, depth + 1) })),
      keys,
    );
  };

  const value = encode(root, 0);
  return [metadataOf(keys), value];
}

function narrowest(integer: number, type: DataType): DataType {
  if (integer === (integer << 24) >> 24) return BYTE;
  return integer === (integer << 16) >> 16 ? SHORT : type;
}
