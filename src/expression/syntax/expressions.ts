import { BOOLEAN, INTEGER, STRING, VOID } from '../../model/types.ts';
import { timeUnitNamed } from '../time-units.ts';
import { readInterval } from './intervals.ts';
import { readLiteral } from './literals.ts';
import { callNode, errorAt, literalNode, node, type Place, refuseBeyondOneTable, type Syntax } from './syntax.ts';
import type { Tokens } from './tokens.ts';
import { readCastType } from './types.ts';

/** Reads as much as makes one expression. */
export function readExpression(tokens: Tokens): Syntax {
  return tokens.nested(() => readChain(tokens, 'OR', () => readChain(tokens, 'AND', readNegation)));
}

/** A chain is one node however long it is, so that it does not count as nesting. */
function readChain(tokens: Tokens, key: string, readOperand: (tokens: Tokens) => Syntax): Syntax {
  const place = tokens.peek();
  const operands = tokens.list(readOperand, key);
  return operands.length === 1 ? operands[0] : callNode(key.toLowerCase(), place, operands);
}

function readNegation(tokens: Tokens): Syntax {
  const place = tokens.peek();
  if (tokens.accept('NOT') || tokens.accept('!')) return callNode('not', place, [tokens.nested(readNegation)]);
  const value = readOperators(tokens);
  const testPlace = tokens.peek();
  const is = tokens.accept('IS');
  // After a column's default, NOT NULL belongs to the column.
  const negated = (is || tokens.peek(1).key !== 'NULL') && tokens.accept('NOT');
  const test = is ? readIs(tokens, value, testPlace) : readTest(tokens, value, testPlace);
  if (test === undefined && negated) throw tokens.expected('IN, BETWEEN or LIKE');
  if (test === undefined) return value;
  return negated ? callNode('not', testPlace, [test]) : test;
}

function readIs(tokens: Tokens, value: Syntax, place: Place): Syntax {
  if (tokens.accept('NULL') || tokens.accept('UNKNOWN')) return callNode('isnull', place, [value]);
  if (tokens.accept('DISTINCT', 'FROM')) {
    return callNode('not', place, [callNode('<=>', place, [value, readOperators(tokens)])]);
  }
  const truth = tokens.accept('TRUE');
  if (!truth && !tokens.accept('FALSE')) throw tokens.expected('NULL, TRUE, FALSE or DISTINCT FROM');
  return callNode('<=>', place, [value, literalNode({ type: BOOLEAN, value: truth }, place)]);
}

function readTest(tokens: Tokens, value: Syntax, place: Place): Syntax | undefined {
  if (tokens.accept('IN')) {
    const items = tokens.peek().kind === 'parameter' ? [readPrimary(tokens)] : readParenthesised(tokens);
    return callNode('in', place, [value, ...items]);
  }
  if (tokens.accept('BETWEEN')) {
    const low = readOperators(tokens);
    tokens.expect('AND');
    return callNode('between', place, [value, low, readOperators(tokens)]);
  }
  const name = ['LIKE', 'ILIKE', 'RLIKE', 'REGEXP'].find((key) => tokens.accept(key))?.toLowerCase();
  if (name === undefined) return undefined;
  const args = [value, readOperators(tokens)];
  return callNode(name, place, tokens.accept('ESCAPE') ? [...args, readPrimary(tokens)] : args);
}

/** Binary operators, from the loosest to the tightest. */
const LEVELS = ['= == <> != < <= > >= <=>', '|', '^', '&', '+ - ||', '* / % DIV'];
const PRECEDENCE = new Map(LEVELS.flatMap((keys, level) => keys.split(' ').map((key) => [key, level] as const)));

function readOperators(tokens: Tokens, loosest = 0): Syntax {
  let left = readUnary(tokens);
  for (;;) {
    const level = PRECEDENCE.get(tokens.peek().key) ?? -1;
    if (level < loosest) return left;
    const operator = tokens.next();
    const readRight = () => readOperators(tokens, level + 1);
    if (operator.key === '||') left = callNode('concat', operator, [left, ...tokens.list(readRight, '||')]);
    else left = callNode(operator.key.toLowerCase(), operator, [left, readRight()]);
  }
}

