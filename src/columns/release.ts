import { type Batch, buffersOf } from './column.ts';
import { concatBatches } from './concat.ts';

/**
 * Frees buffers that nothing will use again, where the runtime can. Left to the collector, hundreds of megabytes of
 * them pile up while rows stream through a thread.
 */
export function release(buffers: Iterable<ArrayBuffer>): void {
  for (const buffer of buffers as Iterable<ArrayBuffer & { transfer?(length: number): unknown }>) {
    if (buffer.byteLength > 0) buffer.transfer?.(0);
  }
}

export const releaseBatches = (batches: readonly Batch[]): void =>
  release(buffersOf(batches.flatMap(({ columns }) => columns)));

/** One batch in place of some, which are used up. */
export function joinBatches(batches: readonly Batch[]): Batch {
  const whole = concatBatches(batches[0].fields, batches);
  if (batches.length > 1) releaseBatches(batches);
  return whole;
}
