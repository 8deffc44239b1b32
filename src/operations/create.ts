import { type RowSource, withFirst } from '../columns/row-source.ts';
import { parseSchema } from '../expression/index.ts';
import type { TableLog } from '../formats/format.ts';
import type { Summary, Transaction } from '../formats/transaction.ts';
import type { Context } from '../model/context.ts';
import type { CommitOptions } from '../model/options.ts';
import type { CommitResult, TableDefinition } from '../model/table.ts';
import type { Schema } from '../model/types.ts';
import { insertRows, outputMetrics } from './append.ts';
import { checkedDefinition } from './definition.ts';
import { whileClaimed } from './folders.ts';
import { RowRules } from './row-rules.ts';
import { mergeFields } from './schema-merge.ts';
import { transact } from './transact.ts';

export interface CreateRequest extends Omit<TableDefinition, 'schema'> {
  /** Without it, the columns are those of the source's first batch. */
  readonly schema?: string | Schema;
  readonly source?: RowSource;
}

/** Makes a table, with its first rows in the same commit. */
export async function createTable(
  log: TableLog,
  request: CreateRequest,
  options: CommitOptions,
  context: Context,
): Promise<CommitResult> {
  const { definition, source } = await define(request);
  const transaction = log.create(definition);
  const create = () => transact(transaction, options, context, () => fill(transaction, source, 'CREATE', context));
  return source ? whileClaimed(log.table.store, context, create) : create();
}

/** Gives a table another definition and other rows, as one more version. */
export async function replaceTable(
  log: TableLog,
  request: CreateRequest,
  options: CommitOptions,
  context: Context,
): Promise<CommitResult> {
  const { definition, source } = await define(request);
  const transaction = await log.begin(context);
  return transact(transaction, options, context, async () => {
    await removeEverything(transaction, context);
    await transaction.redefine(definition, true, context);
    return fill(transaction, source, 'CREATE OR REPLACE', context);
  });
}

export async function removeEverything(transaction: Transaction, context: Context): Promise<void> {
  const files = await transaction.state.files(context);
  const removed = Array.from({ length: files.length }, (_, index) => files.at(index));
  transaction.dependOn(undefined, removed);
  await transaction.stage({ removed }, context);
}

export async function define({ schema, source, ...rest }: CreateRequest) {
  if (schema !== undefined) {
    const fields = typeof schema === 'string' ? parseSchema(schema) : schema.fields;
    return { definition: checkedDefinition({ ...rest, schema: { fields } }), source };
  }
  const first = await source?.({ fields: [], extend: true, computed: [] });
  const fields = mergeFields([], first?.fields ?? [], false);
  return { definition: checkedDefinition({ ...rest, schema: { fields } }), source: source && withFirst(first, source) };
}

async function fill(
  transaction: Transaction,
  source: RowSource | undefined,
  verb: string,
  context: Context,
): Promise<Summary> {
  // A table whose own rules cannot be evaluated would never take a row.
  new RowRules(transaction);
  const files = source && (await insertRows({ transaction, context, shared: false }, source, {}));
  const { partitionBy, properties, description, clusterBy = [] } = transaction.state;
  return {
    operation: `${verb} TABLE${source ? ' AS SELECT' : ''}`,
    parameters: {
      isManaged: 'false',
      partitionBy: JSON.stringify(partitionBy),
      clusterBy: JSON.stringify(clusterBy.map((path) => path.join('.'))),
      properties: JSON.stringify(properties),
      ...(description !== undefined && { description }),
    },
    metrics: files ? outputMetrics(files) : {},
  };
}
