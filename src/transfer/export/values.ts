/** Values as text that keeps all of them. */
import { isoTimestamp } from '../../columns/iso.ts';
import { formatScalar, shortestFloat } from '../../columns/text.ts';
import { type Decoded, decodeVariant } from '../../columns/variant/decode.ts';
import { keysOf } from '../../columns/variant/layout.ts';
import { BINARY, type DataType, DOUBLE, isNumeric, type Scalar } from '../../model/types.ts';

/** A non-null value as the text of a cell. A nested one is JSON, and bytes are Base64. */
export function cellText(type: DataType, scalar: Scalar): string {
  switch (type.kind) {
    case 'float':
      return floatingText(shortestFloat(scalar as number));
    case 'double':
      return floatingText(scalar as number);
    case 'timestamp':
    case 'timestamp_ntz':
      return isoTimestamp(scalar as bigint).replace(/(?:\.0{6})?Z$/, type.kind === 'timestamp' ? 'Z' : '');
    case 'binary':
      return btoa(Array.from(scalar as Uint8Array, (byte) => String.fromCharCode(byte)).join(''));
    case 'array':
    case 'map':
    case 'struct':
    case 'variant':
      return jsonOf(type, scalar);
    default:
      return formatScalar(type, scalar);
  }
}

/** A whole number keeps a fraction, so that it is read back as what it was. */
function floatingText(value: number): string {
  const text = Object.is(value, -0) ? '-0' : String(value);
  return /^-?\d+$/.test(text) ? `${text}.0` : text;
}

const member = (name: string, json: string) => `${JSON.stringify(name)}:${json}`;

/** Numbers have all their digits. NaN and the infinities, which JSON lacks, are strings. */
export function jsonOf(type: DataType, scalar: Scalar): string {
  if (scalar === null) return 'null';
  const items = scalar as Scalar[];
  switch (type.kind) {
    case 'array':
      return `[${items.map((item) => jsonOf(type.element, item)).join()}]`;
    case 'struct':
      return `{${type.fields.map((field, i) => member(field.name, jsonOf(field.type, items[i]))).join()}}`;
    case 'map': {
      const entries = (items as Scalar[][]).map(([key, value]) => [jsonOf(type.key, key), jsonOf(type.value, value)]);
      if (type.key.kind === 'string') return `{${entries.map((entry) => entry.join(':')).join()}}`;
      return `[${entries.map((entry) => `[${entry.join()}]`).join()}]`;
    }
    case 'variant': {
      const [metadata, value] = scalar as Uint8Array[];
      return joinJson(decodeVariant(keysOf(metadata), value, (leafType, leaf) => () => jsonOf(leafType, leaf)));
    }
    default: {
      const text = cellText(type, scalar);
      const isBare = type.kind === 'boolean' || (isNumeric(type) && /\d/.test(text));
      return isBare ? text : JSON.stringify(text);
    }
  }
}

/** A leaf that JavaScript has no type for is a function that gives its JSON. */
function joinJson(tree: Decoded<() => string>): string {
  if (typeof tree === 'function') return tree();
  if (tree instanceof Uint8Array) return jsonOf(BINARY, tree);
  if (typeof tree === 'number' && !Number.isSafeInteger(tree)) return jsonOf(DOUBLE, tree);
  if (tree === null || typeof tree !== 'object') return JSON.stringify(tree);
  if (Array.isArray(tree)) return `[${tree.map(joinJson).join()}]`;
  const members = Object.entries(tree).map(([name, child]) => member(name, joinJson(child)));
  return `{${members.join()}}`;
}
