import { isValid } from '../../columns/bitmap.ts';
import type { BytesColumn } from '../../columns/column.ts';
import { magnitude } from '../../columns/decimal.ts';
import { parseTimestamp } from '../../columns/temporal.ts';
import { parseScalar } from '../../columns/text.ts';
import { type DataType, type Field, isNested, type Scalar, storedName } from '../../model/types.ts';
import { countAt, findMember, keyOf, NOT_FOUND, textAt } from './json-scan.ts';
import { typeChangesOf } from './type-widening.ts';

export type Section = 'numRecords' | 'tightBounds' | 'minValues' | 'maxValues' | 'nullCount';

/** Reads the protocol's per-file statistics out of a column of their JSON, one table column at a time. */
export class StatisticsReader {
  readonly #json: BytesColumn;
  readonly #sections = new Map<Section, Int32Array>();

  constructor(json: BytesColumn) {
    this.#json = json;
  }

  /** NaN where a file does not say. */
  counts(section: 'numRecords' | 'nullCount', path: readonly Field[] = []): Float64Array {
    const { bytes, offsets } = this.#json;
    const starts = this.#find(section, path);
    const counts = new Float64Array(starts.length);
    for (let row = 0; row < counts.length; row++) counts[row] = countAt(bytes, starts[row], offsets[row + 1]);
    return counts;
  }

  /** Null where a file has no bound that can be trusted. */
  bounds(section: 'minValues' | 'maxValues', path: readonly Field[]): Scalar[] {
    return this.#parse(section, path, boundParser(path[path.length - 1], section === 'maxValues'));
  }

  /** The values just as their writers recorded them. */
  recorded(section: Section, path: readonly Field[], type: DataType): Scalar[] {
    return this.#parse(section, path, (text) => parseScalar(type, text));
  }

  #parse(section: Section, path: readonly Field[], parse: (text: string) => Scalar | undefined): Scalar[] {
    const { bytes, offsets } = this.#json;
    return Array.from(this.#find(section, path), (start, row) => {
      const text = textAt(bytes, start, offsets[row + 1]);
      return text === undefined ? null : (parse(text) ?? null);
    });
  }

  #find(section: Section, path: readonly Field[]): Int32Array {
    const { offsets, validity, length } = this.#json;
    let starts = this.#sections.get(section);
    if (starts === undefined) {
      const objects = offsets.slice(0, length).map((start, row) => (isValid(validity, row) ? start : NOT_FOUND));
      starts = this.#descend(objects, section);
      this.#sections.set(section, starts);
    }
    return path.reduce((objects, field) => this.#descend(objects, storedName(field)), starts);
  }

  #descend(objects: Int32Array, name: string): Int32Array {
    const { bytes, offsets } = this.#json;
    const key = keyOf(name);
    return objects.map((start, row) => findMember(bytes, start, offsets[row + 1], key));
  }
}

export const HIGHEST_CHARACTER = '\u{10ffff}';
/** What is left of a character that was cut in two, and tie-breakers that are lower than what they replaced. */
const MARK_OF_A_CUT = /[\u007f\ufffd\ud800-\udbff]{1,2}$/;
/** Until 1972 some zones were offset by seconds, which Spark leaves out when it writes a bound in local time. */
const LAST_ODD_OFFSET = 94_694_400_000_000n;
const DIGITS_OF_A_DOUBLE = 10n ** 15n;

/** Writers shorten and round their bounds, so each is widened until it is one again. */
function boundParser(field: Field, upper: boolean): (text: string) => Scalar | undefined {
  const { type } = field;
  const outward = (value: bigint, by: bigint) => (upper ? value + by : value - by);
  switch (type.kind) {
    case 'string':
      // A maximum may be a bare prefix.
      return (text) => text.replace(MARK_OF_A_CUT, '') + (upper ? HIGHEST_CHARACTER.repeat(2) : '');
    case 'timestamp':
    case 'timestamp_ntz':
      return (text) => {
        const micros = parseTimestamp(text, type.kind === 'timestamp' ? 'apply' : 'ignore');
        if (micros === undefined) return undefined;
        if (micros < LAST_ODD_OFFSET && /[+-]\d\d:\d\d$/.test(text)) return outward(micros, 60_001_000n);
        return upper ? micros + 999n : micros;
      };
    case 'decimal':
      return (text) => {
        const unscaled = parseScalar(type, text) as bigint | undefined;
        if (unscaled === undefined) return undefined;
        // Some writers pass decimals through a double.
        const bound = outward(unscaled, magnitude(unscaled) / DIGITS_OF_A_DOUBLE);
        return magnitude(bound) < 10n ** BigInt(type.precision) ? bound : undefined;
      };
    case 'float':
    case 'double': {
      // The shortest text of a float names another number when it is read as a double.
      const wasFloat = typeChangesOf(field).some(({ fromType }) => fromType === 'float');
      return (text) => {
        const bound = parseScalar(type, text) as number | undefined;
        if (bound === undefined || Number.isNaN(bound)) return undefined;
        return wasFloat ? Math[upper ? 'max' : 'min'](bound, Math.fround(bound)) : bound;
      };
    }
    default:
      return (text) => (type.kind === 'binary' || isNested(type) ? undefined : parseScalar(type, text));
  }
}
