/** Finds the table in the first rows of a CSV file: its delimiter, and which row names its columns. */
import type { ImportOptions } from '../../model/files.ts';
import type { Field } from '../../model/types.ts';
import { type CsvRow, type Dialect, isBlank, RowSplitter } from './csv-rows.ts';
import { isoMoment } from './dates.ts';
import { fieldFor } from './names.ts';
import { plainNumber } from './numbers.ts';
import { type Head, lineError, quoted } from './text.ts';

export interface Layout {
  readonly dialect: Dialect;
  /** How many lines stand above the table, and are not parsed. */
  readonly skipped: number;
  /** The header, or the first row of a file without one. It is absent where the file has no rows. */
  readonly first?: CsvRow;
}

/** Of two that fit equally well, the first wins. With its space, a delimiter lets quotes be seen after it. */
const DELIMITERS = ['\t', ';', ',', '|', '; ', ', '];
const SAMPLED_ROWS = 200;
const SAMPLING_STEP = 32 * 1024;
const MAX_TITLE_ROWS = 30;
/** The line by which Excel is told the delimiter. */
const DECLARATION = /^"?sep=([^"\r\n])"?[\r\n]/i;

export function layoutOf(head: Head, options: ImportOptions, fields: readonly Field[]): Layout {
  const { skipRows, quotes = true, header } = options;
  const declared = DECLARATION.exec(head.text)?.[1];
  const skipped = typeof skipRows === 'number' ? skipRows : declared ? 1 : 0;
  const newline = /^[^\n]*?\r(?![\r\n])/.test(head.text.replace(/"[^"]*"/g, '')) ? '\r' : '\n';
  const leftOut = new Set(Array.isArray(skipRows) ? skipRows : []);
  const given = options.delimiter ?? declared;
  const trials = (given ? [given] : DELIMITERS).map((delimiter) => {
    const dialect: Dialect = { delimiter, newline, quotes };
    const rows = sampleOf(head, new RowSplitter(dialect, skipped)).filter(({ line }) => !leftOut.has(line));
    return { dialect, rows, values: shareOfValues(rows.at(-1)), ...usualWidth(rows) };
  });
  const fitting = trials
    .filter(({ width }) => width > 1)
    .sort((a, b) => b.count - a.count || b.values - a.values || b.width - a.width);
  // A file of one column is read with commas, unless its first row shows another delimiter.
  const { dialect, rows, width } =
    fitting[0] ??
    trials.find((trial) => trial.rows[0]?.cells.length > 1) ??
    trials[given ? 0 : DELIMITERS.indexOf(',')];
  if (rows.length === 0 || (header !== undefined && header !== true)) return { dialect, skipped, first: rows[0] };
  const isNamed = ({ cells }: CsvRow) => cells.filter((cell) => fieldFor(fields, cell)).length > cells.length / 2;
  const position = typeof skipRows === 'number' ? 0 : headerAmong(rows, width, isNamed);
  const [first, ...below] = rows.slice(position);
  if (header === undefined && !isNamed(first)) checkIsHeader(first, below[0]);
  if (!Array.isArray(skipRows)) checkOneHeader(below);
  return { dialect, skipped, first };
}

function sampleOf({ text, isAll }: Head, splitter: RowSplitter): CsvRow[] {
  let rows: CsvRow[] = [];
  for (let start = 0; start < text.length && rows.length < SAMPLED_ROWS; start += SAMPLING_STEP) {
    const end = start + SAMPLING_STEP;
    rows = rows.concat(
      splitter.split(text.slice(start, end), isAll && end >= text.length).filter((row) => !isBlank(row)),
    );
  }
  return rows.slice(0, SAMPLED_ROWS);
}

function usualWidth(rows: readonly CsvRow[]): { width: number; count: number } {
  const counts = new Map<number, number>();
  for (const { cells, hasStrayQuote } of rows) {
    if (!hasStrayQuote) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  }
  const [width = 0, count = 0] = [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [];
  return { width, count };
}

function kindOf(cell = ''): 'empty' | 'year' | 'number' | 'date' | 'text' {
  if (cell === '') return 'empty';
  if (/^(?:1[89]|2[01])\d\d$/.test(cell)) return 'year';
  if (plainNumber(cell, '.') ?? plainNumber(cell, ',')) return 'number';
  return (isoMoment(cell, 'dmy') ?? isoMoment(cell, 'mdy')) ? 'date' : 'text';
}

const isValue = (cell: string | undefined) => !['empty', 'text'].includes(kindOf(cell));

/** Commas split `1,5;2,5` as evenly as semicolons do, but leave `5;2`, which is no value. */
const shareOfValues = (row: CsvRow | undefined): number =>
  row ? row.cells.filter(isValue).length / row.cells.length : 0;

/** How many columns have text in one row and a number or date in another. */
const labelCount = ({ cells }: CsvRow, below: CsvRow | undefined): number =>
  cells.filter((cell, i) => kindOf(cell) === 'text' && isValue(below?.cells[i])).length;

const shown = ({ cells }: CsvRow) => quoted(cells.filter(Boolean).join(', '));

/** A header names every column that has values, though some programs leave the first unnamed. A title or comment does not. */
function headerAmong(rows: readonly CsvRow[], width: number, isNamed: (row: CsvRow) => boolean): number {
  const body = rows.filter(({ cells }) => cells.length === width);
  const used = Array.from({ length: width }, (_, i) => i).filter((i) => body.some(({ cells }) => cells[i] !== ''));
  const isFull = ({ cells }: CsvRow) =>
    !cells[0].startsWith('# ') && used.every((i) => cells[i] || (i === 0 && used.length > 1));
  const top = rows.slice(0, MAX_TITLE_ROWS);
  const named = top.findIndex((row) => isFull(row) && isNamed(row));
  if (width < 2 || isNamed(rows[0])) return 0;
  if (named > 0 && !top.slice(0, named).some(isFull)) return named;
  const labels = (i: number) => isFull(rows[i]) && !rows[i].cells.some(isValue) && labelCount(rows[i], rows[i + 1]) > 0;
  const followsGap = (i: number) => i > 0 && rows[i].line > rows[i - 1].line + 1;
  const unsure = (i: number) => {
    const fix = `Set \`import.skipRows\` to ${rows[i].line - 1} if it is, or to ${rows[0].line - 1} if line ${rows[0].line} is`;
    return lineError(rows[i].line, `${shown(rows[i])} may be the header. ${fix}. Check \`import.delimiter\` too.`);
  };
  const full = top.findIndex(isFull);
  const rival = top.findIndex((_, i) => i > full && followsGap(i) && labels(i));
  if (rival > 0) throw unsure(rival);
  // A header that leaves a column unnamed may stand right above a row that has text in place of a number.
  const isNearlyFull = ({ cells }: CsvRow) =>
    cells.length >= width && !cells[0].startsWith('# ') && cells.filter(Boolean).length > used.length / 2;
  if (full > 0 && labels(full) && !followsGap(full) && isNearlyFull(rows[full - 1])) throw unsure(full);
  if (full <= 0 || labels(full)) return Math.max(full, 0);
  if (rows[0].cells.length >= width && rows[0].cells.filter(Boolean).length > 1) return 0;
  if (followsGap(full)) return full;
  throw unsure(full);
}

/** Columns may well be named for years, and for dates above numbers. */
function checkIsHeader(first: CsvRow, next: CsvRow | undefined): void {
  const isLikeNext = (cell: string, i: number) =>
    ['number', 'date'].includes(kindOf(cell)) && kindOf(cell) === kindOf(next?.cells[i]);
  if (labelCount(first, next) > 0 || !first.cells.some(isLikeNext)) return;
  const fix = 'Set `import.header` to true if it does, and otherwise to false or to a list of names.';
  throw lineError(first.line, `${shown(first)} looks like values, and may not name the columns. ${fix}`);
}

/** A row of units, or a second row of names, would turn every column into text. */
function checkOneHeader([first, second, third]: readonly CsvRow[]): void {
  if (!third || first.cells.some(isValue)) return;
  const labels = Math.min(labelCount(first, second), labelCount(first, third));
  // One odd value beside other text is more likely data.
  if (labels < 2 && !(labels === 1 && first.cells.length > 1 && first.cells.filter(Boolean).length === 1)) return;
  const fix = `Set \`import.skipRows\` to [${first.line}] to leave it out, or to [] to keep it as a row.`;
  throw lineError(first.line, `${shown(first)} looks like units, or a second header. ${fix}`);
}
