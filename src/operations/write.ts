import type { RowSource } from '../columns/row-source.ts';
import type { Summary } from '../formats/transaction.ts';
import { append } from './append.ts';
import type { WriteScope } from './row-writer.ts';

/** One change to a table, as plain data. */
export type Write = { readonly kind: 'append'; readonly mergeSchema?: boolean };

/** Stages a change. `source` holds the rows of those that take some. */
export function perform(scope: WriteScope, write: Write, source: RowSource | undefined): Promise<Summary> {
  switch (write.kind) {
    case 'append':
      return append(scope, source as RowSource, write);
  }
}
