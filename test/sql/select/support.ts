import { scalarsOf } from '../../../src/columns/scalars.ts';
import { sliceBatch, takeBatch } from '../../../src/columns/take.ts';
import { formatScalar } from '../../../src/columns/text.ts';
import { select } from '../../../src/expression/index.ts';
import { parseWhole } from '../../../src/expression/syntax/tokens.ts';
import { planSelect, readSelect, runSelect } from '../../../src/sql/select/index.ts';

/** A relation over one batch, given out a few rows at a time. `log` tells what it was asked to do. */
export function relationOf(batch, batchRows = 2) {
  const log: string[] = [];
  const matching = (filter) => (filter ? takeBatch(batch, select(filter, batch)) : batch);
  return {
    log,
    fields: batch.fields,
    async *scan({ columns: fields, filter }) {
      const { columns, length } = matching(filter);
      const chosen = { fields, columns: fields.map((field) => columns[batch.fields.indexOf(field)]), length };
      for (let start = 0; start < length; start += batchRows) {
        log.push('batch');
        yield sliceBatch(chosen, start, Math.min(start + batchRows, length));
      }
    },
    async count(filter) {
      log.push('count');
      return matching(filter).length;
    },
  };
}

export function planOf(text, relation?) {
  const select = parseWhole(text, (tokens) => readSelect(tokens, () => ({ name: tokens.name() })));
  return planSelect(select, select.from ? relation.fields : []);
}

/** The answer's rows, each an array of what `show` makes of its values. */
export async function rowsOf(text, relation, show, budget = Infinity) {
  const rows: unknown[][] = [];
  for await (const { fields, columns, length } of runSelect(planOf(text, relation), relation, budget)) {
    const values = columns.map(scalarsOf);
    for (let row = 0; row < length; row++) rows.push(fields.map(({ type }, i) => show(type, values[i][row])));
  }
  return rows;
}

/** The answer as text, such as `a 1; b null`. */
export const answerOf = async (text, relation?, budget?) =>
  (await rowsOf(text, relation, formatScalar, budget)).map((row) => row.join(' ')).join('; ');
