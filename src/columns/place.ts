import { type ErrorCode, LakeError } from '../model/errors.ts';
import { suggest } from '../model/names.ts';
import type { Field } from '../model/types.ts';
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

/** A value that is refused. */
export class Misfit extends LakeError {
  /** The message without the row and column. */
  readonly problem: string;

  constructor(place: Place, index: number, problem: string, code: ErrorCode = 'SchemaMismatch') {
    super(code, `rows[${place.rowOf(index)}]${place.path === '' ? '' : `, column "${place.path}"`}: ${problem}`);
    this.problem = problem;
  }
}

/** Says that the fields at a place lack a name, and which one may be meant. */
export function noSuchField({ path }: Place, fields: readonly Field[], name: string): string {
  const names = fields.map((field) => field.name);
  return `${path === '' ? 'The table has no column' : 'The struct has no field'} "${name}". ${suggest(name, names)}`;
}

/** The error for a column as a whole. */
export function columnError({ path }: Place, problem: string, code: ErrorCode = 'SchemaMismatch'): LakeError {
  return new LakeError(code, path === '' ? problem : `Column "${path}": ${problem}`);
}
