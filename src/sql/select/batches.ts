/** What the steps of a SELECT share. Each is a function from batches to batches. */
import type { Batch } from '../../columns/column.ts';
import { sliceBatch, takeBatch } from '../../columns/take.ts';
import { type Expr, select } from '../../expression/index.ts';
import { LakeError } from '../../model/errors.ts';

export type Batches = AsyncIterable<Batch>;

/** The most rows in a batch that a step makes of what it has held back. */
export const BATCH_ROWS = 65_536;

export function checkBudget(bytes: number, budget: number, work: string, advice: string): void {
  if (bytes <= budget) return;
  throw new LakeError('LimitExceeded', `${work} takes more than ${budget} bytes of memory. ${advice}`);
}

export function matching(batch: Batch, condition: Expr | undefined): Batch {
  const rows = condition && select(condition, batch);
  return rows && rows.length < batch.length ? takeBatch(batch, rows) : batch;
}

export async function* filtered(input: Batches, condition: Expr | undefined): Batches {
  for await (const batch of input) yield matching(batch, condition);
}

/** The rows from `start` up to `end`, in no empty batch. It stops reading once it has them. */
export async function* between(input: Batches, start: number, end: number): Batches {
  if (start >= end) return;
  let passed = 0;
  for await (const batch of input) {
    const [from, to] = [Math.max(start - passed, 0), Math.min(end - passed, batch.length)];
    if (from < to) yield to - from === batch.length ? batch : sliceBatch(batch, from, to);
    passed += batch.length;
    if (passed >= end) return;
  }
}
