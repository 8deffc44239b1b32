import type { RowSource } from '../columns/row-source.ts';
import type { Summary } from '../formats/transaction.ts';
import type { Alteration } from '../model/alteration.ts';
import type { SqlText } from '../model/sql.ts';
import { alter } from './alter.ts';
import { append } from './append.ts';
import type { LiteralSource } from './assignments.ts';
import { deleteWhere } from './delete.ts';
import { merge } from './merge/merge.ts';
import type { Merge } from './merge/request.ts';
import { type Optimize, optimize } from './optimize.ts';
import { type Overwrite, overwrite } from './overwrite.ts';
import type { WriteScope } from './row-writer.ts';
import { type Update, update } from './update.ts';

/** One change to a table, as plain data. */
export type Write =
  | { readonly kind: 'append'; readonly mergeSchema?: boolean }
  | ({ readonly kind: 'overwrite' } & Overwrite)
  | { readonly kind: 'delete'; readonly where?: SqlText }
  | ({ readonly kind: 'update' } & Update)
  | ({ readonly kind: 'merge' } & Merge)
  | ({ readonly kind: 'optimize' } & Optimize)
  | { readonly kind: 'alter'; readonly changes: Alteration };

/** The parts of a write that stay with the caller until they are asked for. */
export interface WriteInputs {
  readonly rows: RowSource;
  readonly literals: LiteralSource;
}

/** Stages a change. */
export function perform(scope: WriteScope, write: Write, { rows, literals }: WriteInputs): Promise<Summary> {
  switch (write.kind) {
    case 'append':
      return append(scope, rows, write);
    case 'overwrite':
      return overwrite(scope, rows, write);
    case 'delete':
      return deleteWhere(scope, write.where);
    case 'update':
      return update(scope, write, literals);
    case 'merge':
      return merge(scope, write, rows, literals);
    case 'optimize':
      return optimize(scope, write);
    case 'alter':
      return alter(scope, write.changes);
  }
}
