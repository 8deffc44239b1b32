import { type ErrorCode, LakeError } from '../model/errors.ts';
import { isValid } from './bitmap.ts';
import type { Validity } from './column.ts';

/** Where a possibly nested column sits in the user's data, so that an error can point there. */
export interface Place {
  /** Such as `orders.element.price`. */
  readonly path: string;
  /** The user's row that holds this column's `index`th value, or `undefined` where no row shows that value. */
  readonly rowOf: (index: number) => number | undefined;
}

/** The place of whole rows, the first of which the user knows as `firstRow`. */
export const rowsFrom = (firstRow: number): Place => ({ path: '', rowOf: (index) => firstRow + index });

export const fieldPlace = ({ path, rowOf }: Place, name: string): Place => ({
  path: path === '' ? name : `${path}.${name}`,
  rowOf,
});

/** The place of an array's elements or of a map's entries. */
export function itemPlace(list: Place, kind: 'array' | 'map', offsets: Int32Array): Place {
  const { path, rowOf } = kind === 'array' ? fieldPlace(list, 'element') : list;
  return { path, rowOf: (item) => rowOf(listHolding(offsets, item)) };
}

/** The same place, in which the slots of nulls belong to no row. */
export function skippingNulls({ path, rowOf }: Place, validity: Validity): Place {
  return { path, rowOf: (index) => (isValid(validity, index) ? rowOf(index) : undefined) };
}

function listHolding(offsets: Int32Array, item: number): number {
  let low = 0;
  for (let high = offsets.length - 1; high - low > 1; ) {
    const middle = (low + high) >>> 1;
    if (offsets[middle] <= item) low = middle;
    else high = middle;
  }
  return low;
}

/** The error for the `index`th value at a place. */
export function misfit(place: Place, index: number, problem: string, code: ErrorCode = 'SchemaMismatch'): LakeError {
  const column = place.path === '' ? '' : `, column "${place.path}"`;
  return new LakeError(code, `rows[${place.rowOf(index)}]${column}: ${problem}`);
}

/** The error for a column as a whole. */
export function columnError({ path }: Place, problem: string, code: ErrorCode = 'SchemaMismatch'): LakeError {
  return new LakeError(code, path === '' ? problem : `Column "${path}": ${problem}`);
}
