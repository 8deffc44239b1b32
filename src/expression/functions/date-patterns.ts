import { isDatetime } from '../../columns/cast-scalar.ts';
import {
  type CivilDate,
  checkedDaysOf,
  civilOf,
  dayOfTimestamp,
  MICROS_PER_SECOND,
  padded,
  timeOfDay,
} from '../../columns/temporal.ts';
import { showScalar } from '../../columns/text.ts';
import { zoneOffsetAt } from '../../columns/zones.ts';
import { LakeError } from '../../model/errors.ts';
import { DATE, type DataType, LONG, type Scalar, STRING, TIMESTAMP } from '../../model/types.ts';
import { dayOfYear, hourOf, midnightOf, minuteOf, quarterOf, secondOf, weekdayOf } from './calendar.ts';
import { quoted } from './like.ts';
import { checked, compiledOnce, type Definition, type Definitions, fixed, refuse } from './signature.ts';

const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const WEEKDAYS = 'Monday Tuesday Wednesday Thursday Friday Saturday Sunday'.split(' ');

const DEFAULT_PATTERN = 'yyyy-MM-dd HH:mm:ss';

/** What a text leaves out is taken from the epoch. */
const EPOCH = { year: 1970, month: 1, day: 1, hour: 0, half: 0, minute: 0, second: 0, micro: 0, offset: 0 };

interface Moment extends CivilDate {
  readonly days: number;
  readonly micros: bigint;
}

/** A run of one pattern letter, or literal text. */
interface Piece {
  write(moment: Moment): string;
  /** The regular expression that finds it, and what it tells. Absent where a piece can only be written. */
  readonly read?: { readonly source: string; readonly field?: keyof typeof EPOCH; value?(text: string): number };
}

function digits(
  width: number,
  of: (moment: Moment) => number,
  field?: keyof typeof EPOCH,
  value = Number as (text: string) => number,
): Piece {
  const source = width > 1 ? `\\d{${width}}` : '\\d\\d?';
  return { write: (moment) => padded(of(moment), width), read: field && { source, field, value } };
}

function names(
  all: readonly string[],
  width: number,
  of: (moment: Moment) => number,
  field?: keyof typeof EPOCH,
  first = 0,
): Piece {
  const shown = all.map((name) => (width < 4 ? name.slice(0, 3) : name));
  const value = (text: string) => first + shown.findIndex((name) => name.toLowerCase() === text.toLowerCase());
  return { write: (moment) => shown[of(moment) - first], read: field && { source: shown.join('|'), field, value } };
}

function yearPiece(width: number): Piece {
  if (width === 2)
    return digits(
      2,
      ({ year }) => Math.abs(year) % 100,
      'year',
      (text) => 2000 + Number(text),
    );
  const write = ({ year }: Moment) =>
    (year < 0 ? '-' : width >= 4 && year >= 10 ** width ? '+' : '') + padded(Math.abs(year), width);
  return { write, read: { source: width >= 4 ? `\\d{${width}}` : `\\d{${width},6}`, field: 'year', value: Number } };
}

const offsetPiece = (utc: string, source: string): Piece => ({
  write: () => utc,
  read: { source, field: 'offset', value: (text) => zoneOffsetAt(text.toUpperCase(), 0) ?? Number.NaN },
});

function pieceOf(letter: string, width: number): Piece | undefined {
  if (letter === 'y' && width <= 6) return yearPiece(width);
  if (letter === 'S' && width <= 9) {
    const write = ({ micros }: Moment) =>
      padded(timeOfDay(micros) % 1e6, 6)
        .padEnd(width, '0')
        .slice(0, width);
    const value = (text: string) => Number(text.padEnd(6, '0').slice(0, 6));
    return { write, read: { source: `\\d{1,${width}}`, field: 'micro', value } };
  }
  if (letter === 'M' && (width === 3 || width === 4)) return names(MONTHS, width, ({ month }) => month, 'month', 1);
  if (letter === 'E' && width <= 4) return names(WEEKDAYS, width, ({ days }) => weekdayOf(days));
  if (letter === 'a' && width === 1) return names(['AM', 'PM'], 1, ({ micros }) => +(hourOf(micros) >= 12), 'half');
  if (letter === 'D' && width <= 3) return digits(width, ({ days }) => dayOfYear(days));
  if (letter === 'Z' && width <= 3) return offsetPiece('+0000', '[+-]\\d{4}');
  if (letter === 'X' && width <= 3)
    return offsetPiece('Z', `Z|[+-]\\d\\d${['(?:\\d\\d)?', '\\d\\d', ':\\d\\d'][width - 1]}`);
  if (width > 2) return undefined;
  switch (letter) {
    case 'Q':
      return digits(width, ({ days }) => quarterOf(days));
    case 'M':
      return digits(width, ({ month }) => month, 'month');
    case 'd':
      return digits(width, ({ day }) => day, 'day');
    case 'H':
      return digits(width, ({ micros }) => hourOf(micros), 'hour');
    case 'h':
      return digits(
        width,
        ({ micros }) => hourOf(micros) % 12 || 12,
        'hour',
        (text) => (+text >= 1 && +text <= 12 ? +text % 12 : Number.NaN),
      );
    case 'm':
      return digits(width, ({ micros }) => minuteOf(micros), 'minute');
    case 's':
      return digits(width, ({ micros }) => secondOf(micros), 'second');
    default:
      return undefined;
  }
}

