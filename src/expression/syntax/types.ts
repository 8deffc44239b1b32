import { suggest } from '../../model/names.ts';
import {
  arrayOf,
  type DataType,
  decimal,
  type Field,
  field,
  MAX_DECIMAL_PRECISION,
  mapOf,
  type SimpleKind,
  STRING,
  structOf,
} from '../../model/types.ts';
import { errorAt } from './syntax.ts';
import type { Tokens } from './tokens.ts';

const SIMPLE_KINDS: Readonly<Record<string, SimpleKind | undefined>> = {
  BOOLEAN: 'boolean',
  TINYINT: 'byte',
  BYTE: 'byte',
  SMALLINT: 'short',
  SHORT: 'short',
  INT: 'integer',
  INTEGER: 'integer',
  BIGINT: 'long',
  LONG: 'long',
  FLOAT: 'float',
  REAL: 'float',
  DOUBLE: 'double',
  STRING: 'string',
  BINARY: 'binary',
  DATE: 'date',
  TIMESTAMP: 'timestamp',
  TIMESTAMP_LTZ: 'timestamp',
  TIMESTAMP_NTZ: 'timestamp_ntz',
  VARIANT: 'variant',
  VOID: 'void',
};

const TEXT_TYPES = ['CHAR', 'CHARACTER', 'VARCHAR', 'TEXT'];

export function readType(tokens: Tokens): DataType {
  if (tokens.peek().kind !== 'word') throw tokens.expected('a type');
  const token = tokens.next();
  switch (token.key) {
    case 'DECIMAL':
    case 'DEC':
    case 'NUMERIC':
      return tokens.accept('(') ? readDecimal(tokens) : decimal(10, 0);
    case 'ARRAY':
      return readAngled(tokens, () => arrayOf(readType(tokens)));
    case 'MAP':
      return readAngled(tokens, () => {
        const key = readType(tokens);
        tokens.expect(',');
        return mapOf(key, readType(tokens));
      });
    case 'STRUCT':
      return structOf(tokens.accept('<>') || tokens.accept('<', '>') ? [] : readAngled(tokens, readFields));
  }
  const kind = SIMPLE_KINDS[token.key];
  if (kind !== undefined) return { kind };
  const known = [...Object.keys(SIMPLE_KINDS), 'DECIMAL', 'ARRAY', 'MAP', 'STRUCT'];
  const advice = TEXT_TYPES.includes(token.key) ? 'Use STRING.' : suggest(token.text, known);
  throw errorAt(token, `There is no type ${token.text}. ${advice}`);
}

/** The target of a cast. There, as in Spark, `VARCHAR(n)` is STRING; in a schema it would promise a limit. */
export function readCastType(tokens: Tokens): DataType {
  if (!TEXT_TYPES.some((key) => tokens.accept(key, '('))) return readType(tokens);
  readCount(tokens, 'a length', 0, Infinity);
  tokens.expect(')');
  return STRING;
}

function readAngled<T>(tokens: Tokens, read: (tokens: Tokens) => T): T {
  tokens.expect('<');
  const result = tokens.nested(read);
  tokens.expect('>');
  return result;
}

function readDecimal(tokens: Tokens): DataType {
  const precision = readCount(tokens, `a precision from 1 to ${MAX_DECIMAL_PRECISION}`, 1, MAX_DECIMAL_PRECISION);
  const scale = tokens.accept(',') ? readCount(tokens, `a scale from 0 to ${precision}`, 0, precision) : 0;
  tokens.expect(')');
  return decimal(precision, scale);
}

function readCount(tokens: Tokens, what: string, least: number, most: number): number {
  const { kind, text } = tokens.peek();
  if (kind !== 'number' || !/^\d+$/.test(text) || +text < least || +text > most) throw tokens.expected(what);
  return +tokens.next().text;
}

export function readFields(tokens: Tokens, readOne = readField): Field[] {
  const names = new Set<string>();
  return tokens.list(() => {
    const place = tokens.peek();
    const read = readOne(tokens);
    const name = read.name.toLowerCase();
    if (names.has(name)) throw errorAt(place, `"${read.name}" is named twice. Letter case does not tell names apart.`);
    names.add(name);
    return read;
  });
}

function readField(tokens: Tokens): Field {
  const name = tokens.name();
  tokens.accept(':');
  return readFieldOptions(tokens, field(name, readType(tokens)));
}

export function readFieldOptions(tokens: Tokens, start: Field): Field {
  let read = start;
  for (;;) {
    if (tokens.accept('NOT', 'NULL')) read = { ...read, nullable: false };
    else if (tokens.accept('COMMENT')) read = { ...read, metadata: { ...read.metadata, comment: tokens.string() } };
    else return read;
  }
}
