import type { Context } from '../model/context.ts';
import { LakeError, located } from '../model/errors.ts';
import type { ByteRange, Bytes, Store } from '../storage/store.ts';
import { type Chunk, type Footer, parseFooter, type RowGroup } from './footer.ts';
import { leavesOf, type Projection } from './projection.ts';

/** A column chunk with its pages in hand. */
export interface FetchedChunk extends Pick<Chunk, 'codec' | 'valueCount' | 'uncompressedSize' | 'coded'> {
  readonly bytes: Bytes;
}

/** Chunks by the number of their leaf column. Their buffers belong to nobody else. */
export type FetchedChunks = ReadonlyMap<number, FetchedChunk>;

/** The end of a file that is fetched in the hope that it holds the whole footer. */
const TAIL_BYTES = 64 * 1024;
/** A file this small costs less to fetch whole than to come back to. */
const SMALL_FILE_BYTES = 128 * 1024;
const MAX_FOOTER_BYTES = 256 * 1024 * 1024;
/** The footer's length and the magic number. */
const TRAILER_BYTES = 8;
/** Ranges this close are fetched as one: the bytes between cost less than another request. */
const MERGED_GAP = { local: 16 * 1024, remote: 128 * 1024 };

const decoder = new TextDecoder();
const magicOf = (tail: Uint8Array) => (tail.length < TRAILER_BYTES ? '' : decoder.decode(tail.subarray(-4)));

/** A Parquet file whose footer has been read. */
export class ParquetFile {
  readonly footer: Footer;
  readonly #source: Source;
  readonly #tail: Piece;

  private constructor(source: Source, footer: Footer, tail: Piece) {
    this.#source = source;
    this.footer = footer;
    this.#tail = tail;
  }

  /** `size` is what the log recorded. Where it is unknown or wrong, the whole file is fetched. */
  static async open(store: Store, path: string, size: number | undefined, context: Context): Promise<ParquetFile> {
    const source = new Source(store, path);
    let tail: Piece | undefined;
    if (size !== undefined && size > SMALL_FILE_BYTES) {
      const start = size - TAIL_BYTES;
      tail = { start, bytes: await source.read({ start, end: size }, context) };
    }
    if (tail === undefined || magicOf(tail.bytes) !== 'PAR1') {
      tail = { start: 0, bytes: await source.read(undefined, context) };
    }
    const end = tail.start + tail.bytes.length - TRAILER_BYTES;
    const start = end - source.explain(() => footerLength(tail, size));
    const bytes = new Uint8Array(end - start);
    if (start < tail.start) bytes.set(await source.readAll({ start, end: tail.start }, context));
    bytes.set(tail.bytes.subarray(Math.max(start - tail.start, 0), -TRAILER_BYTES), Math.max(tail.start - start, 0));
    const footer = source.explain(() => parseFooter(bytes));
    return new ParquetFile(source, footer, tail);
  }

  /** Names the file in messages. */
  get name(): string {
    return this.#source.name;
  }

  /** Fetches the chunks that some projections need from one row group. */
  async fetch(group: RowGroup, projections: readonly Projection[], context: Context): Promise<FetchedChunks> {
    const tail = this.#tail;
    const wanted = projections.flatMap(leavesOf).map(({ column }) => {
      const chunk = group.chunks[column];
      if (chunk && chunk.end <= tail.start + tail.bytes.length) return { column, chunk };
      throw new LakeError('CorruptTable', `${this.name}: Its footer points outside the file.`);
    });
    const { local, remote } = MERGED_GAP;
    const ranges = mergeRanges(
      wanted.map(({ chunk }) => chunk).filter(({ start }) => start < tail.start),
      this.#source.store.remote ? remote : local,
    );
    const pieces = await Promise.all(
      ranges.map(async (range) => ({ start: range.start, bytes: await this.#source.readAll(range, context) })),
    );
    return new Map(
      wanted.map(({ column, chunk: { start, end, codec, valueCount, uncompressedSize, coded } }) => {
        const piece = start >= tail.start ? tail : (pieces.findLast((candidate) => candidate.start <= start) as Piece);
        const view = piece.bytes.subarray(start - piece.start, end - piece.start);
        return [column, { codec, valueCount, uncompressedSize, coded, bytes: piece === tail ? view.slice() : view }];
      }),
    );
  }
}

interface Piece {
  readonly start: number;
  readonly bytes: Bytes;
}

function footerLength({ start, bytes }: Piece, recordedSize: number | undefined): number {
  const size = start + bytes.length;
  const magic = magicOf(bytes);
  if (magic === 'PARE') throw new LakeError('Unsupported', 'It uses Parquet encryption, which Lakelet does not read.');
  if (magic !== 'PAR1') {
    const cause =
      recordedSize !== undefined && size < recordedSize
        ? `It is truncated: it has ${size} of the ${recordedSize} bytes that the log records`
        : 'It is truncated, or is not Parquet';
    throw new LakeError('CorruptTable', `${cause}. Copy or upload it again.`);
  }
  const length = new DataView(bytes.buffer, bytes.byteOffset).getUint32(bytes.length - TRAILER_BYTES, true);
  if (length > size - TRAILER_BYTES) throw new LakeError('CorruptTable', 'Its footer is longer than the file.');
  if (length > MAX_FOOTER_BYTES) throw new LakeError('LimitExceeded', 'Its footer is larger than 256 MiB.');
  return length;
}

export function mergeRanges(ranges: readonly ByteRange[], gap: number): ByteRange[] {
  const merged: { start: number; end: number }[] = [];
  for (const { start, end } of ranges.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start - last.end <= gap) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}

/** Reads one file of a table, which has to be there, and names it in every failure. */
class Source {
  readonly store: Store;
  readonly name: string;
  readonly #path: string;

  constructor(store: Store, path: string) {
    this.store = store;
    this.name = `${path} in ${store.location}`;
    this.#path = path;
  }

  async read(range: ByteRange | undefined, context: Context): Promise<Bytes> {
    const bytes = await this.store.read(this.#path, { ...context, range });
    if (bytes !== undefined) return bytes;
    throw missingFile(this.store, this.#path);
  }

  async readAll(range: ByteRange, context: Context): Promise<Bytes> {
    const bytes = await this.read(range, context);
    if (bytes.length === range.end - range.start) return bytes;
    throw new LakeError('CorruptTable', `${this.name}: It is shorter than its footer says. Copy or upload it again.`);
  }

  explain<T>(parse: () => T): T {
    try {
      return parse();
    } catch (error) {
      throw located(this.name, error);
    }
  }
}

export function missingFile(store: Store, path: string): LakeError {
  return new LakeError(
    'FileNotFound',
    `${path} is missing from ${store.location}. A vacuum removes the files of old versions; ` +
      'if this version is current, the table was copied or uploaded only in part.',
  );
}
