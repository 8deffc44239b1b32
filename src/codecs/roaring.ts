/** Roaring bitmaps, as github.com/RoaringBitmap/RoaringFormatSpec lays them out. */
import { LakeError } from '../model/errors.ts';

const COOKIE_WITHOUT_RUNS = 12346;
const COOKIE_WITH_RUNS = 12347;
/** A bitmap with runs lists its containers' offsets only from this many containers on. */
const OFFSETS_FROM = 4;
const LARGEST_ARRAY = 4096;
const BITSET_BYTES = 8192;

/** The values that share their upper 16 bits, `key`. */
interface Container {
  readonly kind: 'array' | 'bitset' | 'runs';
  readonly key: number;
  readonly cardinality: number;
  readonly byteLength: number;
}

interface StoredContainer extends Container {
  readonly offset: number;
}

const corrupt = (problem: string) => new LakeError('CorruptTable', `A Roaring bitmap is malformed: ${problem}.`);

const viewOf = (bytes: Uint8Array) => new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);

function need(view: DataView, end: number): void {
  if (end > view.byteLength) throw corrupt('it is cut short');
}

function plainLayout(cardinality: number): Pick<Container, 'kind' | 'byteLength'> {
  if (cardinality > LARGEST_ARRAY) return { kind: 'bitset', byteLength: BITSET_BYTES };
  return { kind: 'array', byteLength: 2 * cardinality };
}

const runsLayout = (runs: number) => ({ kind: 'runs', byteLength: 2 + 4 * runs }) as const;

/** Where the parts of a 32-bit bitmap's header lie, from its start. */
function headerLayout(count: number, hasRuns: boolean) {
  const descriptions = hasRuns ? 4 + ((count + 7) >>> 3) : 8;
  const offsets = descriptions + 4 * count;
  const hasOffsets = !hasRuns || count >= OFFSETS_FROM;
  return { descriptions, offsets, hasOffsets, end: hasOffsets ? offsets + 4 * count : offsets };
}

/** The ascending values of a bitmap in the portable 64-bit format, of which there may be `limit` at most. */
export function decodeRoaring64(bytes: Uint8Array, limit: number): Uint32Array {
  const view = viewOf(bytes);
  need(view, 8);
  const buckets = Number(view.getBigUint64(0, true));
  let positions: Uint32Array = new Uint32Array();
  for (let bucket = 0, offset = 8, lastKey = -1; bucket < buckets; bucket++) {
    need(view, offset + 4);
    const key = view.getUint32(offset, true);
    if (key <= lastKey) throw corrupt('its buckets are out of order');
    const { containers, end } = readHeader(view, offset + 4);
    if (key === 0) positions = readValues(view, containers, limit);
    else if (containers.length > 0) throw corrupt('it holds a row position past 2^32');
    [offset, lastKey] = [end, key];
  }
  return positions;
}

/** The ascending values of the 32-bit bitmap at `offset`, `limit` at most, and the offset that follows it. */
export function readRoaring32(bytes: Uint8Array, offset: number, limit: number): { values: Uint32Array; end: number } {
  const view = viewOf(bytes);
  const { containers, end } = readHeader(view, offset);
  return { values: readValues(view, containers, limit), end };
}

function readHeader(view: DataView, start: number): { containers: StoredContainer[]; end: number } {
  need(view, start + 8);
  const hasRuns = view.getUint16(start, true) === COOKIE_WITH_RUNS;
  if (!hasRuns && view.getUint32(start, true) !== COOKIE_WITHOUT_RUNS) throw corrupt('its cookie is unknown');
  const count = hasRuns ? view.getUint16(start + 2, true) + 1 : view.getUint32(start + 4, true);
  const header = headerLayout(count, hasRuns);
  let offset = start + header.end;
  need(view, offset);
  const containers: StoredContainer[] = [];
  for (let i = 0; i < count; i++) {
    const key = view.getUint16(start + header.descriptions + 4 * i, true);
    const cardinality = view.getUint16(start + header.descriptions + 4 * i + 2, true) + 1;
    if (i > 0 && key <= containers[i - 1].key) throw corrupt('its containers are out of order');
    need(view, offset + 2);
    const isRuns = hasRuns && (view.getUint8(start + 4 + (i >>> 3)) >>> (i & 7)) & 1;
    const layout = isRuns ? runsLayout(view.getUint16(offset, true)) : plainLayout(cardinality);
    const container = { ...layout, key, cardinality, offset };
    offset += layout.byteLength;
    need(view, offset);
    if (isRuns && countInRuns(view, container) !== cardinality) throw miscounted();
    containers.push(container);
  }
  return { containers, end: offset };
}

const miscounted = () => corrupt('a container does not hold the values that its header counts');

function countInRuns(view: DataView, { offset, byteLength }: StoredContainer): number {
  let count = 0;
  for (let at = offset + 2; at < offset + byteLength; at += 4) count += view.getUint16(at + 2, true) + 1;
  return count;
}

