import { LakeError } from '../model/errors.ts';
import type { Location } from '../model/location.ts';
import { isEscaped, locationOf, parseAddress, schemeOf, unknownLocation } from './address.ts';
import { checkPath, escapePath } from './paths.ts';

export interface DroppedFile {
  readonly path: string;
  readonly file: File;
}

/** A location in a form that can be posted to a worker. A string is an absolute URL. */
export type Place = string | FileSystemDirectoryHandle | readonly DroppedFile[];

/** Settles what only the page knows: what a URL is relative to, and where in their folder dropped files lay. */
export function placeOf(location: Location, base: string): Place {
  if (typeof location === 'string') return resolve(location, base);
  if (location instanceof URL) {
    const { href, protocol } = location;
    return isEscaped(protocol.slice(0, -1)) ? href : href.replace(/(?:%[\dA-F]{2})+/gi, decodeURIComponent);
  }
  if (typeof location !== 'object' || location === null) throw notALocation();
  if (!('kind' in location)) return droppedFiles(Array.from(location));
  if (location.kind !== 'directory') throw notALocation();
  checkFolderName(location.name);
  return location;
}

function resolve(location: string, base: string): string {
  if (schemeOf(location) !== undefined) return location;
  // Relative to a folder on disk it is a path, in which `%`, `?` and `#` are ordinary characters.
  const url = schemeOf(base) === 'file' ? escapePath(location) : location;
  if (location.trim() === '' || !URL.canParse(url, base)) throw unknownLocation(location);
  return new URL(url, base).href;
}

function droppedFiles(files: readonly File[]): DroppedFile[] {
  if (files.length === 0 || !files.every((file) => file instanceof File)) throw notALocation();
  const paths = files.map((file) => file.webkitRelativePath || file.name);
  const [top] = paths[0].split('/');
  // Files with no folder in common are the contents of the table's folder.
  const inOneFolder = paths.every((path) => path.startsWith(`${top}/`));
  if (inOneFolder) checkFolderName(top);
  return files.map((file, index) => ({ path: paths[index].slice(inOneFolder ? top.length + 1 : 0), file }));
}

function checkFolderName(name: string): void {
  if (name !== '_delta_log') return;
  throw new LakeError(
    'InvalidInput',
    'The folder "_delta_log" is the log of a table. Choose the folder that holds it.',
  );
}

function notALocation(): LakeError {
  return new LakeError('InvalidInput', "A location is a URL, a directory handle, or the files of a table's folder.");
}

/** The folders that enclose `place`, from the nearest to the root. */
export function parentsOf(place: string): string[] {
  const address = parseAddress(place);
  return address.segments
    .map((_, depth) => locationOf({ ...address, segments: address.segments.slice(0, depth) }) + address.query)
    .reverse();
}

/** The folder that `place` is in and its name there, unless it is a root. */
export function splitPlace(place: string): { folder: string; name: string } | undefined {
  const { scheme, segments } = parseAddress(place);
  const last = segments.at(-1);
  if (last === undefined) return undefined;
  return {
    folder: parentsOf(place)[0],
    name: isEscaped(scheme) ? last.replace(/(?:%[\dA-F]{2})+/gi, decodeURIComponent) : last,
  };
}

/** The place of the folder `path` inside `place`. */
export function childOf(place: string, path: string): string {
  if (path === '') return place;
  const address = parseAddress(place);
  const tail = isEscaped(address.scheme) ? escapePath(checkPath(path)) : checkPath(path);
  return locationOf({ ...address, segments: [...address.segments, tail] }) + address.query;
}
