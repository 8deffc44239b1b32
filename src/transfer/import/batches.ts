import { isDatetime } from '../../columns/cast-scalar.ts';
import { noSuchField, rowsFrom } from '../../columns/place.ts';
import type { InputBatch, RowRequest } from '../../columns/row-source.ts';
import { columnOf } from '../../columns/scalars.ts';
import { LakeError, located } from '../../model/errors.ts';
import type { ImportOptions } from '../../model/files.ts';
import { allFields, type Field, field, isNumeric, type Scalar, typeName } from '../../model/types.ts';
import { jsonText } from './json-values.ts';
import type { Parser } from './leaf-survey.ts';
import { distinctNames, fieldFor } from './names.ts';
import { Conventions } from './spellings.ts';
import { parseOrNull, Survey } from './survey.ts';
import { lineError, quoted, type Records, type TextTable } from './text.ts';

/** A few bytes of sparse JSON stand for a null in every other column. */
const VALUES_PER_BATCH = 1024 * 1024;

/** A column of the file, and the field that it becomes. */
interface Plan {
  readonly position: number;
  readonly field: Field;
  readonly parser: Parser;
}

/** Reads a text file twice: once to settle each column's type and spelling by all its values, and once to convert. */
export async function* batchesOf(
  table: TextTable,
  request: RowRequest,
  options: ImportOptions,
): AsyncGenerator<InputBatch> {
  const plans = await survey(table, request, options);
  let firstRow = 0;
  const size = Math.ceil(VALUES_PER_BATCH / allFields(plans.map((plan) => plan.field)).length);
  for await (const { rows, lines } of table.records()) {
    for (let start = 0; start < rows.length; start += size) {
      const some = { rows: rows.slice(start, start + size), lines: lines.slice(start, start + size) };
      yield convert(some, plans, request.computed, firstRow + start);
    }
    firstRow += rows.length;
  }
  // Even a file without rows brings its columns.
  if (firstRow === 0) yield convert({ rows: [], lines: [] }, plans, [], 0);
}

async function survey(table: TextTable, { fields, extend }: RowRequest, options: ImportOptions): Promise<Plan[]> {
  const setting = { conventions: new Conventions(options, table.delimiter), extend, fieldCount: 0 };
  const columns: { known?: Field; survey: Survey }[] = [];
  const noSuchColumn = (name: string) => {
    const problem = `${noSuchField(rowsFrom(0), fields, name)} To add it, pass \`mergeSchema\`.`;
    return new LakeError('SchemaMismatch', problem);
  };
  const admitNames = () => {
    for (const name of table.names.slice(columns.length)) {
      const known = name === '' ? undefined : fieldFor(fields, name);
      if (!known && !extend && name !== '') throw noSuchColumn(name);
      columns.push({ known, survey: new Survey(setting, known?.type, table.delimiter !== undefined) });
    }
  };
  admitNames();
  for await (const { rows, lines } of table.records()) {
    admitNames();
    for (let row = 0; row < rows.length; row++) {
      const values = rows[row];
      for (let i = 0; i < values.length; i++) columns[i].survey.add(values[i], lines[row]);
    }
  }
  const names = distinctNames(table.names.map((name, position) => name || `column${position + 1}`));
  return columns.flatMap(({ known, survey }, position) => {
    // Spreadsheets save empty columns beside the table.
    if (table.names[position] === '' && survey.isEmpty) return [];
    const name = known?.name ?? names[position];
    const parser = survey.settle(name);
    return { position, field: field(name, parser.type), parser };
  });
}

function convert(records: Records, plans: readonly Plan[], computed: readonly string[], firstRow: number): InputBatch {
  const { rows, lines } = records;
  const omitted = plans
    .filter((plan) => computed.includes(plan.field.name))
    .map((plan) => [plan.field.name, Uint8Array.from(rows, (row) => +(row[plan.position] === undefined))] as const);
  return {
    fields: plans.map((plan) => plan.field),
    columns: plans.map((plan) => columnOf(plan.field.type, scalarsOf(records, plan))),
    length: rows.length,
    firstRow,
    lines,
    omitted: new Map(omitted),
  };
}

function scalarsOf({ rows, lines }: Records, { position, field, parser }: Plan): Scalar[] {
  const scalars = new Array<Scalar>(rows.length);
  for (let row = 0; row < rows.length; row++) {
    const value = rows[row][position];
    let scalar: Scalar | undefined;
    try {
      scalar = row > 0 && value === rows[row - 1][position] ? scalars[row - 1] : parseOrNull(parser, value);
    } catch (error) {
      throw located(`Line ${lines[row]}, column "${field.name}"`, error);
    }
    if (scalar === undefined) throw misfit(value, field, lines[row]);
    scalars[row] = scalar;
  }
  return scalars;
}

function misfit(value: unknown, { name, type }: Field, line: number): LakeError {
  const option = isNumeric(type) ? 'decimal' : isDatetime(type) ? 'dateOrder' : undefined;
  const fix = `Correct it${option ? `, check \`import.${option}\`` : ''}, or list it in \`import.nulls\`.`;
  const problem = `The column "${name}" is ${typeName(type)}, which cannot hold ${quoted(jsonText(value))}.`;
  return lineError(line, `${problem} ${fix}`, 'SchemaMismatch');
}
