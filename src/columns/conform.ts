import { indexOfName } from '../model/names.ts';
import {
  type ArrayType,
  type DataType,
  type Field,
  fieldsOf,
  isFloating,
  isNumeric,
  itemType,
  type MapType,
  typeName,
} from '../model/types.ts';
import { countNulls, isValid } from './bitmap.ts';
import { CastError, cast } from './cast.ts';
import { isDatetime } from './cast-scalar.ts';
import type { Batch, Column, FixedColumn, FlatColumn, ListColumn, StructColumn } from './column.ts';
import { checkMapKeys } from './map-keys.ts';
import { normalize } from './normalize.ts';
import { columnError, fieldPlace, itemPlace, Misfit, noSuchField, type Place, rowsFrom } from './place.ts';
import { nullColumn } from './scalars.ts';
import { checkLengths, checkNotNull, checkPrecision, checkSafeIntegers, checkVariants } from './value-checks.ts';

/**
 * Enforces a table's schema on incoming rows. The result has the table's fields, in their order and with their types,
 * and no dictionaries. Errors count rows from `firstRow`.
 */
export function conform(batch: Batch, fields: readonly Field[], firstRow: number): Batch {
  const { length } = batch;
  const given = {
    fields: batch.fields,
    children: batch.columns.map((column) => normalize(column)),
    length,
    validity: null,
  };
  return { fields, columns: conformFields(given, fields, rowsFrom(firstRow)), length };
}

/** A batch, or the inside of a struct. */
interface Group extends Pick<StructColumn, 'children' | 'length' | 'validity'> {
  readonly fields: readonly Field[];
}

function conformFields(given: Group, fields: readonly Field[], place: Place): Column[] {
  const sources = new Map<number, number>();
  for (const [source, { name }] of given.fields.entries()) {
    const target = indexOfName(fields, name);
    if (target < 0) throw columnError(place, noSuchField(place, fields, name));
    if (sources.has(target)) throw columnError(fieldPlace(place, name), 'The data has it twice. Remove one of them.');
    sources.set(target, source);
  }
  return fields.map((field, target) => {
    const source = sources.get(target);
    const within = fieldPlace(place, field.name);
    const column =
      source === undefined
        ? nullColumn(field.type, given.length)
        : conformColumn(given.children[source] as FlatColumn, field.type, within);
    if (!field.nullable) checkNotNull(column, given.validity, within);
    checkLengths(column, field, within);
    return column;
  });
}

function conformColumn(column: FlatColumn, type: DataType, place: Place): FlatColumn {
  const from = column.type;
  if (!isAssignable(from, type)) {
    if (countNulls(column) === column.length) return nullColumn(type, column.length);
    const problem = `The table has ${typeName(type)} and the data has ${typeName(from)}. Convert the data first.`;
    throw new Misfit(place, firstPresent(column), problem);
  }
  switch (type.kind) {
    case 'struct': {
      const struct = column as StructColumn;
      return { ...struct, type, children: conformFields({ ...struct, fields: fieldsOf(from) }, type.fields, place) };
    }
    case 'array':
    case 'map':
      return conformList(column as ListColumn, type, place);
    case 'variant':
      checkVariants(column, place);
      return { ...column, type };
    default:
      return conformLeaf(column, type, place);
  }
}

/** Numbers stay numbers and times stay times. Text may stand for what Arrow JS makes hard to build. */
function isAssignable(from: DataType, to: DataType): boolean {
  if (from.kind === to.kind || (isNumeric(from) && isNumeric(to))) return true;
  if (from.kind === 'string') return isDatetime(to) || to.kind === 'decimal';
  return isDatetime(from) && isDatetime(to);
}

function firstPresent({ validity }: Column): number {
  let row = 0;
  while (!isValid(validity, row)) row++;
  return row;
}

function conformList(list: ListColumn, type: ArrayType | MapType, place: Place): ListColumn {
  const within = itemPlace(place, type.kind, list.offsets);
  const items = conformColumn(list.items as FlatColumn, itemType(type), within);
  const conformed = { ...list, type, items };
  if (type.kind === 'map') checkMapKeys(conformed, place);
  else if (!type.containsNull) checkNotNull(items, null, within);
  return conformed;
}

function conformLeaf(column: FlatColumn, type: DataType, place: Place): FlatColumn {
  // A cast trusts the precision that a column declares, and Arrow does not enforce it.
  if (column.type.kind === 'decimal') checkPrecision(column as FixedColumn, column.type, place);
  if (column.type.kind === 'double' && !isFloating(type)) checkSafeIntegers(column as FixedColumn, place);
  try {
    return cast(column, type, 'exact') as FlatColumn;
  } catch (error) {
    if (!(error instanceof CastError)) throw error;
    throw new Misfit(place, error.row, `${error.message} Correct the value, or change the type of the column.`);
  }
}
