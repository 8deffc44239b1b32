import { LakeError } from '../model/errors.ts';

/** Names, in the page, a `T` that lives in the engine. */
export type Handle<T> = number & { readonly of?: T };

/** The objects that the page holds on to. */
export class Handles {
  readonly #held = new Map<number, unknown>();
  #next = 1;

  hold<T>(value: T): Handle<T> {
    this.#held.set(this.#next, value);
    return this.#next++;
  }

  get<T>(handle: Handle<T>): T {
    if (this.#held.has(handle)) return this.#held.get(handle) as T;
    throw new LakeError('InvalidInput', 'This transaction has ended. Await its writes inside the callback.');
  }

  release(handle: number): void {
    this.#held.delete(handle);
  }
}
