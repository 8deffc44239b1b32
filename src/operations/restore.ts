import type { TableLog } from '../formats/format.ts';
import type { Summary } from '../formats/transaction.ts';
import type { Moment } from '../model/table.ts';
import type { DataFile, FileSet } from '../scan/files.ts';
import { totalOf, type WriteScope } from './row-writer.ts';
import { checkIntact } from './vacuum-marks.ts';

/** Stages the files and the definition of an earlier version. No row is read. */
export async function restore(scope: WriteScope, log: TableLog, to: Moment): Promise<Summary> {
  const { transaction, context } = scope;
  const target = await log.snapshot(to, context);
  await transaction.adoptDefinition(target, 'own', context);
  const { added, removed, needed } = await transaction.adoptFiles(target, { kind: 'own' }, context);
  await checkIntact(log, target.version, needed, context);
  if (context.tally) Object.assign(context.tally, { filesPlanned: added.length, filesRead: added.length });
  await scope.advance(0);

  const files = filesOf(await target.files(context));
  const parameters: Summary['parameters'] =
    to.timestamp === undefined ? { version: String(to.version) } : { timestamp: new Date(to.timestamp).toISOString() };
  const metrics = {
    tableSizeAfterRestore: sizeOf(files),
    numOfFilesAfterRestore: files.length,
    numRemovedFiles: removed.length,
    removedFilesSize: sizeOf(removed),
    numRestoredFiles: added.length,
    restoredFilesSize: sizeOf(added),
  };
  return { operation: 'RESTORE', parameters, metrics };
}

export const filesOf = (files: FileSet): DataFile[] =>
  Array.from({ length: files.length }, (_, index) => files.at(index));

export const sizeOf = (files: readonly { readonly size?: number | null }[]): number =>
  totalOf(files, ({ size }) => size ?? 0);
