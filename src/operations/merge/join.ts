import { intersectValidity, isValid, rowRange } from '../../columns/bitmap.ts';
import type { Batch, Column, Rows, Validity } from '../../columns/column.ts';
import { comparatorFor } from '../../columns/compare.ts';
import { extremesOf } from '../../columns/extremes.ts';
import { KeyIndex } from '../../columns/group.ts';
import { pickRows } from '../../columns/row-sets.ts';
import { scalarReader, scalarsOf } from '../../columns/scalars.ts';
import { takeBatch } from '../../columns/take.ts';
import {
  allOf,
  conjunctsOf,
  connect,
  type Expr,
  equalityOf,
  evaluate,
  membership,
  select,
} from '../../expression/index.ts';
import { BOOLEAN, isNested, type Scalar } from '../../model/types.ts';
import type { Namespace } from './namespace.ts';

/** A merge's ON condition, taken apart for a hash join. */
export interface JoinCondition {
  readonly keys: readonly Key[];
  /** The parts that read the table alone. */
  readonly targetOnly: readonly Expr[];
  /** Every part that is no key. */
  readonly residual: readonly Expr[];
}

interface Key {
  readonly target: Expr;
  readonly source: Expr;
  /** Whether null equals null, as with `<=>`. */
  readonly nullSafe: boolean;
}

export function analyse(on: Expr, names: Namespace): JoinCondition {
  const keys: Key[] = [];
  const residual = conjunctsOf(on).filter((part) => {
    const equality = equalityOf(part);
    const [target, source] = (['target', 'source'] as const).map((side) =>
      equality?.sides.find((arg) => names.sideOf(arg) === side),
    );
    if (equality && target && source) keys.push({ target, source, nullSafe: equality.nullSafe });
    return !(target && source);
  });
  return { keys, residual, targetOnly: residual.filter((part) => names.sideOf(part) === 'target') };
}

/** Of the rows with one key, the greatest by some columns, and of equals the last. Null is least. */
export function latestRows(keys: readonly Key[], source: Batch, order: readonly Column[]): Rows {
  const columns = keys.map((key) => evaluate(key.source, source));
  const numbers = new KeyIndex().add(columns, source.length);
  const ranks = order.map((column) => ({ read: scalarReader(column), compare: comparatorFor(column.type) }));
  const isLess = (a: number, b: number) => {
    for (const { read, compare } of ranks) {
      const [x, y] = [read(a), read(b)];
      const difference = x === null || y === null ? Number(x !== null) - Number(y !== null) : compare(x, y);
      if (difference !== 0) return difference < 0;
    }
    return false;
  };
  const latest: number[] = [];
  for (let row = 0; row < numbers.length; row++) {
    if (latest[numbers[row]] === undefined || !isLess(row, latest[numbers[row]])) latest[numbers[row]] = row;
  }
  // A null key equals no other, so such a row has no rival.
  const hasNullKey = nullKeyTest(keys, columns);
  return rowRange(0, source.length).filter((row) => latest[numbers[row]] === row || hasNullKey(row));
}

function nullKeyTest(keys: readonly Key[], columns: readonly Column[]): (row: number) => boolean {
  const complete = columns
    .filter((_, i) => !keys[i].nullSafe)
    .reduce<Validity>((valid, column) => intersectValidity(valid, column.validity), null);
  return (row) => !isValid(complete, row);
}

/** With more source rows than this, files are ruled out by the range of each key and not by its every value. */
const MAX_LISTED_KEYS = 100_000;
const PAIRS_AT_ONCE = 64 * 1024;
export const NO_ROW = -1;

/** Rows of the table, each beside a row of the source that matches it. */
export interface Pairs {
  readonly targetRows: Rows;
  readonly sourceRows: Rows;
}

/** Finds the source rows that match rows of the table. Without keys, every pair has to be tested. */
export class HashJoin {
  readonly #condition: JoinCondition;
  readonly #names: Namespace;
  readonly #source: Batch;
  readonly #sourceKeys: readonly Column[];
  readonly #index = new KeyIndex();
  /** Chains of source rows: the first of each key, and after each row the next of its key. */
  readonly #first: Int32Array;
  readonly #next: Int32Array;
  /** Set for the keys whose every source row has been paired. */
  readonly #paired: Uint8Array;

