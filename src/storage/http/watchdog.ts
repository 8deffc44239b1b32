/** The timer of one request. */
interface Watch {
  /** Reports that the response or a part of its body has come. */
  progress(): void;
  end(): void;
}

interface Watched {
  lastProgress: number;
  answered: boolean;
}

const LONGEST_TIMER = 2 ** 31 - 1;

/**
 * Finds the requests that have stalled. Over HTTP/1.1 a browser holds all but six requests in a queue that cannot be
 * seen, so a request with no response yet also lives on the progress of those that were sent before it.
 */
export class Watchdog {
  /** Oldest first. */
  readonly #watched = new Set<Watched>();

  watch(timeout: number, onStall: () => void): Watch {
    const own: Watched = { lastProgress: performance.now(), answered: false };
    let timer: ReturnType<typeof setTimeout> | undefined;
    const check = () => {
      const left = own.lastProgress + timeout - performance.now();
      if (left > 0) timer = setTimeout(check, Math.min(left, LONGEST_TIMER));
      else onStall();
    };
    this.#watched.add(own);
    check();
    return {
      progress: () => this.#progress(own),
      end: () => {
        clearTimeout(timer);
        this.#watched.delete(own);
      },
    };
  }

  #progress(own: Watched): void {
    own.answered = true;
    own.lastProgress = performance.now();
    let isLater = false;
    for (const other of this.#watched) {
      if (isLater && !other.answered) other.lastProgress = own.lastProgress;
      isLater ||= other === own;
    }
  }
}
