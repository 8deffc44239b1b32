import { ColumnKey } from '../../model/column-metadata.ts';
import type { Field } from '../../model/types.ts';
import { readExpression } from './expressions.ts';
import { errorAt } from './syntax.ts';
import type { Tokens } from './tokens.ts';
import { readFieldOptions, readType } from './types.ts';

/** Column definitions, as in CREATE TABLE and ADD COLUMNS. */

/** A column, or with `parents` a field of the struct that they lead to. */
export interface NewColumn {
  readonly parents: readonly string[];
  readonly field: Field;
}

export const readPath = (tokens: Tokens): string[] => tokens.list(() => tokens.name(), '.');

export function readNewColumn(tokens: Tokens): NewColumn {
  const parents = readPath(tokens);
  return { field: readColumn(tokens, parents.pop()), parents };
}

export function readColumn(tokens: Tokens, name = tokens.name()): Field {
  tokens.accept(':');
  let column: Field = { name, type: readType(tokens), nullable: true };
  for (;;) {
    column = readFieldOptions(tokens, column);
    const computed = readComputed(tokens, column);
    if (computed === undefined) return column;
    column = { ...column, metadata: { ...column.metadata, ...computed } };
  }
}

function readComputed(tokens: Tokens, { type }: Field): Field['metadata'] {
  const place = tokens.peek();
  if (tokens.accept('DEFAULT')) return { [ColumnKey.default]: readSource(tokens) };
  const allowsExplicit = tokens.accept('GENERATED', 'BY', 'DEFAULT', 'AS');
  if (!allowsExplicit && !tokens.accept('GENERATED', 'ALWAYS', 'AS')) return undefined;
  if (!allowsExplicit && tokens.accept('(')) {
    const generation = readSource(tokens);
    tokens.expect(')');
    return { [ColumnKey.generation]: generation };
  }
  tokens.expect('IDENTITY');
  let [start, step] = [1n, 1n];
  if (tokens.accept('(')) {
    if (tokens.accept('START', 'WITH')) start = readLong(tokens);
    if (tokens.accept('INCREMENT', 'BY')) step = readLong(tokens);
    tokens.expect(')');
  }
  if (type.kind !== 'long' || step === 0n) throw errorAt(place, 'An identity is a BIGINT whose increment is not 0.');
  return {
    [ColumnKey.identityStart]: start,
    [ColumnKey.identityStep]: step,
    [ColumnKey.identityExplicit]: allowsExplicit,
  };
}

/** An expression as the text that the table stores. */
function readSource(tokens: Tokens): string {
  const { source, offset } = tokens.peek();
  readExpression(tokens);
  return source.slice(offset, tokens.peek().offset).trim();
}

function readLong(tokens: Tokens): bigint {
  const sign = tokens.accept('-') ? -1n : 1n;
  const { kind, text } = tokens.peek();
  if (kind !== 'number' || !/^\d{1,18}$/.test(text)) throw tokens.expected('a whole number');
  return sign * BigInt(tokens.next().text);
}
