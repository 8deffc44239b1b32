/** What a schema asks of values beyond their type. Each check takes a normalized column. */
import { messageOf } from '../model/errors.ts';
import { type DecimalType, decimal, type Field, fieldsOf, MAX_DECIMAL_PRECISION, typeName } from '../model/types.ts';
import { bitAt, isValid } from './bitmap.ts';
import type { BytesColumn, Column, FixedColumn, Validity } from './column.ts';
import { pow10 } from './decimal.ts';
import { UNSAFE_INTEGER } from './from-leaves.ts';
import { columnError, fieldPlace, itemPlace, Misfit, type Place } from './place.ts';
import { columnOf, scalarReader } from './scalars.ts';
import { showScalar } from './text.ts';
import { decodeVariant } from './variant/decode.ts';
import { keysOf, perMetadata } from './variant/layout.ts';
import { compareWords, wordsOf } from './words.ts';

/** Refuses a null wherever the parent is present. */
export function checkNotNull({ validity, length }: Column, parent: Validity, place: Place): void {
  if (validity === null) return;
  for (let row = 0; row < length; row++) {
    if (bitAt(validity, row) || !isValid(parent, row)) continue;
    throw new Misfit(
      place,
      row,
      'The value is null or missing, but it is NOT NULL. Give it a value.',
      'ConstraintViolation',
    );
  }
}

export function checkPrecision(column: FixedColumn, type: DecimalType, place: Place): void {
  const widest = decimal(MAX_DECIMAL_PRECISION, type.scale);
  const largest = pow10(type.precision) - 1n;
  const bounds = wordsOf((columnOf(widest, [-largest, largest]) as FixedColumn).values);
  const words = wordsOf(column.values);
  for (let row = 0; row < column.length; row++) {
    const fits = compareWords(words, row, bounds, 0, 4) >= 0 && compareWords(words, row, bounds, 1, 4) <= 0;
    if (fits || !isValid(column.validity, row)) continue;
    const shown = showScalar(widest, scalarReader({ ...column, type: widest })(row));
    throw new Misfit(place, row, `${shown} has too many digits for ${typeName(type)}. Correct it, or widen the type.`);
  }
}

/** For doubles on their way into an exact type. */
export function checkSafeIntegers({ values, validity }: FixedColumn, place: Place): void {
  const doubles = values as Float64Array;
  for (let row = 0; row < doubles.length; row++) {
    if (Math.abs(doubles[row]) > Number.MAX_SAFE_INTEGER && isValid(validity, row)) {
      throw new Misfit(place, row, `${UNSAFE_INTEGER}, as ${doubles[row]} may have. Use an Int64 or decimal column.`);
    }
  }
}

/** Refuses bytes that would make the table unreadable. */
export function checkVariants(column: Column, place: Place): void {
  const partsAt = scalarReader(column) as (row: number) => [Uint8Array, Uint8Array] | null;
  const keysIn = perMetadata(keysOf);
  for (let row = 0; row < column.length; row++) {
    const parts = partsAt(row);
    try {
      if (parts) decodeVariant(keysIn(parts[0]), parts[1], () => null);
    } catch (error) {
      throw new Misfit(place, row, messageOf(error));
    }
  }
}

/** Spark stores CHAR and VARCHAR as STRING, and keeps the field's whole declared type under this key. */
const DECLARED_TYPE = '__CHAR_VARCHAR_TYPE_STRING';

/** Each string type in a declared type such as `struct<a:varchar(5),b:array<string>>`. */
const STRING_TYPE = /(?<=^|[<,:] ?)(?:string|(?:var)?char\((\d+)\))(?= collate |[,>]|$)/gi;

export function checkLengths(column: Column, { metadata }: Field, place: Place): void {
  const declared = metadata?.[DECLARED_TYPE];
  if (typeof declared !== 'string') return;
  const types = [...declared.matchAll(STRING_TYPE)];
  const leaves = stringLeaves(column, place);
  if (types.length !== leaves.length) {
    const problem = `Its declared type ${declared} disagrees with ${typeName(column.type)}, so lengths cannot be checked.`;
    throw columnError(place, problem, 'Unsupported');
  }
  for (const [i, [name, limit]] of types.entries()) {
    if (limit !== undefined) checkLength(...leaves[i], Number(limit), name.toUpperCase());
  }
}

function stringLeaves(column: Column, place: Place): [BytesColumn, Place][] {
  const { type } = column;
  if (column.layout === 'list') {
    return stringLeaves(column.items, itemPlace(place, type.kind as 'array' | 'map', column.offsets));
  }
  if (column.layout === 'struct') {
    return fieldsOf(type).flatMap(({ name }, i) => stringLeaves(column.children[i], fieldPlace(place, name)));
  }
  return type.kind === 'string' ? [[column as BytesColumn, place]] : [];
}

function checkLength(column: BytesColumn, place: Place, limit: number, name: string): void {
  const { offsets, bytes, validity, type } = column;
  for (let row = 0; row < column.length; row++) {
    if (offsets[row + 1] - offsets[row] <= limit || !isValid(validity, row)) continue;
    let characters = 0;
    // Every byte but a continuation byte starts a character.
    for (let at = offsets[row]; at < offsets[row + 1]; at++) if (bytes[at] >>> 6 !== 2) characters++;
    if (characters <= limit) continue;
    const problem = `${showScalar(type, scalarReader(column)(row))} has ${characters} characters, too many for ${name}.`;
    throw new Misfit(place, row, `${problem} Shorten it.`, 'ConstraintViolation');
  }
}
