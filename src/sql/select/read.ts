import type { Direction } from '../../columns/sort.ts';
import { readExpression } from '../../expression/syntax/expressions.ts';
import { errorAt, type Place, refuseBeyondOneTable, type Syntax } from '../../expression/syntax/syntax.ts';
import type { Token } from '../../expression/syntax/tokenize.ts';
import type { Tokens } from '../../expression/syntax/tokens.ts';

/** A SELECT as it was written. `From` is whatever its reader makes of the table. */
export interface Select<From> {
  readonly distinct: boolean;
  readonly items: readonly (Item | Star)[];
  readonly from?: From;
  /** The name that may stand before a column: the table's alias, or else its own. */
  readonly qualifier?: string;
  readonly where?: Syntax;
  readonly groupBy?: readonly Syntax[] | 'all';
  readonly having?: Syntax;
  readonly orderBy: readonly Ordering[];
  readonly limit?: Syntax;
  readonly offset?: Syntax;
}

interface Item {
  readonly value: Syntax;
  readonly alias?: string;
}

/** `*`, or with a `path` the columns of a table or the fields of a struct. */
export interface Star {
  readonly place: Place;
  readonly path: readonly string[];
  readonly except: readonly Token[];
}

interface Ordering extends Direction {
  /** Absent from ORDER BY ALL. */
  readonly value?: Syntax;
}

/** The words that start what one table's rows cannot answer, by what the refusal calls it. */
const BEYOND = new Map(
  Object.entries({
    Joins: 'JOIN INNER LEFT RIGHT FULL CROSS NATURAL SEMI ANTI LATERAL',
    'Set operations': 'UNION INTERSECT EXCEPT MINUS',
    'Window functions': 'WINDOW QUALIFY',
    'PIVOT and UNPIVOT': 'PIVOT UNPIVOT',
    'Table samples': 'TABLESAMPLE',
  }).flatMap(([what, keys]) => keys.split(' ').map((key) => [key, what] as const)),
);

const CLAUSES = new Set('FROM WHERE GROUP HAVING ORDER LIMIT OFFSET'.split(' '));

/** Reads from SELECT to the end of its last clause. `readFrom` reads the table, but not its alias. */
export function readSelect<From extends { name?: string }>(
  tokens: Tokens,
  readFrom: (tokens: Tokens) => From,
): Select<From> {
  const clause = <T>(keys: string, read: (tokens: Tokens) => T) =>
    tokens.accept(...keys.split(' ')) ? read(tokens) : undefined;
  if (tokens.peek().key === 'WITH') refuseBeyondOneTable(tokens.peek(), 'WITH clauses');
  tokens.expect('SELECT');
  const select = {
    distinct: !tokens.accept('ALL') && tokens.accept('DISTINCT'),
    items: tokens.list(readItem),
    ...clause('FROM', () => readSource(tokens, readFrom)),
    where: clause('WHERE', readExpression),
    groupBy: clause('GROUP BY', readGroupBy),
    having: clause('HAVING', readExpression),
    orderBy: clause('ORDER BY', () => tokens.list(readOrdering)) ?? [],
    limit: clause('LIMIT', () => (tokens.accept('ALL') ? undefined : readExpression(tokens))),
    offset: clause('OFFSET', readExpression),
  };
  const beyond = BEYOND.get(tokens.peek().key);
  return beyond ? refuseBeyondOneTable(tokens.peek(), beyond) : select;
}

const isName = ({ kind }: Token): boolean => kind === 'word' || kind === 'name';

function readAlias(tokens: Tokens): string | undefined {
  const token = tokens.peek();
  const isBare = isName(token) && !CLAUSES.has(token.key) && !BEYOND.has(token.key);
  if (!tokens.accept('AS') && !isBare) return undefined;
  if (tokens.peek().kind === 'string') throw errorAt(tokens.peek(), 'Quotes make a string. Put a name in `backticks`.');
  return tokens.name();
}

function readItem(tokens: Tokens): Item | Star {
  if (tokens.peek().key === 'FROM') throw tokens.expected('an expression');
  return readStar(tokens) ?? { value: readExpression(tokens), alias: readAlias(tokens) };
}

function readStar(tokens: Tokens): Star | undefined {
  const place = tokens.peek();
  let ahead = 0;
  while (isName(tokens.peek(ahead)) && tokens.peek(ahead + 1).key === '.') ahead += 2;
  if (tokens.peek(ahead).key !== '*') return undefined;
  const path: string[] = [];
  while (!tokens.accept('*')) {
    path.push(tokens.name());
    tokens.expect('.');
  }
  if (tokens.peek(2).key === 'SELECT' || !tokens.accept('EXCEPT', '(')) return { place, path, except: [] };
  const except = tokens.list(() => ({ ...tokens.peek(), text: tokens.name() }));
  tokens.expect(')');
  return { place, path, except };
}

function readSource<From extends { name?: string }>(tokens: Tokens, readFrom: (tokens: Tokens) => From) {
  if (tokens.peek().key === '(') refuseBeyondOneTable(tokens.peek(), 'Subqueries');
  const from = readFrom(tokens);
  const qualifier = readAlias(tokens) ?? from.name;
  if (tokens.peek().key === ',') refuseBeyondOneTable(tokens.peek(), 'Joins');
  return { from, qualifier };
}

function readGroupBy(tokens: Tokens): Syntax[] | 'all' {
  if (tokens.accept('ALL')) return 'all';
  return tokens.list(() => {
    refuseGroupingSets(tokens);
    const key = readExpression(tokens);
    refuseGroupingSets(tokens);
    return key;
  });
}

function refuseGroupingSets(tokens: Tokens): void {
  const words = `${tokens.peek().key} ${tokens.peek(1).key}`;
  if (/^(?:(?:ROLLUP|CUBE) \(|WITH (?:ROLLUP|CUBE)|GROUPING SETS)$/.test(words)) {
    refuseBeyondOneTable(tokens.peek(), 'Grouping sets');
  }
}

function readOrdering(tokens: Tokens): Ordering {
  const value = tokens.accept('ALL') ? undefined : readExpression(tokens);
  const descending = !tokens.accept('ASC') && tokens.accept('DESC');
  if (!tokens.accept('NULLS')) return { value, descending, nullsFirst: !descending };
  const nullsFirst = tokens.accept('FIRST');
  if (!nullsFirst && !tokens.accept('LAST')) throw tokens.expected('FIRST or LAST');
  return { value, descending, nullsFirst };
}
