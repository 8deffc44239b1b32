import { cast } from '../../columns/cast.ts';
import { isDatetime } from '../../columns/cast-scalar.ts';
import type { Column } from '../../columns/column.ts';
import { columnOf, nullColumn } from '../../columns/scalars.ts';
import type { ColumnStatistics, Statistics } from '../../columns/statistics.ts';
import { LakeError } from '../../model/errors.ts';
import { isFloating, isNumeric } from '../../model/types.ts';
import { evaluateOver } from '../evaluate.ts';
import { type Expr, keyOf, type Operation, type Reference, referencesOf } from '../expr.ts';
import { compareOperands } from '../kernels/compare.ts';
import { inverted, markWhere, presence } from '../kernels/operands.ts';

/** What an expression's values may be in each container. The bounds may be single values that stand for all. */
export type Range = Exclude<ColumnStatistics, { exact: Column }>;

/** What statistics tell of expressions. Each column is asked for once. */
export class Ranges {
  readonly length: number;
  /** A flag that is clear in every container, and one that is set. */
  readonly #never: Uint8Array;
  readonly #always: Uint8Array;
  readonly #statistics: Statistics;
  readonly #known = new Map<string, ColumnStatistics | undefined>();

  constructor(statistics: Statistics) {
    this.length = statistics.length;
    this.#never = new Uint8Array(this.length);
    this.#always = new Uint8Array(this.length).fill(1);
    this.#statistics = statistics;
  }

  /** The one value that an expression has in each container, where its columns have one and nothing fails. */
  exact(expr: Expr): Column | undefined {
    const valuesOf = (reference: Reference) => {
      const known = this.#statisticsOf(reference);
      return known && 'exact' in known ? known.exact : undefined;
    };
    if (!referencesOf(expr).every(valuesOf)) return undefined;
    try {
      return evaluateOver(expr, this.length, (reference) => valuesOf(reference) as Column);
    } catch (error) {
      // Whether a row reaches what failed is for the scan to find out.
      if (error instanceof LakeError) return undefined;
      throw error;
    }
  }

  of(expr: Expr): Range {
    const exact = this.exact(expr);
    if (exact) return this.#ofValues(exact);
    if (expr.kind === 'cast' && keepsOrder(expr)) return this.#ofCast(expr);
    const known = expr.kind === 'column' ? this.#statisticsOf(expr) : undefined;
    const unbounded = nullColumn(expr.type, 1);
    const range = (known as Range | undefined) ?? {
      min: unbounded,
      max: unbounded,
      mayHaveNull: this.#always,
      mayHaveValue: this.#always,
      mayHaveNaN: this.#always,
    };
    return isFloating(expr.type) ? range : { ...range, mayHaveNaN: this.#never };
  }

  #ofValues(values: Column): Range {
    const mayHaveValue = values.validity === null ? this.#always : presence(values, this.length);
    const mayHaveNull = values.validity === null ? this.#never : inverted(mayHaveValue);
    const nans = isFloating(values.type) && compareOperands('=', values, columnOf(values.type, [Number.NaN]));
    const mayHaveNaN = nans ? markWhere(new Uint8Array(this.length), nans, true) : this.#never;
    return { min: values, max: values, mayHaveValue, mayHaveNull, mayHaveNaN };
  }

  #ofCast({ args: [arg], type }: Operation): Range {
    const inner = this.of(arg);
    const [min, max] = [cast(inner.min, type, 'try'), cast(inner.max, type, 'try')];
    if (isFloating(type)) return { ...inner, min, max };
    // Between two bounds that survive the cast every value does. Elsewhere, and for NaN, TRY_CAST may give null.
    const [hasMin, hasMax] = [presence(min, this.length), presence(max, this.length)];
    const mayHaveNull = inner.mayHaveNull.map((flag, i) => flag | inner.mayHaveNaN[i] | ((hasMin[i] & hasMax[i]) ^ 1));
    return { min, max, mayHaveNull, mayHaveValue: inner.mayHaveValue, mayHaveNaN: this.#never };
  }

  #statisticsOf(reference: Reference): ColumnStatistics | undefined {
    const key = keyOf(reference);
    if (!this.#known.has(key)) this.#known.set(key, this.#statistics.of(reference.path));
    return this.#known.get(key);
  }
}

/** Whether a greater value never casts to a lesser one. Rounding may make two equal, which bounds allow for. */
function keepsOrder({ args: [{ type: from }], type: to }: Operation): boolean {
  return (isNumeric(from) && isNumeric(to)) || (isDatetime(from) && isDatetime(to));
}
