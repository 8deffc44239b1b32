export { bind, bindCondition, bindPredicate } from './bind.ts';
export { castTo } from './binding/build.ts';
export { equalityOf, membership } from './binding/comparisons.ts';
export { evaluate, select } from './evaluate.ts';
export { allOf, columnsOf, conjunctsOf, connect, type Expr, referencesOf } from './expr.ts';
export { mayMatch, mustMatch } from './match.ts';
export { parseExpression, parseNewColumns, parsePath, parseSchema, parseType } from './parse.ts';
export { errorAt, type Syntax } from './syntax/syntax.ts';
