const abortHandlers = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls `handler` on an abort, until the function that it returns is called. All handlers of a signal share one
 * listener: a query has thousands of reads, and Node warns of a leak from the eleventh.
 */
export function onAbort(signal: AbortSignal | undefined, handler: () => void): () => void {
  if (signal === undefined) return () => {};
  if (signal.aborted) handler();
  const handlers = abortHandlers.get(signal) ?? new Set();
  if (!abortHandlers.has(signal)) {
    abortHandlers.set(signal, handlers);
    signal.addEventListener('abort', () => {
      for (const each of handlers) each();
    });
  }
  handlers.add(handler);
  return () => handlers.delete(handler);
}

/** Stops waiting for `promise` on an abort, and rejects with the signal's reason. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (signal === undefined) return promise;
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(signal.reason));
    promise.then(resolve, reject).finally(stopListening);
  });
}

export async function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    await abortable(new Promise((resolve) => (timer = setTimeout(resolve, milliseconds))), signal);
  } finally {
    clearTimeout(timer);
  }
}

/** Runs a bounded number of tasks at once, and the others in the order they came. */
export class Limiter {
  #free: number;
  readonly #waiting = new Set<() => void>();

  constructor(slots: number) {
    this.#free = slots;
  }

  async run<T>(task: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    if (this.#free > 0) this.#free--;
    else await this.#turn(signal);
    try {
      return await task();
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#free++;
    }
  }

  #turn(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const start = () => {
        this.#waiting.delete(start);
        stopListening();
        resolve();
      };
      const stopListening = onAbort(signal, () => {
        this.#waiting.delete(start);
        reject(signal?.reason);
      });
      this.#waiting.add(start);
    });
  }
}
