import { type Command, jsonLine, UsageError } from './command.ts';
import { examine, type Finding } from './host-checks.ts';

/** Stands for a page on some other site. It is only ever sent as a header. */
const OTHER_ORIGIN = 'https://example.org';

export const doctor: Command = {
  summary: 'Check how a static host serves a table',
  details: 'It fails where a page could not read the table, and warns where reading is slower or less sure.',
  operands: ['url'],
  options: {
    origin: { value: 'url', help: 'The site of the page that will read the table. The default is any other' },
  },
  async run({ lake, operands: [url], values: { origin = OTHER_ORIGIN }, access }) {
    if (!isWebUrl(url)) throw new UsageError("<url> is the http:// or https:// address of the table's folder.");
    if (!isWebUrl(origin)) throw new UsageError('--origin is the address of a site, such as https://example.org.');
    const findings = await examine(lake, url, new URL(origin).origin, access.signal);
    const failed = findings.some(({ status }) => status === 'fail');
    return { failed, text: () => findings.flatMap(linesOf), json: () => jsonLine({ ok: !failed, checks: findings }) };
  },
};

const isWebUrl = (text: string) => /^https?:\/\//i.test(text) && URL.canParse(text);

function linesOf({ status, check, message, fix }: Finding): string[] {
  return [`${status.padEnd(4)}  ${check}: ${message}`, ...(fix ? [`      Fix: ${fix}`] : [])];
}
