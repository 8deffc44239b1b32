import type { Context } from '../../model/context.ts';
import { type ErrorCode, LakeError, messageOf } from '../../model/errors.ts';
import { checkRange, checkReadSize } from '../bytes.ts';
import type { ByteRange, Bytes } from '../store.ts';

/** What the platform's errors mean to a user, by their name or code. */
export type Explanations = ReadonlyMap<string, readonly [ErrorCode, advice: string]>;

const BROWSER_ERRORS: Explanations = new Map([
  ['QuotaExceededError', ['QuotaExceeded', "The browser's storage for this site is full. Drop or vacuum a table."]],
  ['NotAllowedError', ['AccessDenied', 'Choose the folder again, and let the page read it.']],
  ['SecurityError', ['AccessDenied', 'The browser blocks storage for this page. Allow it to keep site data.']],
  ['NotReadableError', ['AccessDenied', 'The file changed after it was opened. Choose or open its folder again.']],
  ['NotFoundError', ['FileNotFound', 'The file went away after it was opened. Choose or open its folder again.']],
  ['NoModificationAllowedError', ['Conflict', 'Another tab or worker holds the file open. Close it and try again.']],
  ['TypeMismatchError', ['InvalidInput', 'A file is where a folder should be, or the reverse. Choose another place.']],
  ['VersionError', ['Unsupported', 'A newer Lakelet has upgraded the database. Reload the page, or update Lakelet.']],
]);

/** Runs one operation of a store on this device: abortable, counted, and failing with a `LakeError`. */
export async function access<T>(
  subject: string,
  { signal, meter }: Context,
  operation: () => Promise<T>,
  explanations = BROWSER_ERRORS,
): Promise<T> {
  signal?.throwIfAborted();
  if (meter) meter.requests++;
  try {
    const result = await operation();
    if (meter && result instanceof Uint8Array) meter.bytes += result.length;
    return result;
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof LakeError) throw error;
    const [code, advice] = explanations.get(kindOf(error)) ?? ['Internal', messageOf(error)];
    throw new LakeError(code, `Could not use ${subject} (${kindOf(error)}). ${advice}`, { cause: error });
  }
}

/** The name of a browser's error, or the code of one of Node's. */
export function kindOf(error: unknown): string {
  if (!(error instanceof Error)) return 'Error';
  return 'code' in error && typeof error.code === 'string' ? error.code : error.name;
}

/** Resolves to `undefined` in place of a failure of one of these kinds. */
export function unless<T>(kinds: readonly string[], operation: Promise<T>): Promise<T | undefined> {
  return operation.catch((error) => {
    if (kinds.includes(kindOf(error))) return undefined;
    throw error;
  });
}

export async function readBlob(blob: Blob, range: ByteRange | undefined, subject: string): Promise<Bytes> {
  checkRange(range);
  const part = range ? blob.slice(range.start, range.end) : blob;
  checkReadSize(part.size, subject);
  return new Uint8Array(await part.arrayBuffer());
}