  constructor(condition: JoinCondition, names: Namespace, source: Batch) {
    this.#condition = condition;
    this.#names = names;
    this.#source = source;
    this.#sourceKeys = condition.keys.map((key) => evaluate(key.source, names.sourceBatch(source)));
    const numbers = this.#index.add(this.#sourceKeys, source.length);
    this.#first = new Int32Array(this.#index.size).fill(NO_ROW);
    this.#next = new Int32Array(source.length);
    this.#paired = new Uint8Array(this.#index.size);
    const hasNullKey = nullKeyTest(condition.keys, this.#sourceKeys);
    for (let row = source.length - 1; row >= 0; row--) {
      if (hasNullKey(row)) continue;
      this.#next[row] = this.#first[numbers[row]];
      this.#first[numbers[row]] = row;
    }
  }

  /** True of every row of the table that has a match, and so fit for skipping. */
  get filter(): Expr {
    const { keys, targetOnly } = this.#condition;
    if (this.#source.length === 0) return connect('or', []);
    const bounds = keys.flatMap(({ target, nullSafe }, i) => {
      if (isNested(target.type)) return [];
      const column = this.#sourceKeys[i];
      const isNull: Expr[] = nullSafe && column.validity ? [{ kind: 'isNull', type: BOOLEAN, args: [target] }] : [];
      return connect('or', [valuesAmong(target, column), ...isNull]);
    });
    return allOf([...targetOnly, ...bounds]);
  }

  /**
   * The matching pairs, a bounded number at a time. Each source row with a match shows in some pair, and each row of
   * `target` with its first two matches. Further pairs tell nothing new, and may be left out.
   */
  *pairs(target: Batch): Generator<Pairs> {
    const { keys, residual } = this.#condition;
    const columns = keys.map((key) => evaluate(key.target, target));
    const numbers = this.#index.find(columns, target.length);
    const room = Math.min(PAIRS_AT_ONCE, target.length * this.#source.length);
    const [targetRows, sourceRows] = [new Uint32Array(room), new Uint32Array(room)];
    let count = 0;
    for (let row = 0; row < numbers.length; row++) {
      const key = numbers[row];
      if (key < 0) continue;
      let wanted = this.#paired[key] ? 2 : this.#source.length;
      if (residual.length === 0) this.#paired[key] = 1;
      for (let other = this.#first[key]; other !== NO_ROW && wanted-- > 0; other = this.#next[other]) {
        targetRows[count] = row;
        sourceRows[count++] = other;
        if (count < room) continue;
        yield this.#passing(target, targetRows.slice(), sourceRows.slice());
        count = 0;
      }
    }
    if (count > 0) yield this.#passing(target, targetRows.subarray(0, count), sourceRows.subarray(0, count));
  }

  #passing(target: Batch, targetRows: Rows, sourceRows: Rows): Pairs {
    const { residual } = this.#condition;
    if (residual.length === 0) return { targetRows, sourceRows };
    const paired = this.#names.pair(takeBatch(target, targetRows), this.#source, sourceRows, residual);
    const passed = select(allOf(residual), paired);
    return { targetRows: pickRows(targetRows, passed), sourceRows: pickRows(sourceRows, passed) };
  }
}

function valuesAmong(subject: Expr, column: Column): Expr {
  if (column.length <= MAX_LISTED_KEYS) {
    const values = scalarsOf(column).filter((value) => value !== null);
    return values.length > 0 ? membership(subject, values) : connect('or', []);
  }
  const { min, max, hasNaN } = extremesOf(column);
  const bound = (operator: '>=' | '<=', value: Scalar): Expr[] =>
    value === null
      ? []
      : [{ kind: 'compare', operator, type: BOOLEAN, args: [subject, { kind: 'literal', type: subject.type, value }] }];
  return allOf([...bound('>=', min), ...bound('<=', hasNaN ? null : max)]);
}
