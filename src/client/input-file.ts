import { LakeError, messageOf } from '../model/errors.ts';
import type { ImportOptions, InputFile } from '../model/files.ts';
import { checkOptions } from '../model/options.ts';
import { invalid } from './arguments.ts';

export const isFile = (value: unknown): value is Blob | Response => value instanceof Blob || value instanceof Response;

type Rule = readonly [expected: string, holds: (value: unknown) => boolean];

const isString = (value: unknown) => typeof value === 'string';
const isCount = (value: unknown) => Number.isSafeInteger(value) && (value as number) >= 0;
const isListOf = (value: unknown, test: (item: unknown) => boolean) => Array.isArray(value) && value.every(test);
const oneOf = (...choices: readonly unknown[]): Rule => [
  choices.map((choice) => (isString(choice) ? `'${choice}'` : choice)).join(' or '),
  (value) => choices.includes(value),
];

const RULES: Record<keyof ImportOptions, Rule> = {
  format: oneOf('csv', 'tsv', 'json', 'jsonl', 'parquet', 'arrow'),
  encoding: ["a label such as 'windows-1252'", isString],
  delimiter: ['text without quotation marks or line breaks', (value) => isString(value) && /^[^"\r\n]+$/.test(value)],
  quotes: oneOf(true, false),
  header: ['true, false or a list of names', (value) => typeof value === 'boolean' || isListOf(value, isString)],
  skipRows: ['a count of lines, or a list of line numbers', (value) => isCount(value) || isListOf(value, isCount)],
  padRows: oneOf(true, false),
  decimal: oneOf('.', ','),
  dateOrder: oneOf('dmy', 'mdy', 'ymd'),
  nulls: ['a list of strings', (value) => isListOf(value, isString)],
  formulaGuard: oneOf(true, false),
};

export function checkImportOptions(input: unknown, options: ImportOptions | undefined): void {
  if (options === undefined) return;
  if (!isFile(input)) throw invalid('`import` goes with a File, a Blob or a Response.');
  checkOptions(options, '`import`', Object.keys(RULES));
  for (const [name, value] of Object.entries(options)) {
    const [expected, holds] = RULES[name as keyof ImportOptions];
    if (value !== undefined && !holds(value)) throw invalid(`\`import.${name}\` has to be ${expected}.`);
  }
}

/** A response becomes a Blob, which can be read twice, and which a browser keeps on disk when it is large. */
export async function openFile(input: Blob | Response, options: ImportOptions): Promise<InputFile> {
  if (input instanceof Blob) return { blob: input, name: input instanceof File ? input.name : '', options };
  // The rest of the URL may hold credentials.
  const name = input.url.startsWith('http') ? (new URL(input.url).pathname.split('/').at(-1) ?? '') : '';
  const subject = name ? `The response for ${name}` : 'The response';
  if (!input.ok) {
    const code = input.status === 404 ? 'FileNotFound' : [401, 403].includes(input.status) ? 'AccessDenied' : 'Network';
    throw new LakeError(code, `${subject} has the status ${input.status}. Check its URL.`);
  }
  if (input.bodyUsed) throw invalid(`${subject} has been read already. Fetch it again, or pass a clone.`);
  try {
    return { blob: await input.blob(), name, options };
  } catch (cause) {
    throw new LakeError('Network', `${subject} broke off (${messageOf(cause)}). Fetch it again.`, { cause });
  }
}

/** Arrow IPC starts with its name as a file, and with a continuation mark as a stream. */
export async function holdsArrow({ blob, options }: InputFile): Promise<boolean> {
  if (options.format !== undefined) return options.format === 'arrow';
  const start = String.fromCharCode(...new Uint8Array(await blob.slice(0, 8).arrayBuffer()));
  return start === 'ARROW1\0\0' || start.startsWith('\xff\xff\xff\xff');
}
