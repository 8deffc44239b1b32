/** Variants from and to JSON text. The text is walked, never parsed into values, so every number keeps its digits. */
import { LakeError } from '../../model/errors.ts';
import type { Literal } from '../../model/sql.ts';
import {
  BINARY,
  BOOLEAN,
  BYTE,
  DOUBLE,
  decimal,
  FLOAT,
  INTEGER,
  isNumeric,
  LONG,
  MAX_DECIMAL_PRECISION,
  MAX_NESTING,
  SHORT,
  STRING,
  TIMESTAMP_NTZ,
} from '../../model/types.ts';
import { fitsPrecision, parseDecimal } from '../decimal.ts';
import { fitUnits } from '../integers.ts';
import { formatScalar } from '../text.ts';
import { arrayValue, metadataOf, objectValue, primitiveValue, VARIANT_NULL } from './build.ts';
import { decodeVariant } from './decode.ts';
import { BASIC, basicTypeOf, keyAt, type Member, membersOf, PRIMITIVE } from './layout.ts';

/** A string, a bracket or a bare word. In valid JSON, commas and colons tell nothing that these do not. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s,:{}[\]"]+/g;

/** Reads valid JSON a token at a time. */
export class JsonTokens {
  readonly #text: string;
  #end = 0;

  /** `undefined` for a text that is not JSON. */
  static of(text: string): JsonTokens | undefined {
    try {
      JSON.parse(text);
      return new JsonTokens(text);
    } catch {
      return undefined;
    }
  }

  private constructor(text: string) {
    this.#text = text;
  }

  next(): string {
    TOKEN.lastIndex = this.#end;
    const [token] = TOKEN.exec(this.#text) as RegExpExecArray;
    this.#end = TOKEN.lastIndex;
    return token;
  }

  /** The text of the value whose first token has just been read. */
  rest(first: string): string {
    const start = this.#end - first.length;
    const depthOf = (token: string) => +(token === '{' || token === '[') - +(token === '}' || token === ']');
    for (let depth = depthOf(first); depth > 0; ) depth += depthOf(this.next());
    return this.#text.slice(start, this.#end);
  }
}

function checkDepth(depth: number): void {
  if (depth <= MAX_NESTING) return;
  throw new LakeError('LimitExceeded', `This JSON nests deeper than ${MAX_NESTING} levels. Take a part of it by path.`);
}

/** The metadata and value of the JSON whose first token has just been read. Of a repeated key, the last counts. */
export function variantOfJson(tokens: JsonTokens, first: string): [Uint8Array, Uint8Array] {
  const keys: string[] = [];
  const ids = new Map<string, number>();
  const encode = (token: string, depth: number): Uint8Array => {
    checkDepth(depth);
    if (token === '[') {
      const elements: Uint8Array[] = [];
      for (let next = tokens.next(); next !== ']'; next = tokens.next()) elements.push(encode(next, depth + 1));
      return arrayValue(elements);
    }
    if (token !== '{') return token === 'null' ? VARIANT_NULL : primitiveOfJson(token);
    const members = new Map<number, Member>();
    for (let next = tokens.next(); next !== '}'; next = tokens.next()) {
      const key: string = JSON.parse(next);
      const id = ids.get(key) ?? keys.push(key) - 1;
      ids.set(key, id);
      members.set(id, { id, value: encode(tokens.next(), depth + 1) });
    }
    return objectValue([...members.values()], keys);
  };
  const value = encode(first, 0);
  return [metadataOf(keys), value];
}

/** As in Spark, a number is the narrowest integer that holds it, else a decimal, and a double only as a last resort. */
function primitiveOfJson(token: string): Uint8Array {
  if (!/^[-\d]/.test(token)) return primitiveValue(token.startsWith('"') ? STRING : BOOLEAN, JSON.parse(token));
  const exact = /e/i.test(token) ? undefined : parseDecimal(token);
  if (!exact || exact.scale > MAX_DECIMAL_PRECISION || !fitsPrecision(exact.unscaled, MAX_DECIMAL_PRECISION)) {
    return primitiveValue(DOUBLE, Number(token));
  }
  const { unscaled, scale } = exact;
  const integer = scale === 0 && [BYTE, SHORT, INTEGER, LONG].find((type) => fitUnits(type, unscaled) !== undefined);
  return primitiveValue(integer || decimal(MAX_DECIMAL_PRECISION, scale), unscaled);
}

/** The type and value of a variant that is no object or array; `undefined` for its null. */
export function literalOfVariant(value: Uint8Array): Literal | undefined {
  const id = value[0] >>> 2;
  const leaf = decodeVariant<Literal>([], value, (type, scalar) => ({ type, value: scalar }));
  if (leaf === null) return undefined;
  if (typeof leaf === 'string') return { type: STRING, value: leaf };
  if (typeof leaf === 'boolean') return { type: BOOLEAN, value: leaf };
  if (leaf instanceof Uint8Array) return { type: BINARY, value: leaf };
  if (typeof leaf === 'number') {
    return { type: id === PRIMITIVE.double ? DOUBLE : id === PRIMITIVE.float ? FLOAT : INTEGER, value: leaf };
  }
  const literal = leaf as Literal;
  if (id === PRIMITIVE.timestampNtz) return { ...literal, type: TIMESTAMP_NTZ };
  if (literal.type.kind !== 'decimal') return literal;
  // To Spark, the zeros that end a variant's decimal are no part of its value.
  let [unscaled, scale] = [literal.value as bigint, literal.type.scale];
  for (; scale > 0 && unscaled % 10n === 0n; scale--) unscaled /= 10n;
  return { type: decimal(MAX_DECIMAL_PRECISION, scale), value: unscaled };
}

/** A variant's value as compact JSON. What JSON has no type for becomes a string, and a binary one in Base64. */
export function jsonOfVariant(keys: readonly string[], value: Uint8Array, depth = 0): string {
  checkDepth(depth);
  const inner = (member: Member) => jsonOfVariant(keys, member.value, depth + 1);
  if (basicTypeOf(value) === BASIC.array) return `[${membersOf(value).map(inner).join()}]`;
  if (basicTypeOf(value) === BASIC.object) {
    const field = (member: Member) => `${JSON.stringify(keyAt(keys, member.id))}:${inner(member)}`;
    return `{${membersOf(value).map(field).join()}}`;
  }
  const literal = literalOfVariant(value);
  if (literal === undefined) return 'null';
  const { type, value: scalar } = literal;
  if (scalar instanceof Uint8Array)
    return `"${btoa(Array.from(scalar, (byte) => String.fromCharCode(byte)).join(''))}"`;
  const text = formatScalar(type, scalar) + (type.kind === 'timestamp' ? '+00:00' : '');
  const isBare = type.kind === 'boolean' || (isNumeric(type) && Number.isFinite(Number(scalar)));
  return isBare ? text : JSON.stringify(text);
}
