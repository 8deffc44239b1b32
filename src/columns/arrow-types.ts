import * as arrow from 'apache-arrow';
import {
  arrayOf,
  BINARY,
  BOOLEAN,
  BYTE,
  DATE,
  type DataType,
  DOUBLE,
  decimal,
  type Field,
  FLOAT,
  field,
  INTEGER,
  LONG,
  MAX_DECIMAL_PRECISION,
  MAX_NESTING,
  mapOf,
  SHORT,
  STRING,
  structOf,
  TIMESTAMP,
  TIMESTAMP_NTZ,
  VARIANT,
  VOID,
} from '../model/types.ts';
import { columnError, fieldPlace, type Place } from './place.ts';
import { EXTENSION_NAME, VARIANT_EXTENSION } from './to-arrow.ts';

export function fieldFromArrow({ name, type, nullable, metadata }: arrow.Field, parent: Place, depth = 0): Field {
  const tagged = metadata.get(EXTENSION_NAME) === VARIANT_EXTENSION;
  return field(name, tagged ? VARIANT : typeFromArrow(type, fieldPlace(parent, name), depth), nullable);
}

/** The narrowest type that holds an Arrow type's values. It goes by `typeId`, so any copy of the package will do. */
export function typeFromArrow(type: arrow.DataType, place: Place, depth = 0): DataType {
  if (depth > MAX_NESTING) {
    throw columnError(place, `Types may nest ${MAX_NESTING} deep at most. Flatten the column.`, 'LimitExceeded');
  }
  const child = (nested: arrow.Field) => fieldFromArrow(nested, place, depth + 1);
  switch (type.typeId) {
    case arrow.Type.Null:
      return VOID;
    case arrow.Type.Bool:
      return BOOLEAN;
    case arrow.Type.Int: {
      const { bitWidth, isSigned } = type as arrow.Int;
      const bits = isSigned ? bitWidth : bitWidth * 2;
      return bits === 8 ? BYTE : bits === 16 ? SHORT : bits === 32 ? INTEGER : LONG;
    }
    case arrow.Type.Float:
      return (type as arrow.Float).precision === arrow.Precision.DOUBLE ? DOUBLE : FLOAT;
    case arrow.Type.Decimal: {
      const { precision, scale } = type as arrow.Decimal;
      if (scale < 0 || scale > MAX_DECIMAL_PRECISION) break;
      return decimal(Math.min(Math.max(precision, scale), MAX_DECIMAL_PRECISION), scale);
    }
    case arrow.Type.Utf8:
    case arrow.Type.LargeUtf8:
    case arrow.Type.Utf8View:
      return STRING;
    case arrow.Type.Binary:
    case arrow.Type.LargeBinary:
    case arrow.Type.BinaryView:
    case arrow.Type.FixedSizeBinary:
      return BINARY;
    case arrow.Type.Date:
      return DATE;
    case arrow.Type.Timestamp:
      return (type as arrow.Timestamp).timezone ? TIMESTAMP : TIMESTAMP_NTZ;
    case arrow.Type.List:
    case arrow.Type.LargeList:
    case arrow.Type.FixedSizeList: {
      const element = child(type.children[0]);
      return arrayOf(element.type, element.nullable);
    }
    case arrow.Type.Map: {
      const [key, value] = (type.children[0].type as arrow.Struct).children.map(child);
      return mapOf(key.type, value.type, value.nullable);
    }
    case arrow.Type.Struct:
      return structOf(type.children.map(child));
    case arrow.Type.Dictionary:
      return typeFromArrow((type as arrow.Dictionary).dictionary, place, depth);
  }
  throw columnError(
    place,
    `Tables have no type for Arrow's ${type}. Convert it to a number or a string.`,
    'Unsupported',
  );
}