const UNARY: Readonly<Record<string, string | undefined>> = { '-': 'negative', '+': 'positive', '~': '~' };

function readUnary(tokens: Tokens): Syntax {
  const { key } = tokens.peek();
  const name = key === '-' && tokens.peek(1).kind === 'number' ? undefined : UNARY[key];
  if (name !== undefined) return callNode(name, tokens.next(), [tokens.nested(readUnary)]);
  let value = readPrimary(tokens);
  for (;;) {
    const place = tokens.peek();
    if (tokens.accept('::')) value = node({ kind: 'cast', to: readCastType(tokens), mode: 'ansi' }, place, [value]);
    else if (tokens.accept(':')) value = callNode(':', place, [value, readJsonPath(tokens)]);
    else if (tokens.accept('.')) value = callNode('[]', place, [value, readNameAsString(tokens)]);
    else if (tokens.accept('[')) value = callNode('[]', place, [value, readUpTo(tokens, ']')]);
    else return value;
  }
}

/** The `a.b[0]['c d']` of `column:a.b[0]['c d']`, as the text that `variant_get` takes. */
function readJsonPath(tokens: Tokens): Syntax {
  const place = tokens.peek();
  const keyStep = (key: string) => (/^\w+$/.test(key) ? `.${key}` : key.includes("'") ? `["${key}"]` : `['${key}']`);
  let path = place.key === '[' ? '$' : `$${keyStep(tokens.name())}`;
  for (;;) {
    if (tokens.accept('.')) path += keyStep(tokens.name());
    else if (tokens.accept('[')) {
      path += tokens.peek().kind === 'string' ? keyStep(tokens.string()) : `[${tokens.next().text}]`;
      tokens.expect(']');
    } else return literalNode({ type: STRING, value: path }, place);
  }
}

function readUpTo(tokens: Tokens, key: string): Syntax {
  const value = readExpression(tokens);
  tokens.expect(key);
  return value;
}

function readNameAsString(tokens: Tokens): Syntax {
  const place = tokens.peek();
  return literalNode({ type: STRING, value: tokens.name() }, place);
}

function refuseSubquery(tokens: Tokens): void {
  const { key } = tokens.peek();
  const isQuery = key === 'SELECT' || (key === 'WITH' && tokens.peek(2).key === 'AS' && tokens.peek(3).key === '(');
  if (isQuery) refuseBeyondOneTable(tokens.peek(), 'Subqueries');
}

function readParenthesised(tokens: Tokens): Syntax[] {
  tokens.expect('(');
  refuseSubquery(tokens);
  const items = tokens.list(readExpression);
  tokens.expect(')');
  return items;
}

function readPrimary(tokens: Tokens): Syntax {
  const token = tokens.peek();
  if (token.parameter) return node({ ...token.parameter, kind: 'literal', origin: 'parameter' }, tokens.next());
  const literal = readLiteral(tokens);
  if (literal) return literalNode(literal, token);
  const interval = readInterval(tokens);
  if (interval) return node({ kind: 'interval', ...interval }, token);
  if (token.key === '(') {
    const items = readParenthesised(tokens);
    return items.length === 1 ? items[0] : callNode('struct', token, items);
  }
  // As in Spark, nearly every keyword may also name a column.
  const isName = token.kind === 'name' || (token.kind === 'word' && token.key !== 'AND' && token.key !== 'OR');
  if (!isName) throw tokens.expected('an expression');
  if (token.key === 'CASE' && !continuesName(tokens)) return readCase(tokens);
  if (token.kind === 'word' && tokens.peek(1).key === '(') return readCall(tokens);
  return node({ kind: 'name', parts: tokens.list(() => tokens.name(), '.') }, token);
}

function continuesName(tokens: Tokens): boolean {
  const { kind, key } = tokens.peek(1);
  return kind === 'end' || /^(?:[=<>,.)].*|!=|IS|IN|LIKE|BETWEEN|AND|OR)$/.test(key);
}

