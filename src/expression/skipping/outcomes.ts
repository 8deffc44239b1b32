/**
 * What a predicate may come to in each container, as a set of TRUE, FALSE and NULL in one byte. A set may hold more
 * than can really happen, never less. Keeping all three apart is what makes NOT safe.
 */
import { isValid } from '../../columns/bitmap.ts';
import { cast } from '../../columns/cast.ts';
import type { Column, FlatColumn } from '../../columns/column.ts';
import { columnOf, scalarReader } from '../../columns/scalars.ts';
import { rowComparator } from '../../columns/sort.ts';
import { flatten } from '../../columns/take.ts';
import { parseScalar } from '../../columns/text.ts';
import { BINARY, BOOLEAN } from '../../model/types.ts';
import { valuesOf } from '../evaluate.ts';
import { type Comparison, constant, type Expr } from '../expr.ts';
import { compareOperands, EQUAL, GREATER, LESS, lowerBound, ORDERS } from '../kernels/compare.ts';
import { inverted, markWhere, stepOf } from '../kernels/operands.ts';
import type { Range, Ranges } from './ranges.ts';

export const TRUE = 1;
const FALSE = 2;
const NULL = 4;
const ANYTHING = TRUE | FALSE | NULL;

/** Lifts an operator on truth values to one on sets of them, as a table by `8 * a + b`. */
function tableOf(operate: (a: number, b: number) => number): Uint8Array {
  const membersOf = (set: number) => [TRUE, FALSE, NULL].filter((member) => set & member);
  return Uint8Array.from({ length: 64 }, (_, pair) =>
    membersOf(pair >> 3)
      .flatMap((a) => membersOf(pair & 7).map((b) => operate(a, b)))
      .reduce((set, member) => set | member, 0),
  );
}

const TABLES = {
  and: tableOf((a, b) => ((a | b) & FALSE ? FALSE : (a | b) & NULL ? NULL : TRUE)),
  or: tableOf((a, b) => ((a | b) & TRUE ? TRUE : (a | b) & NULL ? NULL : FALSE)),
  coalesce: tableOf((a, b) => (a === NULL ? b : a)),
};

export function outcomesOf(expr: Expr, ranges: Ranges): Uint8Array {
  const exact = ranges.exact(expr);
  if (exact) {
    const [isTrue, isFalse] = [true, false].map((wanted) => markWhere(new Uint8Array(ranges.length), exact, wanted));
    return isTrue.map((flag, i) => (flag ? TRUE : isFalse[i] ? FALSE : NULL));
  }
  switch (expr.kind) {
    case 'and':
    case 'or':
    case 'coalesce': {
      const [first, ...rest] = expr.args;
      const join = (sets: Uint8Array, arg: Expr) =>
        combine(TABLES[expr.kind as keyof typeof TABLES], sets, outcomesOf(arg, ranges));
      return rest.reduce(join, outcomesOf(first, ranges));
    }
    case 'not':
      return outcomesOf(expr.args[0], ranges).map(
        (set) => (set & NULL) | (set & TRUE ? FALSE : 0) | (set & FALSE ? TRUE : 0),
      );
    case 'isNull': {
      const { mayHaveNull, mayHaveValue } = ranges.of(expr.args[0]);
      return mayHaveNull.map((flag, i) => flag * TRUE + mayHaveValue[i] * FALSE);
    }
    case 'column':
      return ofComparison('=', ranges.of(expr), ranges.of(constant(BOOLEAN, true)));
    case 'compare':
      return ofComparison(expr.operator, ranges.of(expr.args[0]), ranges.of(expr.args[1]));
    case 'in':
      return ofMembership(ranges.of(expr.args[0]), valuesOf(expr));
    case 'call':
      if (expr.name === 'startswith' && expr.args[1].kind === 'literal') {
        return ofPrefix(ranges.of(expr.args[0]), parseScalar(BINARY, expr.args[1].value as string) as Uint8Array);
      }
  }
  return new Uint8Array(ranges.length).fill(ANYTHING);
}

function combine(table: Uint8Array, sets: Uint8Array, others: Uint8Array): Uint8Array {
  for (let i = 0; i < sets.length; i++) sets[i] = table[8 * sets[i] + others[i]];
  return sets;
}

/** Set unless both bounds are known and the comparison fails. */
function mayHold(operator: Comparison, left: Column, right: Column, length: number): Uint8Array {
  return inverted(markWhere(new Uint8Array(length), compareOperands(operator, left, right), false));
}

function ofComparison(operator: Comparison, a: Range, b: Range): Uint8Array {
  const sets = new Uint8Array(a.mayHaveValue.length);
  const [below, reachesDown] = (['<', '<='] as const).map((test) => mayHold(test, a.min, b.max, sets.length));
  const [above, reachesUp] = (['>', '>='] as const).map((test) => mayHold(test, a.max, b.min, sets.length));
  const wanted = ORDERS[operator];
  for (let i = 0; i < sets.length; i++) {
    // A NaN lies outside the bounds: above every other value, and equal only to another NaN.
    const equal = (reachesDown[i] & reachesUp[i]) | (a.mayHaveNaN[i] & b.mayHaveNaN[i]);
    const possible = (below[i] | b.mayHaveNaN[i]) * LESS + equal * EQUAL + (above[i] | a.mayHaveNaN[i]) * GREATER;
    const orders = possible * (a.mayHaveValue[i] & b.mayHaveValue[i]);
    sets[i] =
      (orders & wanted ? TRUE : 0) | (orders & ~wanted ? FALSE : 0) | ((a.mayHaveNull[i] | b.mayHaveNull[i]) * NULL);
  }
  return sets;
}

function ofMembership(range: Range, values: FlatColumn): Uint8Array {
  const [min, max] = [flatten(range.min), flatten(range.max)];
  const [fromMin, fromMax] = [rowComparator(min, values), rowComparator(max, values)];
  const listsNaN = Number.isNaN(scalarReader(values)(values.length - 1));
  return range.mayHaveNull.map((mayHaveNull, container) => {
    if (!range.mayHaveValue[container]) return mayHaveNull * NULL;
    const [i, j] = [container * stepOf(min), container * stepOf(max)];
    const [hasMin, hasMax] = [isValid(min.validity, i), isValid(max.validity, j)];
    const first = hasMin ? lowerBound(fromMin, i, values.length) : 0;
    const overlaps = first < values.length && (!hasMax || fromMax(j, first) >= 0);
    const onlyListed = overlaps && hasMin && hasMax && fromMin(i, first) === 0 && fromMax(j, first) === 0;
    const mayHaveNaN = range.mayHaveNaN[container] === 1;
    return (
      (overlaps || (mayHaveNaN && listsNaN) ? TRUE : 0) | (onlyListed && !mayHaveNaN ? 0 : FALSE) | (mayHaveNull * NULL)
    );
  });
}

/** The strings with a prefix are those from the prefix up to the prefix and a byte that UTF-8 never uses. */
function ofPrefix(strings: Range, prefix: Uint8Array): Uint8Array {
  const bytes = { ...strings, min: cast(strings.min, BINARY, 'ansi'), max: cast(strings.max, BINARY, 'ansi') };
  const against = (operator: Comparison, bound: Uint8Array) => {
    const column = columnOf(BINARY, [bound]);
    return ofComparison(operator, bytes, { ...bytes, min: column, max: column });
  };
  const end = new Uint8Array(prefix.length + 1).fill(0xff);
  end.set(prefix);
  return combine(TABLES.and, against('>=', prefix), against('<', end));
}
