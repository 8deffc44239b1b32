/** Writing what a table or a host holds to a terminal, where it has to stay text. */

export interface Output {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string, done?: (error?: Error | null) => void): unknown;
}

/** What a terminal acts on or reorders a line by. Spelt as JSON escapes, they leave a line of JSON the same JSON. */
const CONTROLS = /[\p{Control}\p{Bidi_Control}\u2028\u2029]/gu;

const printable = (text: string) =>
  text.replace(CONTROLS, (sign) =>
    sign < ' ' ? JSON.stringify(sign).slice(1, -1) : `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

const CHUNK_CHARACTERS = 64 * 1024;

/** The one way out for reports and errors. It stops where the reader has gone. */
export async function writeLines(output: Output, lines: Iterable<string>, signal?: AbortSignal): Promise<void> {
  const send = (text: string) => new Promise((resolve) => output.write(text, resolve));
  let chunk = '';
  for (const line of lines) {
    chunk += `${printable(line)}\n`;
    if (chunk.length < CHUNK_CHARACTERS) continue;
    if (await send(chunk)) return;
    signal?.throwIfAborted();
    chunk = '';
  }
  await send(chunk);
}

/** One long cell would otherwise pad every row to its length. */
const WIDEST_COLUMN = 80;

/** Rows of cells as lines, with each column at its left edge unless `toRight` is set for it. */
export function* aligned(rows: readonly (readonly string[])[], toRight: readonly boolean[] = []): Generator<string> {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [i, cell] of row.entries()) {
      widths[i] = Math.min(Math.max(widths[i] ?? 0, printable(cell).length), WIDEST_COLUMN);
    }
  }
  const padded = (cell: string, i: number) => printable(cell)[toRight[i] ? 'padStart' : 'padEnd'](widths[i]);
  for (const row of rows) yield row.map(padded).join('  ').trimEnd();
}

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

export function sizeText(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 4);
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}