function unsupported(pattern: string): never {
  const letters = 'y M d H h m s S a X Z, and for formatting E D Q';
  throw new LakeError(
    'Unsupported',
    `The date pattern '${pattern}' is not supported. Use ${letters}; quote other letters.`,
  );
}

function piecesOf(pattern: string): Piece[] {
  return Array.from(
    pattern.matchAll(/([a-zA-Z])\1*|'((?:[^']|'')*)'|(['[\]{}#])|./gsu),
    ([run, letter, inQuotes, reserved]) => {
      if (letter ?? reserved) return pieceOf(run[0], run.length) ?? unsupported(pattern);
      const text = inQuotes === '' ? "'" : (inQuotes?.replaceAll("''", "'") ?? run);
      return { write: () => text, read: { source: Array.from(text, quoted).join('') } };
    },
  );
}

function formatterOf(pattern: string): (micros: bigint) => string {
  const pieces = piecesOf(pattern);
  return (micros) => {
    const days = dayOfTimestamp(micros);
    const { year, month, day } = civilOf(days);
    const moment = { year, month, day, days, micros };
    return pieces.reduce((text, piece) => text + piece.write(moment), '');
  };
}

function parserOf(pattern: string): (text: string) => bigint {
  const reads = piecesOf(pattern).map(({ read }) => read ?? unsupported(pattern));
  const regexp = new RegExp(`^${reads.map(({ source }) => `(${source})`).join('')}$`, 'iu');
  return (text) => {
    const match = regexp.exec(text);
    const fields = { ...EPOCH };
    for (const [i, { field, value }] of reads.entries())
      if (match && field && value) fields[field] = value(match[i + 1]);
    const { year, month, day, hour, half, minute, second, micro, offset } = fields;
    const days = match ? checkedDaysOf(year, month, day) : undefined;
    if (days === undefined || !(hour < 24 && minute < 60 && second < 60) || Number.isNaN(offset)) {
      return refuse(`${showScalar(STRING, text)} is not a date or time of the pattern '${pattern}'.`);
    }
    const seconds = (half ? (hour % 12) + 12 : hour) * 3600 + minute * 60 + second - offset;
    return midnightOf(days) + BigInt(seconds * 1e6 + micro);
  };
}

function formatting(from: DataType, toMicros: (value: bigint) => bigint, required: number): Definition {
  return (args) => {
    const formatter = compiledOnce(args[1], formatterOf);
    const run = (value: bigint, pattern = DEFAULT_PATTERN) => formatter(pattern)(toMicros(value));
    return fixed([from, STRING], STRING, run, required)(args);
  };
}

/** Reads a string by a pattern. A date or timestamp is taken as it is, whatever the pattern. */
function parsing(type: DataType, fromMicros: (micros: bigint) => Scalar): Definition {
  return (args) => {
    if (args[0] && isDatetime(args[0].type)) return fixed([TIMESTAMP, STRING], type, fromMicros, 1)(args);
    const parser = compiledOnce(args[1], parserOf);
    const run = (text: string, pattern = DEFAULT_PATTERN) => fromMicros(parser(pattern)(text));
    return fixed([STRING, STRING], type, run, 1)(args);
  };
}

export const DATE_PATTERNS: Definitions = {
  date_format: formatting(TIMESTAMP, (micros) => micros, 2),
  from_unixtime: formatting(LONG, (seconds) => checked(TIMESTAMP, seconds * MICROS_PER_SECOND) as bigint, 1),
  to_date: parsing(DATE, dayOfTimestamp),
  to_timestamp: parsing(TIMESTAMP, (micros) => checked(TIMESTAMP, micros)),
  'unix_timestamp to_unix_timestamp': parsing(LONG, (micros) => micros / MICROS_PER_SECOND),
};
