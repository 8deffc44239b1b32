import { LakeError } from './errors.ts';
import type { DataType, Scalar } from './types.ts';

/** SQL with parameters, as the {@link sql} tag makes it. There is one string more than there are values. */
export interface SqlFragment {
  readonly strings: readonly string[];
  readonly values: readonly unknown[];
  /** Marks the tag's own work. A RegExp survives a structured clone, and no JSON, CSV or Arrow value can be one. */
  readonly brand: RegExp;
}

/** A typed value. */
export interface Literal {
  readonly type: DataType;
  readonly value: Scalar;
  /** Set in place of a value where a table or rows were interpolated: which of those it is. */
  readonly table?: number;
}

/** SQL as the engine takes it: the text before, between and after its parameters. */
export interface SqlText {
  readonly strings: readonly string[];
  readonly values: readonly Literal[];
}

const BRAND = /lakelet sql/;

/**
 * Writes SQL whose values are parameters, never text. A fragment inside another becomes part of its text.
 *
 * @example sql`fare > ${50} AND zone IN ${['Bronx', 'Queens']}`
 */
export function sql(strings: TemplateStringsArray, ...values: unknown[]): SqlFragment {
  // JavaScript leaves out a part that holds an escape it does not know, such as `\1`.
  return { strings: strings.map((part, i) => part ?? strings.raw[i]), values, brand: BRAND };
}

/** Whether a value came from the {@link sql} tag. */
export function isSql(value: unknown): value is SqlFragment {
  const brand = (value as Partial<SqlFragment> | null | undefined)?.brand;
  return brand instanceof RegExp && brand.source === BRAND.source;
}

/** Joins nested fragments into one text, and gives each parameter its type. */
export function flattenSql(input: string | SqlFragment, toLiteral: (value: unknown) => Literal): SqlText {
  if (typeof input === 'string') return { strings: [input], values: [] };
  if (!isSql(input)) throw new LakeError('InvalidInput', 'Give SQL as a string, or write it with the sql tag.');
  const strings = [''];
  const values: Literal[] = [];
  // A stack in place of recursion: joining many conditions with `reduce` nests as deep as there are conditions.
  const open = [{ fragment: input, next: 0 }];
  while (open.length > 0) {
    const place = open[open.length - 1];
    strings[strings.length - 1] += place.fragment.strings[place.next];
    if (place.next === place.fragment.values.length) {
      open.pop();
      continue;
    }
    const value = place.fragment.values[place.next++];
    if (isSql(value)) {
      open.push({ fragment: value, next: 0 });
    } else {
      values.push(toLiteral(value));
      strings.push('');
    }
  }
  return { strings, values };
}
