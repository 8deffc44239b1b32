import { comparatorFor } from '../../columns/compare.ts';
import { BOOLEAN, type DataType, type Scalar, typeName } from '../../model/types.ts';
import { commonType } from '../coercion.ts';
import { allOf, argsOf, type Comparison, type Constant, connect, constant, type Expr, keyOf } from '../expr.ts';
import { refuse } from '../functions/signature.ts';
import { castTo, coalesce, fold, isNull, isNullConstant, not, valueAs } from './build.ts';
import { beyond, type Position, positionIn } from './narrowing.ts';

const MIRRORED: Record<Comparison, Comparison> = { '=': '=', '!=': '!=', '<': '>', '<=': '>=', '>': '<', '>=': '<=' };

const UNKNOWN = constant(BOOLEAN, null);

function comparisonType(subject: Expr, others: readonly Expr[]): DataType {
  const type = commonType([subject, ...others]);
  if (type === undefined) {
    const other = others.find((each) => !commonType([subject, each])) ?? others[others.length - 1];
    refuse(`${typeName(subject.type)} cannot be compared with ${typeName(other.type)}. Cast one to the other.`);
  }
  // Asking for the order refuses the types that have none.
  comparatorFor(type);
  return type;
}

const comparison = (operator: Comparison, left: Expr, right: Expr): Expr =>
  fold({ kind: 'compare', type: BOOLEAN, operator, args: [left, right] });

export function compare(operator: Comparison, left: Expr, right: Expr): Expr {
  if (left.kind === 'literal' && right.kind !== 'literal') return compare(MIRRORED[operator], right, left);
  const common = comparisonType(left, [right]);
  if (isNullConstant(left) || isNullConstant(right)) return UNKNOWN;
  const position = right.kind === 'literal' && left.kind !== 'literal' && positionIn(left.type, common, right);
  if (position) return compareWithPosition(operator, left, position);
  return comparison(operator, castTo(left, common), castTo(right, common));
}

function compareWithPosition(operator: Comparison, subject: Expr, { value, side }: Position): Expr {
  const against = (actual: Comparison, bound: Scalar) => comparison(actual, subject, constant(subject.type, bound));
  if (operator === '=' && typeof value === 'boolean') return value ? subject : not(subject);
  if (side === 'at') return against(operator, value);
  if (operator === '=') return never(subject);
  if (operator === '!=') return not(never(subject));
  const wantsLess = operator === '<' || operator === '<=';
  return side === 'above' ? against(wantsLess ? '<=' : '>', value) : against(wantsLess ? '<' : '>=', value);
}

/** FALSE for every value of an integer, decimal or date, and null for null. */
const never = (subject: Expr): Expr => compareWithPosition('<', subject, beyond(subject.type, 'below'));

/** `<=>`, for which two nulls are equal and the answer is never null. */
export function isSame(left: Expr, right: Expr): Expr {
  return coalesce([compare('=', left, right), allOf([isNull(left), isNull(right)])]);
}

/** The two sides of an `=`, or of a `<=>` between columns. */
export function equalityOf(expr: Expr): { sides: readonly Expr[]; nullSafe: boolean } | undefined {
  if (expr.kind === 'compare' && expr.operator === '=') return { sides: expr.args, nullSafe: false };
  if (expr.kind !== 'coalesce' || expr.args.length !== 2) return undefined;
  const [equal, bothNull] = expr.args;
  if (equal.kind !== 'compare' || equal.operator !== '=' || bothNull.kind !== 'and') return undefined;
  const columnIn = (side: Expr): string | undefined =>
    side.kind === 'column'
      ? keyOf(side)
      : side.kind === 'cast' && side.mode === 'ansi'
        ? columnIn(side.args[0])
        : undefined;
  const tested = bothNull.args.map((test) => (test.kind === 'isNull' ? columnIn(test.args[0]) : undefined));
  const sameColumns = equal.args.every((side, i) => tested[i] !== undefined && tested[i] === columnIn(side));
  return tested.length === 2 && sameColumns ? { sides: equal.args, nullSafe: true } : undefined;
}

export function isAmong(subject: Expr, list: readonly Expr[]): Expr {
  const items = list.flatMap((item) => spread(item, subject));
  const common = comparisonType(subject, items);
  const literals = items.filter((item): item is Constant => item.kind === 'literal' && item.value !== null);
  const others = items.filter((item) => item.kind !== 'literal');
  return connect('or', [
    ...(literals.length > 0 ? [isAmongLiterals(subject, common, literals)] : []),
    ...others.map((item) => comparison('=', castTo(subject, common), castTo(item, common))),
    ...(items.some(isNullConstant) ? [UNKNOWN] : []),
  ]);
}

/** An array parameter stands for its items, unless it is itself what an array is compared with. */
function spread(item: Expr, subject: Expr): Expr[] {
  if (item.kind !== 'literal' || item.origin !== 'parameter' || item.type.kind !== 'array' || !item.value)
    return [item];
  const { element } = item.type;
  if (subject.type.kind === 'array' && element.kind !== 'array' && element.kind !== 'void') return [item];
  return (item.value as Scalar[]).map((value) => ({ kind: 'literal', origin: 'parameter', type: element, value }));
}

function isAmongLiterals(subject: Expr, common: DataType, literals: readonly Constant[]): Expr {
  const positions = literals.map((literal) => positionIn(subject.type, common, literal));
  if (!positions.every((position) => position !== undefined)) {
    return membership(
      castTo(subject, common),
      literals.map((literal) => valueAs(literal, common)),
    );
  }
  const values = positions.filter(({ side }) => side === 'at').map(({ value }) => value);
  return values.length > 0 ? membership(subject, values) : never(subject);
}

export function membership(subject: Expr, unsorted: readonly Scalar[]): Expr {
  const order = comparatorFor(subject.type);
  const values = unsorted.toSorted(order).filter((value, i, all) => i === 0 || order(all[i - 1], value) !== 0);
  if (values.length === 1) return comparison('=', subject, constant(subject.type, values[0]));
  return fold({ kind: 'in', type: BOOLEAN, args: [subject], values });
}

/** OR. Neighbours that test one column for equality become one IN, and so one pass over the rows. */
export function anyOf(conditions: readonly Expr[]): Expr {
  const runs: { key?: string; members: Expr[] }[] = [];
  for (const member of conditions) {
    const isEquality = member.kind === 'compare' && member.operator === '=' && member.args[1].kind === 'literal';
    const key = isEquality && member.args[0].kind === 'column' ? keyOf(member.args[0]) : undefined;
    const last = runs.at(-1);
    if (key !== undefined && last?.key === key) last.members.push(member);
    else runs.push({ key, members: [member] });
  }
  const merge = (members: readonly Expr[]) =>
    membership(
      argsOf(members[0])[0],
      members.map((member) => (argsOf(member)[1] as Constant).value),
    );
  return connect(
    'or',
    runs.map(({ members }) => (members.length > 1 ? merge(members) : members[0])),
  );
}
