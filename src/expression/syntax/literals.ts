import { magnitude, parseDecimal } from '../../columns/decimal.ts';
import { parseScalar } from '../../columns/text.ts';
import type { Literal } from '../../model/sql.ts';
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
  SHORT,
  STRING,
  TIMESTAMP,
  TIMESTAMP_NTZ,
  typeName,
  VOID,
} from '../../model/types.ts';
import { errorAt, type Place } from './syntax.ts';
import type { Tokens } from './tokens.ts';

const KEYWORDS: Readonly<Record<string, Literal | undefined>> = {
  NULL: { type: VOID, value: null },
  TRUE: { type: BOOLEAN, value: true },
  FALSE: { type: BOOLEAN, value: false },
};

const PREFIXES: Readonly<Record<string, DataType | undefined>> = {
  DATE,
  TIMESTAMP,
  TIMESTAMP_LTZ: TIMESTAMP,
  TIMESTAMP_NTZ,
  X: BINARY,
};

const SUFFIXES: Readonly<Record<string, DataType | undefined>> = { Y: BYTE, S: SHORT, L: LONG, F: FLOAT, D: DOUBLE };

/** The literal that comes next, if one does. */
export function readLiteral(tokens: Tokens): Literal | undefined {
  const token = tokens.peek();
  if (token.kind === 'string') return { type: STRING, value: tokens.string() };
  if (token.kind === 'number') return numberLiteral(tokens.next().text, token);
  // The sign is part of the number, or the least INT would be a BIGINT.
  if (tokens.peek(1).kind === 'number' && tokens.accept('-')) return numberLiteral(`-${tokens.next().text}`, token);
  if (KEYWORDS[token.key]) return KEYWORDS[tokens.next().key];
  const type = PREFIXES[token.key];
  if (type === undefined || tokens.peek(1).kind !== 'string') return undefined;
  tokens.next();
  const text = tokens.string();
  const value = type.kind === 'binary' ? parseHex(text) : parseScalar(type, text);
  if (value === undefined) throw errorAt(token, `This is not a valid ${typeName(type)}.`);
  return { type, value };
}

function parseHex(text: string): Uint8Array | undefined {
  if (/[^\da-f]/i.test(text)) return undefined;
  const pairs = (text.length % 2 === 0 ? text : `0${text}`).match(/../g) ?? [];
  return Uint8Array.from(pairs, (pair) => Number.parseInt(pair, 16));
}

function numberLiteral(text: string, place: Place): Literal {
  const suffix = /(?:BD|[YSLFD])?$/.exec(text.toUpperCase())?.[0] ?? '';
  const digits = text.slice(0, text.length - suffix.length);
  const named = SUFFIXES[suffix] ?? (suffix === '' && /e/i.test(digits) ? DOUBLE : undefined);
  for (const type of named ? [named] : suffix === '' ? [INTEGER, LONG] : []) {
    const value = parseScalar(type, digits);
    if (value !== undefined && Number.isFinite(Number(value))) return { type, value };
  }
  if (named) throw errorAt(place, `This number does not fit ${typeName(named)}.`);
  const exact = parseDecimal(digits);
  const precision = exact ? Math.max(String(magnitude(exact.unscaled)).length, exact.scale) : Infinity;
  if (exact === undefined || precision > MAX_DECIMAL_PRECISION) {
    throw errorAt(place, `A DECIMAL has at most ${MAX_DECIMAL_PRECISION} digits. End the number in D for a DOUBLE.`);
  }
  return { type: decimal(precision, exact.scale), value: exact.unscaled };
}
