import type { Summary, Transaction } from '../formats/transaction.ts';
import type { Context } from '../model/context.ts';
import { type CommitOptions, isApplied } from '../model/options.ts';
import type { CommitResult } from '../model/table.ts';

/** Runs `work` once and commits what it staged. If anything fails, the table and its folder stay as they were. */
export async function transact(
  transaction: Transaction,
  options: CommitOptions,
  context: Context,
  work: () => Promise<Summary>,
): Promise<CommitResult> {
  const skipped = alreadyApplied(transaction, options);
  if (skipped) return skipped;
  try {
    return await transaction.commit(await work(), options, context);
  } catch (error) {
    await transaction.abandon();
    throw error;
  }
}

/** The result of an idempotent write that the table has recorded already. */
export function alreadyApplied({ state }: Transaction, { txn }: CommitOptions): CommitResult | undefined {
  const applied = txn && isApplied(txn, state.appVersion(txn.appId));
  return applied ? { version: state.version, committed: false, metrics: {} } : undefined;
}
