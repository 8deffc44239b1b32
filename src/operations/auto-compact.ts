import type { Rows } from '../columns/column.ts';
import { KeyIndex } from '../columns/group.ts';
import { columnOf } from '../columns/scalars.ts';
import type { TableLog } from '../formats/format.ts';
import type { Transaction } from '../formats/transaction.ts';
import type { Context } from '../model/context.ts';
import { candidatesIn, pack } from './optimize.ts';
import { byPartition, type Candidate, isSmall, partitionsOf } from './optimize-plan.ts';
import type { WriteScope } from './row-writer.ts';
import { transact } from './transact.ts';

/** How many small files a partition gathers before they are compacted, as in Spark. */
const MIN_FILES = 50;

const PARAMETERS = { predicate: '[]', zOrderBy: '[]', clusterBy: '[]', auto: 'true' };

/** Follows a committed write with a compaction of the partitions that it wrote to, if the table asks. It never fails. */
export async function autoCompact(log: TableLog, write: Transaction, { signal }: Context): Promise<void> {
  if (!write.rules.compacts || write.partitions.length === 0) return;
  const scopeOf = (transaction: Transaction) => ({
    transaction,
    context: { signal },
    shared: false,
    advance: async () => {},
  });
  try {
    // Most writes are settled by what they already know, without another look at the log.
    if ((await crowded(scopeOf(write), write)).length === 0) return;
    const scope = scopeOf(await log.begin({ signal }));
    const { transaction, context } = scope;
    await transact(transaction, {}, context, async () => {
      const metrics = await pack(scope, await crowded(scope, write), { fileSize: transaction.rules.optimizedFileSize });
      return { operation: 'OPTIMIZE', parameters: PARAMETERS, metrics };
    });
  } catch {
    // The write stands, and the next one tries again.
  }
}

/** The small files of each partition that the write touched and that has enough of them. */
async function crowded(scope: WriteScope, write: Transaction): Promise<Candidate[][]> {
  const { state, rules } = scope.transaction;
  const partitions = partitionsOf(state, await state.files(scope.context));
  const touched = new KeyIndex();
  const values = partitions.fields.map(({ type }, i) =>
    columnOf(
      type,
      write.partitions.map((partition) => partition[i]),
    ),
  );
  touched.add(values, write.partitions.length);
  const numbers = touched.find(partitions.columns, partitions.length);
  const isDue = (group: Rows) => group.length >= MIN_FILES && numbers[group[0]] >= 0;
  const groups = await candidatesIn(scope, byPartition(partitions).filter(isDue));
  // Packing would undo the order of a file that `optimize` has ordered.
  const small = groups.map((group) =>
    group.filter(({ file, ordering }) => !ordering && isSmall(file, rules.optimizedFileSize)),
  );
  return small.filter(({ length }) => length >= MIN_FILES);
}
