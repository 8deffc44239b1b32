/** Paths into JSON text and into variants. */
import { ansiCast, canCast } from '../../columns/cast-scalar.ts';
import { JsonTokens, jsonOfVariant, literalOfVariant, variantOfJson } from '../../columns/variant/json.ts';
import { BASIC, basicTypeOf, keyAt, keysOf, membersOf, perMetadata, valueAt } from '../../columns/variant/layout.ts';
import { LakeError } from '../../model/errors.ts';
import { type DataType, type Scalar, STRING, typeName, VARIANT } from '../../model/types.ts';
import { coerces } from '../coercion.ts';
import { parseType } from '../parse.ts';
import { compiledOnce, type Definition, type Definitions, either, fixed, given, refuse } from './signature.ts';

type Variant = readonly [metadata: Uint8Array, value: Uint8Array];

/** The keys and array indexes to follow. */
type Path = readonly (string | number)[];

const STEP = /\.([^.[]+)|\[(?:(\d+)|'([^']*)'|"([^"]*)")\]/gy;

function parsePath(text: string): Path {
  const steps = [...text.slice(1).matchAll(STEP)];
  if (/\[\*\]|\.\*/.test(text) && !/['"]/.test(text)) {
    throw new LakeError('Unsupported', 'A JSON path cannot have a wildcard. Name one key or index.');
  }
  if (text !== `$${steps.map(([step]) => step).join('')}`) {
    refuse(`"${text.slice(0, 80)}" is not a JSON path. Write one such as $.items[0]['unit price'].`);
  }
  return steps.map(([, name, index, single, double]) => name ?? single ?? double ?? Number(index));
}

/** Moves to the value that a path leads to, and gives its first token. */
function seek(tokens: JsonTokens, path: Path): string | undefined {
  let token = tokens.next();
  for (const step of path) {
    const isKey = typeof step === 'string';
    if (token !== (isKey ? '{' : '[')) return undefined;
    for (let index = 0; ; index++) {
      token = tokens.next();
      if (token === '}' || token === ']') return undefined;
      const found = step === (isKey ? JSON.parse(token) : index);
      if (isKey) token = tokens.next();
      if (found) break;
      tokens.rest(token);
    }
  }
  return token;
}

const STRING_OR_BLANK = /("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g;

const getJsonObject: Definition = (args) => {
  const pathOf = compiledOnce(args[1], parsePath);
  return fixed([STRING, STRING], STRING, (json: string, path: string) => {
    const tokens = JsonTokens.of(json);
    const first = tokens && seek(tokens, pathOf(path));
    if (!tokens || first === undefined || first === 'null') return null;
    return first.startsWith('"') ? JSON.parse(first) : tokens.rest(first).replace(STRING_OR_BLANK, '$1');
  })(args);
};

type Mode = 'ansi' | 'try';

/** The part of a JSON text that a path leads to, as a variant. */
function parsed(json: string, path: Path, mode: Mode): Variant | null {
  const tokens = JsonTokens.of(json);
  if (tokens === undefined) {
    if (mode === 'try') return null;
    refuse(`"${json.slice(0, 40)}" is not JSON. try_parse_json and try_variant_get give NULL instead.`);
  }
  const first = seek(tokens, path);
  return first === undefined ? null : variantOfJson(tokens, first);
}

function follow(keys: readonly string[], root: Uint8Array, path: Path): Uint8Array | undefined {
  return path.reduce<Uint8Array | undefined>(
    (value, step) => {
      const isKey = typeof step === 'string';
      if (value === undefined || basicTypeOf(value) !== (isKey ? BASIC.object : BASIC.array)) return undefined;
      const members = membersOf(value);
      return (isKey ? members.find(({ id }) => keyAt(keys, id) === step) : members.at(step))?.value;
    },
    valueAt(root, 0),
  );
}

/** A variant as a value of a plain type. In `try` mode, just the part that does not fit is null. */
function convert(keys: readonly string[], [metadata, value]: Variant, to: DataType, mode: Mode): Scalar {
  if (to.kind === 'variant') return [metadata, value];
  const part = (bytes: Uint8Array | undefined, type: DataType) =>
    bytes ? convert(keys, [metadata, bytes], type, mode) : null;
  const basic = basicTypeOf(value);
  if (basic === BASIC.array || basic === BASIC.object) {
    if (to.kind === 'string') return jsonOfVariant(keys, value);
    if (basic === BASIC.array && to.kind === 'array') return membersOf(value).map((it) => part(it.value, to.element));
    if (basic === BASIC.object && to.kind === 'struct') {
      return to.fields.map(({ name, type }) => part(follow(keys, value, [name]), type));
    }
    if (basic === BASIC.object && to.kind === 'map' && to.key.kind === 'string') {
      return membersOf(value).map((it) => [keyAt(keys, it.id), part(it.value, to.value)]);
    }
  } else {
    const leaf = literalOfVariant(value);
    if (leaf === undefined) return null;
    const result = canCast(leaf.type, to) ? ansiCast(leaf.type, to)(leaf.value) : undefined;
    if (result !== undefined) return result;
  }
  if (mode === 'try') return null;
  const shown = jsonOfVariant(keys, value).slice(0, 40);
  return refuse(`The variant ${shown} cannot be cast to ${typeName(to)}. try_variant_get gives NULL instead.`);
}

const variantGet =
  (mode: Mode): Definition =>
  (args) => {
    const [source, path, named] = args;
    if (args.length < 2 || args.length > 3 || !coerces(path.type, STRING)) return undefined;
    const isText = source.type.kind === 'string';
    if (!isText && !coerces(source.type, VARIANT)) return undefined;
    if (named && (named.kind !== 'literal' || typeof named.value !== 'string')) return undefined;
    const type = named ? parseType(named.value as string) : VARIANT;
    const [pathOf, keysIn] = [compiledOnce(path, parsePath), perMetadata(keysOf)];
    const extract = (variant: Variant | null, steps: Path) => {
      const value = variant && follow(keysIn(variant[0]), variant[1], steps);
      return value ? convert(keysIn(variant[0]), [variant[0], value], type, mode) : null;
    };
    const run = isText
      ? (json: string, text: string) => extract(parsed(json, pathOf(text), mode), [])
      : (variant: Variant, text: string) => extract(variant, pathOf(text));
    return { params: [isText ? STRING : VARIANT, STRING, STRING].slice(0, args.length), type, run };
  };

export const JSON_PATHS: Definitions = {
  get_json_object: getJsonObject,
  variant_get: variantGet('ansi'),
  try_variant_get: variantGet('try'),
  ':': either(given('string', getJsonObject), variantGet('ansi')),
  parse_json: fixed([STRING], VARIANT, (json: string) => parsed(json, [], 'ansi')),
  try_parse_json: fixed([STRING], VARIANT, (json: string) => parsed(json, [], 'try')),
  to_json: fixed([VARIANT], STRING, ([metadata, value]: Variant) => jsonOfVariant(keysOf(metadata), valueAt(value, 0))),
};
