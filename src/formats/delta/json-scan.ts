/**
 * Finds members in JSON text without parsing it. A filter needs a few bounds out of each file's statistics, and
 * parsing them whole would cost several times more and round long numbers. Malformed text finds nothing.
 */

export const NOT_FOUND = -1;

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN = 0x7b;
const CLOSE = 0x7d;
/** Setting this bit turns square brackets into curly ones. */
const CURLY = 0x20;
const SPACE = 0x20;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

export const keyOf = (name: string): Uint8Array => encoder.encode(JSON.stringify(name));

function skipSpace(bytes: Uint8Array, from: number, end: number): number {
  let at = from;
  while (at < end && bytes[at] <= SPACE) at++;
  return at;
}

function skipString(bytes: Uint8Array, from: number, end: number): number {
  let at = from + 1;
  while (at < end && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
  return at + 1;
}

/** The position of the comma or closing bracket that follows a value. */
function skipValue(bytes: Uint8Array, from: number, end: number): number {
  let at = from;
  for (let depth = 0; at < end; ) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      at = skipString(bytes, at, end);
      continue;
    }
    if ((byte | CURLY) === OPEN) depth++;
    else if ((byte | CURLY) === CLOSE ? depth-- === 0 : byte === COMMA && depth === 0) break;
    at++;
  }
  return at;
}

/** Where the value of a member starts, in the object that starts at `from`. */
export function findMember(bytes: Uint8Array, from: number, end: number, key: Uint8Array): number {
  if (from === NOT_FOUND) return NOT_FOUND;
  let at = skipSpace(bytes, from, end);
  if (bytes[at] !== OPEN) return NOT_FOUND;
  do {
    const name = skipSpace(bytes, at + 1, end);
    if (name >= end || bytes[name] !== QUOTE) return NOT_FOUND;
    let same = 0;
    while (same < key.length && bytes[name + same] === key[same]) same++;
    const colon = skipSpace(bytes, skipString(bytes, name, end), end);
    if (colon >= end || bytes[colon] !== COLON) return NOT_FOUND;
    if (same === key.length) return skipSpace(bytes, colon + 1, end);
    at = skipValue(bytes, colon + 1, end);
  } while (at < end && bytes[at] === COMMA);
  return NOT_FOUND;
}

/** The content of a string, or the text of a number or boolean; `undefined` for anything else. */
export function textAt(bytes: Uint8Array, at: number, end: number): string | undefined {
  if (at === NOT_FOUND || (bytes[at] | CURLY) === OPEN) return undefined;
  const after = skipValue(bytes, at, end);
  if (after >= end) return undefined;
  const token = decoder.decode(bytes.subarray(at, after)).trimEnd();
  if (bytes[at] !== QUOTE) return token === 'null' ? undefined : token;
  try {
    return JSON.parse(token);
  } catch {
    return undefined;
  }
}

/** A count, or NaN for anything else. */
export function countAt(bytes: Uint8Array, from: number, end: number): number {
  if (from === NOT_FOUND) return Number.NaN;
  let count = 0;
  let at = from;
  for (; at < end && bytes[at] >= 0x30 && bytes[at] <= 0x39; at++) count = 10 * count + bytes[at] - 0x30;
  const whole = at > from && at < end && (bytes[at] === COMMA || bytes[at] === CLOSE || bytes[at] <= SPACE);
  return whole ? count : Number.NaN;
}
