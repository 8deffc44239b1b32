const isBlank = (code: number): boolean => code <= 0x20 || code === 0x7f;

/** Drops what Spark's casts ignore around a value: spaces and control characters, but not a no-break space. */
export function trimmed(text: string): string {
  let start = 0;
  let end = text.length;
  while (start < end && isBlank(text.charCodeAt(start))) start++;
  while (start < end && isBlank(text.charCodeAt(end - 1))) end--;
  return text.slice(start, end);
}
