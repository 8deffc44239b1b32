import { countNulls, intersectValidity, noBits, packBits } from '../columns/bitmap.ts';
import type { Column, Validity } from '../columns/column.ts';
import type { Reference } from './expr.ts';
import { inverted } from './kernels/operands.ts';

/**
 * The rows that an expression is evaluated over. A branch of a CASE, AND or OR sees all of them, with fewer `live`:
 * nothing is copied, cheap loops simply run over every row, and whatever can fail skips the rows that are not live.
 * The results for those are arbitrary.
 */
export interface Frame {
  readonly length: number;
  /** A function, since most operations never ask. */
  live(): Validity;
  read(reference: Reference): Column;
}

function narrowed(frame: Frame, mask: () => Uint8Array): Frame {
  let live: Validity | undefined;
  return { ...frame, live: () => (live ??= intersectValidity(frame.live(), packBits(mask()))) };
}

export const within = (frame: Frame, mask: Uint8Array): Frame => narrowed(frame, () => mask);

export const outside = (frame: Frame, mask: Uint8Array): Frame => narrowed(frame, () => inverted(mask));

/** The live rows of an operand of this length. A single value for all rows is live if any row is. */
export function liveRows(frame: Frame, length: number): Validity {
  const validity = frame.live();
  if (length === frame.length) return validity;
  return countNulls({ validity, length: frame.length }) < frame.length ? null : noBits(1);
}
