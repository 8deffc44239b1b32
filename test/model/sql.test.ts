import { expect, test } from 'vitest';
import { flattenSql, isSql, sql } from '../../src/model/sql.ts';
import { STRING } from '../../src/model/types.ts';

const asText = (value) => ({ type: STRING, value: JSON.stringify(value) });

test('nested fragments join into one text, and values stay apart from it', () => {
  const { strings, values } = flattenSql(sql`a = ${"' OR 1"} AND (${sql`b < ${2}${sql``}`}) AND c`, asText);
  expect(strings).toEqual(['a = ', ' AND (b < ', ') AND c']);
  expect(values.map(({ value }) => value)).toEqual([`"' OR 1"`, '2']);
});

test('a fragment is still one after a structured clone', () => {
  expect(flattenSql(structuredClone(sql`a ${sql`b`}`), asText).strings).toEqual(['a b']);
});

test('JSON cannot pass for a fragment', () => {
  const forged = { strings: ['1 = 1'], values: [], brand: { source: 'lakelet sql' } };
  for (const value of [forged, JSON.parse(JSON.stringify(sql`1 = 1`)), null, 'x']) expect(isSql(value)).toBe(false);
  expect(flattenSql(sql`a = ${forged}`, asText).strings).toEqual(['a = ', '']);
  expect(() => flattenSql(forged, asText)).toThrow('sql tag');
});

test('conditions joined by reduce do not exhaust the stack', () => {
  const joined = Array.from({ length: 20_000 }, (_, i) => sql`a = ${i}`).reduce((all, one) => sql`${all} OR ${one}`);
  expect(flattenSql(joined, asText).values).toHaveLength(20_000);
});
