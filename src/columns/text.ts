import type { DataType, Scalar } from '../model/types.ts';
import { formatDecimal, parseDecimal, rescale } from './decimal.ts';
import { fitUnits } from './integers.ts';
import { formatDate, formatTimestamp, parseDate, parseTimestamp } from './temporal.ts';
import { trimmed } from './trim.ts';

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

const INTEGER_TEXT = /^[+-]?0*\d{1,19}$/;
const FLOATING_TEXT = /^([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)[df]?$/i;

/** What Spark's ANSI cast makes of a string, or `undefined` where it fails. */
export function parseScalar(type: DataType, text: string): Scalar | undefined {
  switch (type.kind) {
    case 'string':
      return text;
    case 'binary':
      return encoder.encode(text);
    case 'boolean':
      if (/^(?:t|true|y|yes|1)$/i.test(trimmed(text))) return true;
      return /^(?:f|false|n|no|0)$/i.test(trimmed(text)) ? false : undefined;
    case 'byte':
    case 'short':
    case 'integer':
    case 'long':
      return INTEGER_TEXT.test(trimmed(text)) ? fitUnits(type, BigInt(trimmed(text))) : undefined;
    case 'float':
    case 'double': {
      const value = parseFloating(trimmed(text));
      return value !== undefined && type.kind === 'float' ? Math.fround(value) : value;
    }
    case 'decimal': {
      const value = parseDecimal(text);
      return value && fitUnits(type, rescale(value.unscaled, value.scale, type.scale));
    }
    case 'date':
      return parseDate(text);
    case 'timestamp':
      return parseTimestamp(text);
    case 'timestamp_ntz':
      return parseTimestamp(text, 'ignore');
    default:
      return undefined;
  }
}

function parseFloating(text: string): number | undefined {
  const parts = FLOATING_TEXT.exec(text);
  if (parts) return Number(parts[1]);
  if (/^[+-]?inf(?:inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  return /^nan$/i.test(text) || /^[+-]NaN$/.test(text) ? Number.NaN : undefined;
}

/** What Spark's cast to STRING makes of a value. A null, which is met inside nested values, is `null`. */
export function formatScalar(type: DataType, scalar: Scalar): string {
  if (scalar === null) return 'null';
  switch (type.kind) {
    case 'binary':
      return decoder.decode(scalar as Uint8Array);
    case 'float':
      return formatFloating(scalar as number, shortestFloat(scalar as number));
    case 'double':
      return formatFloating(scalar as number, scalar as number);
    case 'decimal':
      return formatDecimal(scalar as bigint, type.scale);
    case 'date':
      return formatDate(scalar as number);
    case 'timestamp':
    case 'timestamp_ntz':
      return formatTimestamp(scalar as bigint);
    case 'array':
      return `[${(scalar as Scalar[]).map((item) => formatScalar(type.element, item)).join(', ')}]`;
    case 'map': {
      const entry = ([key, value]: Scalar[]) => `${formatScalar(type.key, key)} -> ${formatScalar(type.value, value)}`;
      return `{${(scalar as Scalar[][]).map(entry).join(', ')}}`;
    }
    case 'struct':
      return `{${type.fields.map((child, i) => formatScalar(child.type, (scalar as Scalar[])[i])).join(', ')}}`;
    default:
      return String(scalar);
  }
}

/** The double with the fewest digits that stands for a float: 0.1 for 0.10000000149011612. */
export function shortestFloat(float: number): number {
  for (let digits = 1; digits <= 9 && float !== 0; digits++) {
    const candidate = Number(float.toPrecision(digits));
    if (Math.fround(candidate) === float) return candidate;
  }
  return float;
}

/** Java's notation: always a digit after the point, and an exponent outside 0.001 to 10,000,000. */
function formatFloating(value: number, shortest: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? '-0.0' : '0.0';
  const size = Math.abs(shortest);
  if (size >= 1e-3 && size < 1e7) return Number.isInteger(shortest) ? `${shortest}.0` : String(shortest);
  const text = shortest.toExponential();
  return (text.includes('.') ? text : value.toExponential(1)).replace(/e\+?/, 'E');
}

const SHOWN_CHARACTERS = 60;

/** A value as an error message shows it: short, and quoted where it is a string. */
export function showScalar(type: DataType, scalar: Scalar): string {
  const text = formatScalar(type, scalar);
  const short = text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
  return type.kind === 'string' && scalar !== null ? `'${short}'` : short;
}
