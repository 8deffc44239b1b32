import { LakeError } from '../model/errors.ts';
import {
  type ArrayType,
  type DataType,
  fieldsOf,
  isNested,
  itemType,
  type MapType,
  type Scalar,
  typeName,
} from '../model/types.ts';
import { allBits, clearBit, intersectValidity, isValid } from './bitmap.ts';
import { castFixed } from './cast-fixed.ts';
import { ansiCast, canCast, exactCast } from './cast-scalar.ts';
import type { Column, FlatColumn, ListColumn, StructColumn } from './column.ts';
import { withEntries } from './dictionary.ts';
import { columnOf, nullColumn, scalarReader } from './scalars.ts';
import { showScalar } from './text.ts';

/**
 * What becomes of a value that does not fit. `ansi` is Spark's CAST, which rounds or drops fractions and refuses the
 * rest. `try` gives null where that refuses. `exact` refuses every value that would change, except that a double is
 * rounded to a float.
 */
export type CastMode = 'ansi' | 'try' | 'exact';

/** A value that a cast refused. */
export class CastError extends LakeError {
  /** The row of the column that holds the value. */
  readonly row: number;

  constructor(message: string, row: number) {
    super('InvalidInput', message);
    this.row = row;
  }
}

/**
 * The column as another type; struct fields are matched by position. Buffers are shared where nothing changes.
 * Whether the new type allows nulls is for the caller to check.
 */
export function cast(column: Column, to: DataType, mode: CastMode): Column {
  if (column.type === to) return column;
  checkCast(column.type, to);
  const { result, failureAt } = attempt(column, to, mode === 'exact');
  if (failureAt === undefined || mode === 'try') return result;
  for (let row = 0; row < column.length; row++) {
    const failure = failureAt(row);
    if (failure !== undefined) throw new CastError(failure, row);
  }
  return result;
}

/** Refuses a pair of types that no value can be cast between. */
export function checkCast(from: DataType, to: DataType): void {
  if (!canCast(from, to)) throw new LakeError('InvalidInput', `${typeName(from)} cannot be cast to ${typeName(to)}.`);
}

type FailureAt = (row: number) => string | undefined;

/**
 * A cast with nulls where it failed. Failures are looked up from the outermost row inward, so that one in an unused
 * dictionary entry, or beneath a null, is never met.
 */
interface Attempt {
  readonly result: Column;
  /** Absent when nothing failed. */
  readonly failureAt?: FailureAt;
}

function attempt(column: Column, to: DataType, exact: boolean): Attempt {
  if (column.type.kind === 'void') return { result: nullColumn(to, column.length) };
  const { result, failureAt } = attemptValues(column, to, exact);
  return { result, failureAt: failureAt && ((row) => (isValid(column.validity, row) ? failureAt(row) : undefined)) };
}

function attemptValues(column: Column, to: DataType, exact: boolean): Attempt {
  if (column.layout === 'dictionary') {
    const { result, failureAt } = attempt(column.dictionary, to, exact);
    return { result: withEntries(column, result), failureAt: failureAt && ((row) => failureAt(column.codes[row])) };
  }
  if (!isNested(to)) return attemptPrimitive(column, to, exact);
  if (column.layout === 'list') return attemptList(column, to as ArrayType | MapType, exact);
  return attemptStruct(column as StructColumn, to, exact);
}

function attemptList(column: ListColumn, to: ArrayType | MapType, exact: boolean): Attempt {
  const { offsets } = column;
  const { result: items, failureAt } = attempt(column.items, itemType(to), exact);
  if (failureAt === undefined) return { result: { ...column, type: to, items } };
  const failureInList: FailureAt = (row) => {
    let failure: string | undefined;
    for (let item = offsets[row]; item < offsets[row + 1]; item++) failure ??= failureAt(item);
    return failure;
  };
  const validity = to.kind === 'map' ? withoutNullKeys({ ...column, items }) : column.validity;
  return { result: { ...column, type: to, items, validity }, failureAt: failureInList };
}

/** A map cannot hold a null key, so one whose key failed is null as a whole. */
function withoutNullKeys({ items, offsets, validity, length }: ListColumn) {
  const entryAt = scalarReader(items);
  const whole = allBits(length);
  for (let row = 0; row < length; row++) {
    for (let item = offsets[row]; item < offsets[row + 1]; item++) {
      if ((entryAt(item) as Scalar[] | null)?.[0] === null) clearBit(whole, row);
    }
  }
  return intersectValidity(validity, whole);
}

function attemptStruct(column: StructColumn, to: DataType, exact: boolean): Attempt {
  const attempts = fieldsOf(to).map(({ type }, i) => attempt(column.children[i], type, exact));
  const result = { ...column, type: to, children: attempts.map((child) => child.result) };
  const failures = attempts.flatMap((child) => child.failureAt ?? []);
  if (failures.length === 0) return { result };
  return { result, failureAt: (row) => failures.map((failureAt) => failureAt(row)).find(Boolean) };
}

function attemptPrimitive(column: FlatColumn, to: DataType, exact: boolean): Attempt {
  const from = column.type;
  const sameBytes = from.kind === to.kind ? to.kind !== 'decimal' : from.kind === 'string' && to.kind === 'binary';
  if (sameBytes) return { result: { ...column, type: to } };
  const looped = column.layout === 'fixed' ? castFixed(column, to, exact) : undefined;
  if (looped) return { result: looped };

  const read = scalarReader(column);
  const castScalar = (exact ? exactCast : ansiCast)(from, to);
  const scalars = new Array<Scalar>(column.length);
  let failed = false;
  for (let row = 0; row < scalars.length; row++) {
    const value = read(row);
    const scalar = value === null ? null : castScalar(value);
    failed ||= scalar === undefined;
    scalars[row] = scalar ?? null;
  }
  const failureAt: FailureAt = (row) =>
    scalars[row] === null && castScalar(read(row)) === undefined ? describeFailure(read(row), from, to) : undefined;
  return { result: columnOf(to, scalars), failureAt: failed ? failureAt : undefined };
}

function describeFailure(value: Scalar, from: DataType, to: DataType): string {
  const subject = `The ${typeName(from)} value ${showScalar(from, value)}`;
  if (ansiCast(from, to)(value) !== undefined) return `${subject} would change if it became ${typeName(to)}.`;
  return `${subject} ${from.kind === 'string' ? 'is not a valid' : 'is out of range for'} ${typeName(to)}.`;
}
