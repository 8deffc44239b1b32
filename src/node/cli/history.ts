import { type Command, countOption, jsonLine } from './command.ts';
import { aligned } from './terminal.ts';

export const history: Command = {
  summary: "List a table's commits, newest first",
  operands: ['table'],
  options: { limit: { value: 'count', help: 'At most this many commits' } },
  async run(invocation) {
    const { lake, operands, access } = invocation;
    const limit = countOption(invocation, 'limit');
    const commits = await (await lake.open(operands[0], access)).history({ limit, signal: access.signal });
    const rows = commits.map(({ version, timestamp, operation = '', engineInfo = '', userMetadata = '' }) => [
      String(version),
      timestamp?.toISOString() ?? '',
      operation,
      engineInfo,
      userMetadata,
    ]);
    return {
      text: () => aligned([['version', 'timestamp', 'operation', 'engine', 'message'], ...rows], [true]),
      json: () => jsonLine(commits),
    };
  },
};
