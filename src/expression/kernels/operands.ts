/**
 * An operand is a column with a value for each row, or with a single value that stands for all of them. That keeps
 * literals and partition values from being spread out.
 */
import { isValid, noBits, unpackBits } from '../../columns/bitmap.ts';
import { type Column, type FixedColumn, fixedColumn, type Validity } from '../../columns/column.ts';
import { flatten } from '../../columns/take.ts';
import { BOOLEAN } from '../../model/types.ts';

/** What to multiply a row number by to index an operand. */
export const stepOf = (operand: { readonly length: number }): number => (operand.length === 1 ? 0 : 1);

/** The length of what is computed from these operands. */
export const lengthOf = (operands: readonly Column[]): number =>
  operands.find((operand) => operand.length !== 1)?.length ?? 1;

/** An operand's validity over `length` rows. */
export function validityOver({ validity, length: own }: Column, length: number): Validity {
  return own === length ? validity : isValid(validity, 0) ? null : noBits(length);
}

export const booleanColumn = (mask: Uint8Array, validity: Validity = null): FixedColumn =>
  fixedColumn(BOOLEAN, mask, validity);

export function inverted(mask: Uint8Array): Uint8Array {
  const result = new Uint8Array(mask.length);
  for (let row = 0; row < mask.length; row++) result[row] = mask[row] ^ 1;
  return result;
}

/** The values of a boolean column. Those of its nulls are arbitrary. */
export const maskOf = (column: Column): Uint8Array => (flatten(column) as FixedColumn).values as Uint8Array;

/** Sets `marks` wherever a boolean operand is `wanted`, and so not null. */
export function markWhere(marks: Uint8Array, operand: Column, wanted: boolean): Uint8Array {
  const { validity } = operand;
  const values = maskOf(operand);
  const flip = wanted ? 0 : 1;
  if (values.length !== marks.length) {
    if (isValid(validity, 0) && values[0] !== flip) marks.fill(1);
  } else if (validity === null) {
    for (let row = 0; row < marks.length; row++) marks[row] |= values[row] ^ flip;
  } else {
    for (let row = 0; row < marks.length; row++)
      marks[row] |= (values[row] ^ flip) & (validity[row >>> 3] >>> (row & 7)) & 1;
  }
  return marks;
}

/** One byte for each of `length` rows, set where the operand has a value. */
export function presence(operand: Column, length: number): Uint8Array {
  const validity = validityOver(operand, length);
  return validity === null ? new Uint8Array(length).fill(1) : unpackBits(validity, 0, length);
}
