import { isDatetime } from '../columns/cast-scalar.ts';
import { bitsOf } from '../columns/integers.ts';
import {
  arrayOf,
  type DataType,
  type DecimalType,
  DOUBLE,
  decimal,
  field,
  type IntegerKind,
  isFloating,
  isInteger,
  isNested,
  isNumeric,
  LONG,
  MAX_DECIMAL_PRECISION,
  mapOf,
  sameType,
  structOf,
  VOID,
} from '../model/types.ts';

const DIGITS: Record<IntegerKind, number> = { byte: 3, short: 5, integer: 10, long: 20 };

/** The decimal that Spark takes an integer type for. */
export const asDecimal = (type: DataType): DecimalType =>
  type.kind === 'decimal' ? type : decimal(DIGITS[type.kind as IntegerKind], 0);

/** The type in which Spark, in ANSI mode, lets values of two types meet, if there is one. */
export function widerType(a: DataType, b: DataType): DataType | undefined {
  if (a.kind === 'void' || b.kind === 'void') return a.kind === 'void' ? b : a;
  if (isNested(a) || isNested(b)) return widerNested(a, b);
  if (a.kind === b.kind && a.kind !== 'decimal') return a;
  if (a.kind === 'string' || b.kind === 'string') {
    const other = a.kind === 'string' ? b : a;
    return isInteger(other) ? LONG : isNumeric(other) ? DOUBLE : other;
  }
  if (isDatetime(a) && isDatetime(b)) return a.kind === 'timestamp' || b.kind === 'date' ? a : b;
  if (!isNumeric(a) || !isNumeric(b)) return undefined;
  if (isFloating(a) || isFloating(b)) return DOUBLE;
  if (isInteger(a) && isInteger(b)) return bitsOf(a) > bitsOf(b) ? a : b;
  return widerDecimal(asDecimal(a), asDecimal(b));
}

/** Where 38 digits cannot hold both, digits after the point give way. */
function widerDecimal(a: DecimalType, b: DecimalType): DecimalType {
  const whole = Math.max(a.precision - a.scale, b.precision - b.scale);
  const scale = Math.min(Math.max(a.scale, b.scale), MAX_DECIMAL_PRECISION - whole);
  return decimal(whole + scale, scale);
}

function widerNested(a: DataType, b: DataType): DataType | undefined {
  if (a.kind === 'array' && b.kind === 'array') {
    const element = widerType(a.element, b.element);
    return element && arrayOf(element);
  }
  if (a.kind === 'map' && b.kind === 'map') {
    const [key, value] = [widerType(a.key, b.key), widerType(a.value, b.value)];
    return key && value && mapOf(key, value);
  }
  if (a.kind === 'struct' && b.kind === 'struct' && a.fields.length === b.fields.length) {
    const types = a.fields.map(({ type }, i) => widerType(type, b.fields[i].type));
    if (types.every((type) => type !== undefined))
      return structOf(types.map((type, i) => field(a.fields[i].name, type)));
  }
  return a.kind === 'variant' && b.kind === 'variant' ? a : undefined;
}

/** The type in which all of these values meet, if there is one. */
export function commonType(values: readonly { readonly type: DataType }[]): DataType | undefined {
  return values.reduce<DataType | undefined>((common, { type }) => common && widerType(common, type), VOID);
}

/** Whether a function that takes `to` accepts `from`, casting it unasked. */
export function coerces(from: DataType, to: DataType): boolean {
  if (from.kind === 'void' || sameType(from, to)) return true;
  if (isNested(from) || isNested(to)) return false;
  if (from.kind === 'string' || to.kind === 'string') return true;
  return (isNumeric(from) && isNumeric(to)) || (isDatetime(from) && isDatetime(to));
}
