import { LakeError } from '../../model/errors.ts';
import { type Field, sameType, typeName } from '../../model/types.ts';
import { type Projection, presentChildren, project } from '../../parquet/projection.ts';
import type { SurveyedFile } from './survey.ts';

/** Lakelet reads a column from a narrower or foreign type. Delta asks that files hold just the table's. */
export function checkConvertible({ path, nodes }: SurveyedFile, fields: readonly Field[]): void {
  for (const field of fields) {
    const projection = project(nodes, field, 'name');
    const problem = projection && problemOf(projection);
    if (problem === undefined) continue;
    const fix = 'Copy the rows into a new table with `lake.create` instead.';
    throw new LakeError('Unsupported', `${path} stores "${field.name}" ${problem}. ${fix}`);
  }
}

function problemOf(projection: Projection): string | undefined {
  if (projection.kind === 'list') return problemOf(projection.item);
  if (projection.kind === 'struct') return presentChildren(projection).map(problemOf).find(Boolean);
  const { leaf, type } = projection;
  if (leaf.stored === 'nanos') return 'in nanoseconds, which Delta has no type for';
  if (leaf.stored === 'unsigned') return 'unsigned, which Delta has no type for';
  return sameType(leaf.type, type) ? undefined : `as ${typeName(leaf.type)}, and another file as ${typeName(type)}`;
}
