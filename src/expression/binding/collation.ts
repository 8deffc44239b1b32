import { LakeError } from '../../model/errors.ts';
import { containsType, type DataType, fieldsOf } from '../../model/types.ts';
import { argsOf, type Expr, perNode } from '../expr.ts';

const hasCollatedField = (type: DataType): boolean => fieldsOf(type).some((child) => child.collation !== undefined);

/** The collated column that an expression's strings come from, if any. */
export const collatedSource: (expr: Expr) => string | undefined = perNode((expr: Expr) => {
  if (!containsType(expr.type, ({ kind }) => kind === 'string')) return undefined;
  if (expr.kind !== 'column') return argsOf(expr).map(collatedSource).find(Boolean);
  return expr.collation !== undefined || containsType(expr.type, hasCollatedField) ? expr.path.join('.') : undefined;
});

/** The forms and functions whose answer no collation changes. Any other is refused a collated string. */
const UNAFFECTED = new Set(
  `isnull isnotnull coalesce nvl ifnull nvl2 if string length len char_length character_length octet_length substring
  substr left right concat concat_ws lpad rpad repeat reverse ascii hex size cardinality get map_keys map_values array
  struct named_struct case-when`.split(/\s+/),
);

/** Strings compare by their bytes here, which under a collation would be a wrong answer. */
export function checkCollation(name: string, args: readonly Expr[]): void {
  const isLookup = /^(?:\[\]|(?:try_)?element_at)$/.test(name) && args[0]?.type.kind !== 'map';
  if (UNAFFECTED.has(name) || isLookup) return;
  const column = args.map(collatedSource).find(Boolean);
  if (column === undefined) return;
  const advice = 'Read the column and filter afterwards, or cast it to BINARY to compare its bytes.';
  throw new LakeError('Unsupported', `"${column}" has a collation, which Lakelet cannot compare by. ${advice}`);
}
