import { BATCHES, type Result } from '../../client/result.ts';
import { scalarReader } from '../../columns/scalars.ts';
import { formatScalar } from '../../columns/text.ts';
import { Variant } from '../../columns/values.ts';
import type { DataType, Scalar } from '../../model/types.ts';
import { type Command, jsonLine } from './command.ts';
import { aligned, counted } from './terminal.ts';

export const sql: Command = {
  summary: 'Run one SQL statement',
  details: `A table is named by its location in quotes: lakelet sql "SELECT count(*) FROM 'data/trips'"`,
  operands: ['statement'],
  options: { 'read-only': { help: 'Refuse a statement that would write' } },
  async run({ lake, operands: [statement], switches, access, onProgress }) {
    const result = await lake.sql(statement, { ...access, onProgress, readOnly: switches.has('read-only') });
    return { text: () => tableOf(result), json: () => jsonLine(result.rows()) };
  },
};

const NUMBERS: readonly DataType['kind'][] = ['byte', 'short', 'integer', 'long', 'float', 'double', 'decimal'];

function* tableOf(result: Result): Generator<string> {
  const { fields } = result.schema;
  const rows = [fields.map(({ name }) => name)];
  for (const { columns, length } of result[BATCHES]) {
    const readers = columns.map((column) => scalarReader(column));
    for (let row = 0; row < length; row++) rows.push(fields.map(({ type }, i) => cellOf(type, readers[i](row))));
  }
  yield* aligned(
    rows,
    fields.map(({ type }) => NUMBERS.includes(type.kind)),
  );
  yield `(${counted(result.numRows, 'row')})`;
}

function cellOf(type: DataType, scalar: Scalar): string {
  if (scalar === null) return 'NULL';
  if (type.kind === 'binary') return `0x${Buffer.from(scalar as Uint8Array).toString('hex')}`;
  if (type.kind === 'variant') return JSON.stringify(new Variant(...(scalar as [Uint8Array, Uint8Array])));
  return formatScalar(type, scalar);
}
