import fc from 'fast-check';
import { expect, test } from 'vitest';
import { startDuckDB } from '../support/duckdb.ts';
import { testLake } from '../support/lake.ts';
import { newTable } from '../support/tables.ts';
import { QUERIES, row, SCHEMA } from './random-queries.ts';

const SEED = 4;
const [COMMITS, ROWS_EACH, QUERIES_EACH] = [3, 1500, 100];

/** The same rows in both engines; Lakelet's lie in a dozen files. */
async function engines() {
  const lake = testLake();
  lake.register('t', await newTable({ schema: SCHEMA, partitionBy: ['part'] }, lake));
  const duckdb = (await startDuckDB()).connect();
  // The optimizer of this release changes some answers: it loses rows of ORDER BY with LIMIT over null keys.
  duckdb.query('PRAGMA disable_optimizer');
  duckdb.query(`CREATE TABLE t (${SCHEMA.replace('_NTZ', '')})`);
  const rows = fc.sample(row, { seed: SEED, numRuns: COMMITS * ROWS_EACH }).map((values, id) => `(${id}, ${values})`);
  const insert = (start: number, count: number) => `INSERT INTO t VALUES ${rows.slice(start, start + count)}`;
  for (let start = 0; start < rows.length; start += ROWS_EACH) {
    await lake.sql(insert(start, ROWS_EACH).replace(/'[-\d]{10}T/g, 'TIMESTAMP_NTZ $&'));
  }
  // DuckDB-WASM copies a statement to its small stack.
  for (let start = 0; start < rows.length; start += 100) duckdb.query(insert(start, 100));
  return { lake, duckdb };
}

const areClose = (a: number, b: number) => Math.abs(a - b) <= 1e-9 * Math.max(1, Math.abs(a));

test('random queries give the answers that DuckDB gives', async () => {
  const { lake, duckdb } = await engines();
  for (const [kind, queries] of Object.entries(QUERIES)) {
    let answered = 0;
    for (const query of fc.sample(queries, { seed: SEED, numRuns: QUERIES_EACH })) {
      const result = await lake.sql(query);
      const { fields } = result.schema;
      // The engines give different types, such as for a sum, so values are compared as text.
      const asText = `SELECT ${fields.map(({ name }) => `CAST(${name} AS STRING) AS ${name}`)} FROM`;
      lake.register('result', result);
      const ours = (await lake.sql(`${asText} result`)).arrow;
      const theirs = duckdb.query(`${asText} (${query})`);
      expect(ours.numRows, query).toBe(theirs.numRows);
      for (const { name, type } of fields) {
        const [found, expected] = [[...ours.getChild(name)], [...theirs.getChild(name)]];
        const differs = (text, i) =>
          text !== expected[i] && !(type.kind === 'double' && text && expected[i] && areClose(+text, +expected[i]));
        const at = found.findIndex(differs);
        expect(found[at], `${name}, row ${at} of ${query}`).toBe(expected[at]);
      }
      if (ours.numRows > 0) answered++;
    }
    expect(answered, `queries for ${kind} that have rows`).toBeGreaterThan(QUERIES_EACH / 2);
  }
});
