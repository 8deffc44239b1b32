import { expect } from 'vitest';
import { columnOf, scalarsOf } from '../../src/columns/scalars.ts';
import { formatScalar, parseScalar } from '../../src/columns/text.ts';
import { bind, bindPredicate, evaluate, parseExpression, parseSchema, select } from '../../src/expression/index.ts';
import { typeName } from '../../src/model/types.ts';

/** A batch from a schema and its columns. A string stands for what it casts to. */
export function batchOf(ddl, ...columns) {
  const fields = parseSchema(ddl);
  const scalar = (type, value) => (typeof value === 'string' ? parseScalar(type, value) : value);
  return {
    fields,
    columns: columns.map((values, i) =>
      Array.isArray(values)
        ? columnOf(
            fields[i].type,
            values.map((value) => scalar(fields[i].type, value)),
          )
        : values,
    ),
    length: columns[0].length,
  };
}

/** A dictionary column. The slot of a null code points outside the dictionary, as it may. */
export function dictionaryOf(type, entries, codes) {
  const { validity } = columnOf({ kind: 'integer' }, codes);
  const slots = Int32Array.from(codes, (code) => code ?? 1_000_000);
  return {
    layout: 'dictionary',
    type,
    length: codes.length,
    validity,
    codes: slots,
    dictionary: columnOf(type, entries),
  };
}

/** SQL with typed parameters, each given as `[type, value]`. */
export const typed = (strings, ...values) => ({ strings, values: values.map(([type, value]) => ({ type, value })) });

export const valuesOf = (text, batch) => scalarsOf(evaluate(bind(parseExpression(text), batch.fields), batch));

export const rowsWhere = (text, batch) => [...select(bindPredicate(text, batch.fields), batch)];

/** A constant expression's type and value, such as `INT 3`. */
export function shown(text) {
  const column = evaluate(bind(parseExpression(text), []), { fields: [], columns: [], length: 1 });
  return `${typeName(column.type)} ${formatScalar(column.type, scalarsOf(column)[0])}`;
}

/** Matches a `LakeError` whose message holds `words`. */
export const failure = (code, words) => expect.objectContaining({ code, message: expect.stringContaining(words) });
