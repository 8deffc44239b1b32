import { intersectValidity, isValid } from '../../columns/bitmap.ts';
import { type Column, fixedColumn, type Validity } from '../../columns/column.ts';
import { columnOf, scalarReader } from '../../columns/scalars.ts';
import { flatten } from '../../columns/take.ts';
import type { Scalar } from '../../model/types.ts';
import { type Operation, perNode } from '../expr.ts';
import { lengthOf, validityOver } from '../kernels/operands.ts';
import { ARITHMETIC } from './arithmetic.ts';
import { COLLECTIONS } from './collections.ts';
import { DATE_PATTERNS } from './date-patterns.ts';
import { DATES } from './dates.ts';
import { JSON_PATHS } from './json.ts';
import { NUMBERS } from './numbers.ts';
import { PATTERNS } from './patterns.ts';
import type { Definition, Signature } from './signature.ts';
import { STRINGS } from './strings.ts';

/** A table whose keys hold several names, by each name. */
export function byName<T>(table: Readonly<Record<string, T>>): ReadonlyMap<string, T> {
  return new Map(Object.entries(table).flatMap(([names, entry]) => names.split(' ').map((name) => [name, entry])));
}

export const FUNCTIONS = byName({
  ...ARITHMETIC,
  ...NUMBERS,
  ...STRINGS,
  ...PATTERNS,
  ...DATES,
  ...DATE_PATTERNS,
  ...COLLECTIONS,
  ...JSON_PATHS,
});

type Call = Operation & { kind: 'call' };

const signatureOf = perNode(({ name, args }: Call) => (FUNCTIONS.get(name) as Definition)(args) as Signature);

/** Applies a function to the live rows of its operands. The other rows become null. */
export function callFunction(call: Call, operands: readonly Column[], live: Validity): Column {
  const { run, loop, takesNulls } = signatureOf(call);
  const length = lengthOf(operands);
  const validity = takesNulls
    ? live
    : operands.map((operand) => validityOver(operand, length)).reduce(intersectValidity, live);
  const values = loop?.(operands.map(flatten), validity);
  if (values) return fixedColumn(call.type, values, validity);

  const readers = operands.map(readerOf);
  const args = new Array<Scalar>(readers.length);
  const results = new Array<Scalar>(length).fill(null);
  for (let row = 0; row < length; row++) {
    if (!isValid(validity, row)) continue;
    for (let i = 0; i < readers.length; i++) args[i] = readers[i](row);
    results[row] = run(...(args as never[]));
  }
  return columnOf(call.type, results);
}

function readerOf(operand: Column): (row: number) => Scalar {
  const read = scalarReader(operand);
  if (operand.length !== 1) return read;
  const value = read(0);
  return () => value;
}
