export { bind, bindPredicate } from './bind.ts';
export { evaluate, select } from './evaluate.ts';
export { allOf, columnsOf, conjunctsOf, type Expr } from './expr.ts';
export { mayMatch, mustMatch } from './match.ts';
export { parseExpression, parseSchema, parseType } from './parse.ts';
export type { Syntax } from './syntax/syntax.ts';
