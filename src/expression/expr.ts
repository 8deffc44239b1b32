import { BOOLEAN, type DataType, type Scalar } from '../model/types.ts';

/** A typed expression. It is plain data, so it can be posted to another worker. */
export type Expr = Constant | Reference | Operation;

export interface Constant {
  readonly kind: 'literal';
  readonly type: DataType;
  readonly value: Scalar;
  /** Absent from a computed value. Some coercions depend on how a value was given. */
  readonly origin?: 'text' | 'parameter';
}

/** A column, or a field of a struct in it, by the names that the schema has. */
export interface Reference {
  readonly kind: 'column';
  readonly type: DataType;
  readonly path: readonly string[];
  readonly collation?: string;
}

export type Comparison = '=' | '!=' | '<' | '<=' | '>' | '>=';

export type Operation = { readonly type: DataType; readonly args: readonly Expr[] } & (
  | { readonly kind: 'and' | 'or' | 'not' | 'isNull' | 'coalesce' }
  /** Both sides have one type. A constant is on the right. */
  | { readonly kind: 'compare'; readonly operator: Comparison }
  /** `values` are sorted, distinct and not null. */
  | { readonly kind: 'in'; readonly values: readonly Scalar[] }
  /** Arguments alternate between a condition and its result, and end with the ELSE. */
  | { readonly kind: 'case' }
  | { readonly kind: 'cast'; readonly mode: 'ansi' | 'try' }
  /** A function or an arithmetic operator. The arguments have the types that it takes. */
  | { readonly kind: 'call'; readonly name: string }
);

export const constant = (type: DataType, value: Scalar): Constant => ({ kind: 'literal', type, value });

export const argsOf = (expr: Expr): readonly Expr[] => ('args' in expr ? expr.args : []);

/** Remembers what `derive` makes of a node for as long as the node lives, and so across batches. */
export function perNode<Node extends Expr, T>(derive: (expr: Node) => T): (expr: Node) => T {
  const known = new WeakMap<Node, T>();
  return (expr) => {
    if (!known.has(expr)) known.set(expr, derive(expr));
    return known.get(expr) as T;
  };
}

/** The same for two references exactly when they read the same values. */
export const keyOf: (reference: Reference) => string = perNode(({ path }: Reference) => JSON.stringify(path));

/** The distinct columns and fields that an expression reads. */
export const referencesOf: (expr: Expr) => readonly Reference[] = perNode((expr: Expr) => {
  if (expr.kind === 'column') return [expr];
  const references = argsOf(expr).flatMap(referencesOf);
  return references.length < 2 ? references : [...new Map(references.map((each) => [keyOf(each), each])).values()];
});

/** The top-level columns that an expression reads, in the order that it first names them. */
export const columnsOf = (expr: Expr): string[] => [...new Set(referencesOf(expr).map(({ path }) => path[0]))];

/** The conditions that must all hold for a predicate to. TRUE has none. */
export function conjunctsOf(expr: Expr): Expr[] {
  if (expr.kind === 'and') return [...expr.args];
  return expr.kind === 'literal' && expr.value === true ? [] : [expr];
}

/** The predicate that holds where all of these do. They are tried in order. */
export const allOf = (exprs: readonly Expr[]): Expr => connect('and', exprs);

/** AND or OR, with nested ones of the same kind flattened, and TRUE and FALSE folded in. */
export function connect(kind: 'and' | 'or', exprs: readonly Expr[]): Expr {
  const decisive = kind === 'or';
  const is = (value: boolean) => (expr: Expr) => expr.kind === 'literal' && expr.value === value;
  const args = exprs.flatMap((expr) => (is(!decisive)(expr) ? [] : expr.kind === kind ? expr.args : [expr]));
  if (args.some(is(decisive))) return constant(BOOLEAN, decisive);
  return args.length > 1 ? { kind, type: BOOLEAN, args } : (args[0] ?? constant(BOOLEAN, !decisive));
}
