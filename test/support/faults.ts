import { LakeError } from '../../src/model/errors.ts';
import type { Store } from '../../src/storage/store.ts';

type Request = 'read' | 'list' | 'now' | 'put' | 'putIfAbsent' | 'delete';

export interface Fault {
  /** The requests that count as steps. */
  readonly strikes: readonly Request[];
  /** Whether the request is carried out before it fails. */
  readonly takesEffect?: boolean;
  /** Whether a store could not know that a commit failed. */
  readonly isUnsettled?: boolean;
  /** Whether every later request fails too, as if the worker were gone, so that nothing is cleaned up. */
  readonly isFatal?: boolean;
}

const CHANGES = ['put', 'putIfAbsent', 'delete'] as const;

export const FAULTS: Readonly<Record<string, Fault>> = {
  'a request fails': { strikes: ['read', 'list', 'now', ...CHANGES] },
  'a reply is lost': { strikes: CHANGES, takesEffect: true, isUnsettled: true },
  'a commit is lost on its way': { strikes: ['putIfAbsent'], isUnsettled: true },
  // To die at a read leaves the same files as to die at the next change.
  'the worker dies': { strikes: CHANGES, isFatal: true },
};

/** Makes one step go wrong, counted over all the stores that it wraps from when it is armed. */
export class Saboteur {
  /** The request that it made fail, and the code that it gave. */
  struck?: { request: Request; path: string; code: string };
  #fault?: Fault;
  #stepsLeft = 0;

  arm(fault: Fault, step: number): void {
    this.#fault = fault;
    this.#stepsLeft = step;
  }

  /** A store that has died stays dead. */
  disarm(): void {
    if (!this.#fault?.isFatal || !this.struck) this.#fault = undefined;
  }

  wrap(store: Store): Store {
    const { writer } = store;
    return {
      ...store,
      read: (path, request) => this.#step('read', path, () => store.read(path, request)),
      list: (path, request) => this.#step('list', path, () => store.list(path, request)),
      writer: {
        now: (context) => this.#step('now', '', () => writer.now(context)),
        put: (path, bytes, context) => this.#step('put', path, () => writer.put(path, bytes, context)),
        putIfAbsent: (path, bytes) => this.#step('putIfAbsent', path, () => writer.putIfAbsent(path, bytes)),
        delete: async (paths, context) => {
          for (const path of paths) await this.#step('delete', path, () => writer.delete([path], context));
        },
      },
    };
  }

  async #step<T>(request: Request, path: string, carryOut: () => Promise<T>): Promise<T> {
    const fault = this.#fault;
    if (fault?.isFatal && this.struck) throw new LakeError('Network', 'The store is gone.');
    if (!fault?.strikes.includes(request) || this.#stepsLeft-- !== 0) return carryOut();
    const code = fault.isUnsettled && request === 'putIfAbsent' ? 'CommitUnknown' : 'Network';
    this.struck = { request, path, code };
    if (fault.takesEffect) await carryOut();
    throw new LakeError(code, `The ${request} of ${path} was made to fail.`);
  }
}
