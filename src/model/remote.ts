import { asLakeError, type ErrorCode, LakeError } from './errors.ts';

/** Calls between threads. Comlink drops an error's code and never notices a dead worker, so both are added here. */

export type Outcome<T> =
  { readonly value: T } | { readonly code: ErrorCode; readonly message: string; readonly stack?: string };

export async function outcomeOf<T>(call: () => T | Promise<T>): Promise<Outcome<T>> {
  try {
    return { value: await call() };
  } catch (error) {
    const { code, message, cause } = asLakeError(error);
    return { code, message, stack: code === 'Internal' && cause instanceof Error ? cause.stack : undefined };
  }
}

export function unwrap<T>(outcome: Outcome<T>): T {
  if ('value' in outcome) return outcome.value;
  throw new LakeError(outcome.code, outcome.message, outcome.stack ? { cause: outcome.stack } : undefined);
}

/** The calls that wait on one thread. When it ends they fail, and so does every later one. */
export class PendingCalls {
  readonly #rejecters = new Set<(error: LakeError) => void>();
  #ending?: LakeError;

  get size(): number {
    return this.#rejecters.size;
  }

  /** `interrupted` words the failure of this call, should the thread end while it runs. */
  track<T>(call: () => Promise<T>, interrupted = (ending: LakeError) => ending): Promise<T> {
    if (this.#ending) return Promise.reject(this.#ending);
    return new Promise((resolve, reject) => {
      const rejecter = (ending: LakeError) => reject(interrupted(ending));
      const result = call();
      this.#rejecters.add(rejecter);
      result.finally(() => this.#rejecters.delete(rejecter)).then(resolve, reject);
    });
  }

  end(error: LakeError): void {
    this.#ending ??= error;
    for (const reject of this.#rejecters) reject(this.#ending);
    this.#rejecters.clear();
  }
}

/** A running worker, in a browser or in Node. */
export interface Thread<Api> {
  readonly api: Api;
  /** Resolves, with the cause, if the thread dies. */
  readonly died: Promise<LakeError>;
  terminate(): void;
  /** In Node a thread keeps the process alive only while it has work. */
  setBusy?(busy: boolean): void;
}