/** Arguments alternate between a test and its result, and end with the ELSE. `case-of` puts its subject first. */
function readCase(tokens: Tokens): Syntax {
  const place = tokens.next();
  const args = tokens.peek().key === 'WHEN' ? [] : [readExpression(tokens)];
  const name = args.length === 0 ? 'case-when' : 'case-of';
  tokens.expect('WHEN');
  do args.push(readUpTo(tokens, 'THEN'), readExpression(tokens));
  while (tokens.accept('WHEN'));
  args.push(tokens.accept('ELSE') ? readExpression(tokens) : literalNode({ type: VOID, value: null }, place));
  tokens.expect('END');
  return callNode(name, place, args);
}

function readCall(tokens: Tokens): Syntax {
  const token = tokens.next();
  const name = token.text.toLowerCase();
  tokens.expect('(');
  refuseSubquery(tokens);
  if (name === 'cast' || name === 'try_cast') {
    const value = readUpTo(tokens, 'AS');
    const to = readCastType(tokens);
    tokens.expect(')');
    return node({ kind: 'cast', to, mode: name === 'cast' ? 'ansi' : 'try' }, token, [value]);
  }
  const distinct = !/^[,.)]$/.test(tokens.peek(1).key) && tokens.accept('DISTINCT');
  const [called, place, args] = readArguments(tokens, name, token);
  const ignoresWithin = tokens.accept('IGNORE', 'NULLS');
  tokens.expect(')');
  const filter = tokens.accept('FILTER', '(', 'WHERE') ? readUpTo(tokens, ')') : undefined;
  const ignoreNulls = tokens.accept('IGNORE', 'NULLS') || ignoresWithin;
  if (tokens.peek().key === 'OVER') refuseBeyondOneTable(tokens.peek(), 'Window functions');
  if (!distinct && !ignoreNulls && !filter) return callNode(called, place, args);
  return node({ kind: 'call', name: called, modifiers: { distinct, ignoreNulls, filter } }, place, args);
}

type CallParts = [name: string, place: Place, args: Syntax[]];

const TRIMS: Readonly<Record<string, string | undefined>> = { BOTH: 'trim', LEADING: 'ltrim', TRAILING: 'rtrim' };

/** The functions that take a unit first, when they have three arguments. */
const UNIT_FUNCTIONS = /^(?:timestamp|date_?)(add|diff)$/;

/** Arguments, with the keywords that standard SQL puts between those of a few functions. */
function readArguments(tokens: Tokens, name: string, place: Place): CallParts {
  const [first, second] = [tokens.peek(), tokens.peek(1)];
  if (first.key === ')') return [name, place, []];
  if (name === 'count' && tokens.accept('*')) return [name, place, [literalNode({ type: INTEGER, value: 1 }, first)]];
  if (name === 'extract') {
    const part = first.kind === 'string' ? readPrimary(tokens) : readNameAsString(tokens);
    tokens.expect('FROM');
    return ['date_part', place, [part, readExpression(tokens)]];
  }
  if (name === 'position') {
    const sought = tokens.nested(readOperators);
    if (!tokens.accept('IN')) tokens.expect(',');
    return [name, place, [sought, ...tokens.list(readExpression)]];
  }
  const side = name === 'trim' && second.key !== ')' ? TRIMS[first.key] : undefined;
  if (side !== undefined) tokens.next();
  if (name === 'trim' && tokens.accept('FROM')) return [side ?? name, place, [readExpression(tokens)]];

  const args = [readExpression(tokens)];
  const separators = /^(?:substr|substring|trim)$/.test(name) ? [',', 'FROM', 'FOR'] : [','];
  while (separators.some((key) => tokens.accept(key))) args.push(readExpression(tokens));
  const verb = UNIT_FUNCTIONS.exec(name)?.[1];
  if (verb === undefined || args.length !== 3) return [side ?? name, place, args];
  if (!timeUnitNamed(first.key)) throw errorAt(first, 'Expected a unit of time, such as DAY, without quotes.');
  return [`timestamp${verb}`, place, args.with(0, literalNode({ type: STRING, value: first.key }, first))];
}
