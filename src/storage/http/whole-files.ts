import type { Bytes } from '../store.ts';

const CAPACITY = 128 * 2 ** 20;

interface Kept {
  readonly content: Promise<Bytes | undefined>;
  size: number;
}

/** The files that had to be downloaded whole for the sake of a range, kept for the ranges that follow. */
export class WholeFiles {
  /** The least recently used comes first. */
  readonly #kept = new Map<string, Kept>();

  /** Resolves to `undefined` when the download that was under way gave no file. */
  get(path: string): Promise<Bytes | undefined> | undefined {
    const kept = this.#kept.get(path);
    if (kept && this.#kept.delete(path)) this.#kept.set(path, kept);
    return kept?.content;
  }

  has(path: string): boolean {
    return this.#kept.has(path);
  }

  keep(path: string, download: Promise<Bytes | undefined>): void {
    const settle = (bytes: Bytes | undefined) => {
      if (this.#kept.get(path) !== kept) return bytes;
      if (bytes === undefined) this.#kept.delete(path);
      else this.#admit(kept, bytes.length);
      return bytes;
    };
    const kept: Kept = { size: 0, content: download.then(settle, () => settle(undefined)) };
    this.#kept.set(path, kept);
  }

  clear(): void {
    this.#kept.clear();
  }

  /** The newcomer stays even when it alone is past the capacity, or each of its ranges would download it again. */
  #admit(newcomer: Kept, size: number): void {
    newcomer.size = size;
    let total = [...this.#kept.values()].reduce((sum, kept) => sum + kept.size, 0);
    for (const [path, kept] of this.#kept) {
      if (total <= CAPACITY) return;
      if (kept === newcomer || kept.size === 0) continue;
      this.#kept.delete(path);
      total -= kept.size;
    }
  }
}