function readValues(view: DataView, containers: readonly StoredContainer[], limit: number): Uint32Array {
  const total = containers.reduce((sum, { cardinality }) => sum + cardinality, 0);
  if (total > limit) throw corrupt(`it holds ${total} values where ${limit} at most are expected`);
  const values = new Uint32Array(total);
  let filled = 0;
  for (const container of containers) {
    const part = values.subarray(filled, filled + container.cardinality);
    if (readContainer(view, container, part) !== part.length) throw miscounted();
    if (part[part.length - 1] >>> 16 !== container.key || !ascends(part)) throw corrupt('its values are out of order');
    filled += part.length;
  }
  return values;
}

/** Fills `values`, and says how many the container holds. */
function readContainer(
  view: DataView,
  { kind, key, offset, byteLength }: StoredContainer,
  values: Uint32Array,
): number {
  const base = key * 0x10000;
  const end = offset + byteLength;
  let count = 0;
  if (kind === 'array') {
    for (let at = offset; at < end; at += 2) values[count++] = base + view.getUint16(at, true);
  } else if (kind === 'runs') {
    for (let at = offset + 2; at < end; at += 4) {
      const first = base + view.getUint16(at, true);
      for (let value = first, last = first + view.getUint16(at + 2, true); value <= last; ) values[count++] = value++;
    }
  } else {
    for (let at = offset; at < end; at += 4) {
      for (let word = view.getInt32(at, true); word !== 0; word &= word - 1) {
        values[count++] = base + (at - offset) * 8 + 31 - Math.clz32(word & -word);
      }
    }
  }
  return count;
}

function ascends(values: Uint32Array): boolean {
  for (let i = 1; i < values.length; i++) if (values[i] <= values[i - 1]) return false;
  return true;
}

/** Strictly ascending positions in the portable 64-bit format, each container in its smallest form. */
export function encodeRoaring64(positions: Uint32Array): Uint8Array {
  if (!ascends(positions)) throw new LakeError('Internal', 'The positions of a Roaring bitmap must ascend.');
  if (positions.length === 0) return new Uint8Array(8);
  const containers = planContainers(positions);
  const hasRuns = containers.some(({ kind }) => kind === 'runs');
  const header = headerLayout(containers.length, hasRuns);
  const size = containers.reduce((sum, { byteLength }) => sum + byteLength, header.end);
  // One bucket, whose key is 0.
  const bytes = new Uint8Array(12 + size);
  bytes[0] = 1;
  const view = new DataView(bytes.buffer, 12);
  view.setUint16(0, hasRuns ? COOKIE_WITH_RUNS : COOKIE_WITHOUT_RUNS, true);
  if (hasRuns) view.setUint16(2, containers.length - 1, true);
  else view.setUint32(4, containers.length, true);
  let offset = header.end;
  let written = 0;
  for (const [i, { kind, key, cardinality, byteLength }] of containers.entries()) {
    if (kind === 'runs') setBit(view, 4, i);
    view.setUint16(header.descriptions + 4 * i, key, true);
    view.setUint16(header.descriptions + 4 * i + 2, cardinality - 1, true);
    if (header.hasOffsets) view.setUint32(header.offsets + 4 * i, offset, true);
    writeContainer(view, offset, kind, positions.subarray(written, written + cardinality));
    offset += byteLength;
    written += cardinality;
  }
  return bytes;
}

function planContainers(positions: Uint32Array): Container[] {
  const containers: Container[] = [];
  for (let start = 0, end = 0; start < positions.length; start = end) {
    const key = positions[start] >>> 16;
    let runs = 1;
    for (end++; end < positions.length && positions[end] >>> 16 === key; end++) {
      if (positions[end] !== positions[end - 1] + 1) runs++;
    }
    const [plain, inRuns] = [plainLayout(end - start), runsLayout(runs)];
    containers.push({ ...(inRuns.byteLength < plain.byteLength ? inRuns : plain), key, cardinality: end - start });
  }
  return containers;
}

function writeContainer(view: DataView, offset: number, kind: Container['kind'], values: Uint32Array): void {
  if (kind === 'array') {
    for (let i = 0; i < values.length; i++) view.setUint16(offset + 2 * i, values[i], true);
  } else if (kind === 'bitset') {
    for (let i = 0; i < values.length; i++) setBit(view, offset, values[i] & 0xffff);
  } else {
    let runs = 0;
    for (let first = 0, last = 0; first < values.length; first = ++last, runs++) {
      while (values[last + 1] === values[last] + 1) last++;
      view.setUint16(offset + 2 + 4 * runs, values[first], true);
      view.setUint16(offset + 4 + 4 * runs, last - first, true);
    }
    view.setUint16(offset, runs, true);
  }
}

function setBit(view: DataView, offset: number, bit: number): void {
  const at = offset + (bit >>> 3);
  view.setUint8(at, view.getUint8(at) | (1 << (bit & 7)));
}
