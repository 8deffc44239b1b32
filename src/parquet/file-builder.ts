import { encodeThrift, type ThriftFields } from '../codecs/thrift.ts';
import { release } from '../columns/release.ts';
import type { Bytes } from '../storage/store.ts';

const MAGIC = new TextEncoder().encode('PAR1');

/** Lays out a Parquet file from ready-made pieces. */
export class FileBuilder {
  readonly #pieces: Uint8Array[] = [MAGIC];
  readonly #allocate: (size: number) => Bytes;
  #size = MAGIC.length;

  constructor(allocate = (size: number): Bytes => new Uint8Array(size)) {
    this.#allocate = allocate;
  }

  /** Gives the offset at which the bytes will be. */
  append(bytes: Uint8Array): bigint {
    this.#pieces.push(bytes);
    this.#size += bytes.length;
    return BigInt(this.#size - bytes.length);
  }

  /** `spent` are buffers that one piece each lies in. They are freed as the file fills, so that it is never held twice. */
  finish(fileMetaData: ThriftFields, spent?: ReadonlySet<ArrayBufferLike>): Bytes {
    const footer = encodeThrift(fileMetaData);
    for (const piece of [footer, new Uint8Array(Uint32Array.of(footer.length).buffer), MAGIC]) this.append(piece);
    const file = this.#allocate(this.#size);
    let at = 0;
    for (const piece of this.#pieces) {
      file.set(piece, at);
      at += piece.length;
      if (spent?.has(piece.buffer)) release([piece.buffer as ArrayBuffer]);
    }
    return file;
  }
}
