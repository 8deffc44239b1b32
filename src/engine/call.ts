import type { Meter } from '../model/context.ts';
import type { Tally } from '../scan/scan.ts';

/** Names, in the engine, a function that lives in the page. */
export type Lent<F> = number & { readonly lends?: F };

/** A function of the page, as the engine calls it. */
export type Borrowed<F> = F extends (...args: infer Args) => infer R ? (...args: Args) => Promise<Awaited<R>> : never;

/** One call from the page, as a method of the service sees it. */
export interface Call {
  readonly signal: AbortSignal;
  readonly meter: Meter;
  readonly tally: Tally;
  /** Moves these buffers to the page with the next result. Nothing may use them after that. */
  transfer(buffers: readonly ArrayBuffer[]): void;
}
