import type { Command } from './command.ts';
import { aligned } from './terminal.ts';

const usageOf = (name: string, { operands }: Command) => [name, ...operands.map((operand) => `<${operand}>`)].join(' ');

const list = (rows: string[][]) => Array.from(aligned(rows), (line) => `  ${line}`);

export function overview(commands: ReadonlyMap<string, Command>): string[] {
  return [
    'Usage: lakelet <command> [options]',
    '',
    ...list(Array.from(commands, ([name, command]) => [usageOf(name, command), command.summary])),
    '',
    'A table is a path, or an https:// or s3:// URL. S3 takes its keys, region and endpoint from the AWS_* variables.',
    "`lakelet <command> --help` shows a command's options, and `lakelet --version` the version.",
    'The exit code is 0 for success, 1 for a failure, 2 for a wrong command line and 130 after Ctrl-C.',
  ];
}

export function helpFor(name: string, command: Command): string[] {
  const { summary, details, options } = command;
  const own = Object.entries(options).map(([option, { value, help }]) => [
    `--${option}${value ? ` <${value}>` : ''}`,
    help,
  ]);
  return [
    `Usage: lakelet ${usageOf(name, command)} [options]`,
    '',
    `${summary}.`,
    ...(details?.split('\n') ?? []),
    '',
    ...list([...own, ['--json', 'Print JSON'], ['-h, --help', 'Show this help']]),
  ];
}
