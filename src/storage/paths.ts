import { LakeError } from '../model/errors.ts';

/** An empty, `.` or `..` segment, or a character that no URL or file name can hold. */
const IRREGULAR = /(?:^|\/)\.{0,2}(?:\/|$)|[\0\p{Surrogate}]/u;

/** Whether `path` names a file below a folder, in the one way that every store understands. */
export function isPlainPath(path: string): boolean {
  return !IRREGULAR.test(path);
}

export function checkPath(path: string): string {
  if (isPlainPath(path)) return path;
  throw new LakeError(
    'InvalidInput',
    `${JSON.stringify(path)} is no path of a file. Give it relative to the table, with no empty, "." or ".." segment.`,
  );
}

/** What the path of everything in `folder` starts with. The slash keeps `notes` from matching `notes-copy`. */
export function prefixOf(folder: string): string {
  return folder === '' ? '' : `${checkPath(folder)}/`;
}

/** Names a file for a message. */
export function nameOf(location: string, path: string): string {
  return path === '' || location.endsWith('/') ? location + path : `${location}/${path}`;
}

/**
 * Escapes a path for a URL. Delimiters that are harmless in a path stay as they are, because some hosts never decode
 * them, and partition folders hold `=`.
 */
export function escapePath(path: string): string {
  return encodeURIComponent(path).replace(/%(?:2F|3D|3A|40|2C|26|24)/g, decodeURIComponent);
}

/** Sixteen random hex digits. `crypto.randomUUID` is missing from pages served over plain HTTP. */
export function randomId(): string {
  return crypto.getRandomValues(new BigUint64Array(1))[0].toString(16).padStart(16, '0');
}

/** A name for a store's own use, which no listing shows. */
export function temporaryName(id = randomId()): string {
  return `.lakelet-${id}.tmp`;
}

export function isTemporary(name: string): boolean {
  return name.startsWith('.lakelet-') && name.endsWith('.tmp');
}
