import { LakeError } from './errors.ts';
import { suggest } from './names.ts';

/** Makes a write idempotent: it is skipped if the table has already recorded this version of the application, or a later one. */
export interface AppTransaction {
  readonly appId: string;
  readonly version: number;
  /** The write is a `Conflict` unless the recorded version is this one. `null` requires that there is none. */
  readonly expected?: number | null;
}

/** What any write can record with its commit. */
export interface CommitOptions {
  /** Shows in the history as `userMetadata`. */
  readonly message?: string;
  readonly txn?: AppTransaction;
}

/** Whether an application's write has been made already. It fails where the caller expected another stored version. */
export function isApplied({ appId, version, expected }: AppTransaction, stored: number | undefined): boolean {
  if (expected !== undefined && (stored ?? null) !== expected) {
    const [found, wanted] = [stored, expected].map((at) => (typeof at === 'number' ? `version ${at}` : 'no version'));
    throw new LakeError('Conflict', `The table has recorded ${found} of "${appId}", where ${wanted} was expected.`);
  }
  return expected === undefined && stored !== undefined && stored >= version;
}

/** A misspelt option would silently do something else, such as read or delete every row. */
export function checkOptions(options: unknown, method: string, known: readonly string[]): void {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw new LakeError('InvalidInput', `${method} takes its options as an object with any of: ${known.join(', ')}.`);
  }
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new LakeError('InvalidInput', `${method} has no option "${unknown}". ${suggest(unknown, known)}`);
  }
}

export function checkCount(value: unknown, name: string): void {
  if (value === undefined || (Number.isSafeInteger(value) && (value as number) >= 0)) return;
  const given = typeof value === 'string' ? `the string "${value}"` : String(value);
  throw new LakeError('InvalidInput', `\`${name}\` has to be a whole number, 0 or more, and is ${given}.`);
}
