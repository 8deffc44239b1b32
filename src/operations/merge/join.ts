import { isValid, rowRange } from '../../columns/bitmap.ts';
import type { Batch, Column, Rows } from '../../columns/column.ts';
import { comparatorFor } from '../../columns/compare.ts';
import { extremesOf } from '../../columns/extremes.ts';
import { KeyIndex, rowsByNumber } from '../../columns/group.ts';
import { joinRows, pickRows } from '../../columns/row-sets.ts';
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
  return rowRange(0, source.length).filter((row) => latest[numbers[row]] === row || hasNullKey(keys, columns, row));
}

const hasNullKey = (keys: readonly Key[], columns: readonly Column[], row: number) =>
  columns.some((column, i) => !keys[i].nullSafe && !isValid(column.validity, row));

/** With more source rows than this, files are ruled out by the range of each key and not by its every value. */
const MAX_LISTED_KEYS = 100_000;
const PAIRS_AT_ONCE = 64 * 1024;

/** Finds the source rows that match rows of the table. Without keys, every pair has to be tested. */
export class HashJoin {
  readonly #condition: JoinCondition;
  readonly #names: Namespace;
  readonly #source: Batch;
  readonly #sourceKeys: readonly Column[];
  readonly #index = new KeyIndex();
  readonly #rowsByKey: ReadonlyMap<number, Rows>;

  constructor(condition: JoinCondition, names: Namespace, source: Batch) {
    this.#condition = condition;
    this.#names = names;
    this.#source = source;
    this.#sourceKeys = condition.keys.map((key) => evaluate(key.source, names.sourceBatch(source)));
    this.#rowsByKey = rowsByNumber(this.#index.add(this.#sourceKeys, source.length));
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

  /** The matching pairs, sorted by their row of `target`. */
  pairs(target: Batch): { targetRows: Rows; sourceRows: Rows } {
    const { keys, residual } = this.#condition;
    const columns = keys.map((key) => evaluate(key.target, target));
    const numbers = this.#index.find(columns, target.length);
    const found = { targetRows: [] as Rows[], sourceRows: [] as Rows[] };
    let targets: number[] = [];
    let sources: number[] = [];
    const test = () => {
      const [targetRows, sourceRows] = [Uint32Array.from(targets), Uint32Array.from(sources)];
      const paired =
        residual.length > 0 && this.#names.pair(takeBatch(target, targetRows), this.#source, sourceRows, residual);
      const passed = paired && select(allOf(residual), paired);
      found.targetRows.push(passed ? pickRows(targetRows, passed) : targetRows);
      found.sourceRows.push(passed ? pickRows(sourceRows, passed) : sourceRows);
      [targets, sources] = [[], []];
    };
    for (let row = 0; row < numbers.length; row++) {
      if (numbers[row] < 0 || hasNullKey(keys, columns, row)) continue;
      for (const sourceRow of this.#rowsByKey.get(numbers[row]) ?? []) {
        targets.push(row);
        sources.push(sourceRow);
      }
      if (targets.length >= PAIRS_AT_ONCE) test();
    }
    test();
    return { targetRows: joinRows(found.targetRows), sourceRows: joinRows(found.sourceRows) };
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
