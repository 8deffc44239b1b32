import type { Statistics } from '../columns/statistics.ts';
import type { Expr } from './expr.ts';
import { outcomesOf, TRUE } from './skipping/outcomes.ts';
import { Ranges } from './skipping/ranges.ts';

/** One byte per container: 0 only where no row can make the predicate TRUE. */
export function mayMatch(predicate: Expr, statistics: Statistics): Uint8Array {
  return outcomesOf(predicate, new Ranges(statistics)).map((set) => set & TRUE);
}

/** One byte per container: 1 only where every row makes the predicate TRUE. */
export function mustMatch(predicate: Expr, statistics: Statistics): Uint8Array {
  return outcomesOf(predicate, new Ranges(statistics)).map((set) => +(set === TRUE));
}
