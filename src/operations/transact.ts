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
  const { state } = transaction;
  if (options.txn && isApplied(options.txn, state.appVersion(options.txn.appId))) {
    return { version: state.version, committed: false, metrics: {} };
  }
  try {
    return await transaction.commit(await work(), options, context);
  } catch (error) {
    await transaction.abandon();
    throw error;
  }
}
