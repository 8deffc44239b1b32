import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { comparatorFor } from '../../src/columns/compare.ts';
import { columnOf } from '../../src/columns/scalars.ts';
import { formatScalar } from '../../src/columns/text.ts';
import { bindPredicate, mayMatch, mustMatch, parseSchema, select } from '../../src/expression/index.ts';
import { typeName } from '../../src/model/types.ts';
import { SEEDED } from '../support/arbitraries.ts';
import { batchOf } from './support.ts';
import { nullableOf, scalarOf } from './values.ts';

describe('over known statistics', () => {
  const fields = parseSchema(
    'n INT, d DOUBLE, s STRING, b BOOLEAN, ts TIMESTAMP, st STRUCT<x: INT>, p STRING, unknown INT',
  );
  // Four containers: low values, one value, high values with nulls, and nothing but nulls.
  const bounded = (type, min, max) => {
    const { columns } = batchOf(`min ${type}, max ${type}`, [...min, null], [...max, null]);
    const [mayHaveNull, mayHaveValue, mayHaveNaN] = [
      [0, 0, 1, 1],
      [1, 1, 1, 0],
      [1, 0, 0, 0],
    ].map((flags) => Uint8Array.from(flags));
    return { min: columns[0], max: columns[1], mayHaveNull, mayHaveValue, mayHaveNaN };
  };
  const known = {
    n: bounded('INT', [1, 5, 6], [4, 5, 9]),
    'st.x': bounded('INT', [1, 5, null], [4, 5, 9]),
    d: bounded('DOUBLE', [1, 5, 6], [4, 5, 9]),
    s: bounded('STRING', ['aa', 'b', '\uffff'], ['az', 'b', '😀']),
    b: bounded('BOOLEAN', [false, true, false], [false, true, true]),
    ts: bounded(
      'TIMESTAMP',
      ['2024-01-01', '2024-01-02 01:00', '2024-01-02'],
      ['2024-01-01 23:00', '2024-01-02 01:00', '2025'],
    ),
    p: { exact: batchOf('p STRING', ['1', '2', 'x', null]).columns[0] },
  };
  const statistics = { length: 4, of: (path) => known[path.join('.')] };

  // Per container: `-` is skipped, `?` has to be read, and `!` matches throughout.
  test.each([
    ['n = 5', '-!--'],
    ['n != 5', '!-?-'],
    ['n > 4.5', '-!?-'],
    ['NOT (n > 4)', '!---'],
    ['n BETWEEN 4 AND 5', '?!--'],
    ['n IN (0, 5, 7, 10)', '-!?-'],
    ['n NOT IN (5, 7)', '!-?-'],
    ['n NOT IN (5, NULL)', '----'],
    ['n IS NULL', '--?!'],
    ['n IS DISTINCT FROM 5', '!-!!'],
    ['(n > 4) IS NOT TRUE', '!-?!'],
    ['n > st.x', '?-?-'],
    ['st.x < 2', '?-?-'],
    ['d = 5', '-!--'],
    ['d > 5', '?-?-'],
    ['d < 5', '?---'],
    ["d = double('NaN')", '?---'],
    ["s LIKE 'a%'", '!---'],
    ["s LIKE 'b_%'", '-?--'],
    ["NOT startswith(s, 'b')", '!-?-'],
    ["s > '\uffff'", '--?-'],
    ['b', '-!?-'],
    ['NOT b', '!-?-'],
    ["date(ts) = '2024-01-02'", '-!?-'],
    ['bigint(n) < 5', '!---'],
    ["string(n) < '5'", '????'],
    ["p != '1'", '-!!-'],
    ["coalesce(upper(p), 'X') = 'X'", '--!!'],
    ['int(p) = 1', '????'],
    ["p = '1' OR n = 7", '!-?-'],
    ['unknown = 1 AND n = 5', '-?--'],
    ['unknown IS NULL', '????'],
    ['1 = 1', '!!!!'],
  ])('%s gives %s', (text, expected) => {
    const expr = bindPredicate(text, fields);
    const must = mustMatch(expr, statistics);
    expect(Array.from(mayMatch(expr, statistics), (may, i) => '-?!'[may + must[i]]).join('')).toBe(expected);
  });

  test('only the columns of the filter are asked for, once each', () => {
    const asked = [];
    const of = (path) => asked.push(path) && statistics.of(path);
    mayMatch(bindPredicate('n > 1 AND N < 5 OR ST.X = 1', fields), { length: 4, of });
    expect(asked).toEqual([['n'], ['st', 'x']]);
  });
});

describe('skipping never changes an answer', () => {
  const NUMBERS = parseSchema('n INT, l BIGINT, m DECIMAL(38,2), f FLOAT, d DOUBLE');
  const TIMES = parseSchema('ts TIMESTAMP, ntz TIMESTAMP_NTZ');
  const fields = [...NUMBERS, ...TIMES, ...parseSchema('s STRING, b BOOLEAN')];

  const literalOf = ({ type }) =>
    nullableOf(type).map((value) => (value === null ? 'NULL' : `'${formatScalar(type, value)}'::${typeName(type)}`));

  /** Tests of a column against the columns and constants of its family. */
  function testsOf(family, casts) {
    const column = fc.constantFrom(...family.map(({ name }) => name));
    const literal = fc.oneof(...family.map(literalOf));
    const subject = fc.oneof(
      column,
      column,
      fc.tuple(column, fc.constantFrom(...casts)).map(([name, to]) => `try_cast(${name} AS ${to})`),
    );
    return fc.oneof(
      {
        weight: 4,
        arbitrary: fc.tuple(
          subject,
          fc.constantFrom('=', '!=', '<', '<=', '>', '>=', '<=>'),
          fc.oneof(literal, literal, column),
        ),
      },
      fc.tuple(
        subject,
        fc.constant('IN'),
        fc.array(literal, { minLength: 1, maxLength: 4 }).map((list) => `(${list})`),
      ),
      fc.tuple(subject, fc.constant('IS NULL')),
    );
  }

  const { predicate } = fc.letrec((tie) => ({
    predicate: fc
      .oneof(
        { maxDepth: 3 },
        fc.oneof(
          { weight: 4, arbitrary: testsOf(NUMBERS, ['TINYINT', 'BIGINT', 'FLOAT', 'DECIMAL(10,1)']) },
          testsOf(TIMES, ['TIMESTAMP']),
          testsOf([fields.at(-2)], ['STRING']),
          fc.tuple(
            fc.constant('s LIKE'),
            scalarOf(fields.at(-2).type).chain((text) => fc.constantFrom(`'${text}%'`, `'${text}_%'`)),
          ),
          fc.constantFrom(['b'], ["date(ts) > '1969-12-31'"], ['length(s) = 1']),
        ),
        fc.tuple(fc.constant('NOT'), tie('predicate')),
        fc.tuple(tie('predicate'), fc.constantFrom('IS TRUE', 'IS NOT FALSE', 'IS NULL')),
        fc.tuple(tie('predicate'), fc.constantFrom('AND', 'OR'), tie('predicate')),
      )
      .map((parts) => `(${parts.join(' ')})`),
  }));

  /** One container's values, and statistics that are true of them but may be loose or missing. */
  const chunkOf = ({ type }) =>
    fc
      .tuple(
        fc.array(nullableOf(type), { minLength: 2, maxLength: 2 }),
        fc.option(scalarOf(type), { freq: 2 }),
        fc.nat(31),
      )
      .map(([values, stray, roll]) => {
        const sorted = [...values, stray]
          .filter((value) => value !== null && !Number.isNaN(value))
          .sort(comparatorFor(type));
        return {
          values,
          min: roll === 0 ? null : (sorted[0] ?? null),
          max: roll === 1 ? null : (sorted.at(-1) ?? null),
          mayHaveNull: roll === 2 || values.includes(null),
          mayHaveValue: roll === 3 || values.some((value) => value !== null),
          mayHaveNaN: roll > 24 || values.includes(Number.NaN),
        };
      });

  const CONTAINERS = 6;
  const columnsOfTable = fc.tuple(
    ...fields.map((field) =>
      fc.record({
        chunks: fc.array(chunkOf(field), { minLength: CONTAINERS, maxLength: CONTAINERS }),
        kind: fc.constantFrom('bounded', 'bounded', 'bounded', 'partition', 'unknown'),
      }),
    ),
  );

  function statisticsOf(type, { chunks, kind }) {
    if (kind === 'unknown') return undefined;
    if (kind === 'partition')
      return {
        exact: columnOf(
          type,
          chunks.map(({ values }) => values[0]),
        ),
      };
    const [min, max] = ['min', 'max'].map((key) =>
      columnOf(
        type,
        chunks.map((chunk) => chunk[key]),
      ),
    );
    const flags = (key) => Uint8Array.from(chunks, (chunk) => chunk[key]);
    return {
      min,
      max,
      mayHaveNull: flags('mayHaveNull'),
      mayHaveValue: flags('mayHaveValue'),
      mayHaveNaN: flags('mayHaveNaN'),
    };
  }

  test('a skipped container has no match, and a certain one nothing else', () => {
    const seen = { skipped: 0, certain: 0 };
    const holds = (table, texts) => {
      const known = new Map(fields.map(({ name, type }, i) => [name, statisticsOf(type, table[i])]));
      const statistics = { length: CONTAINERS, of: ([name]) => known.get(name) };
      const columns = table.map(({ chunks, kind }, i) =>
        columnOf(
          fields[i].type,
          chunks.flatMap(({ values }) => (kind === 'partition' ? [values[0], values[0]] : values)),
        ),
      );
      for (const text of texts) {
        const expr = bindPredicate(text, fields);
        const rows = select(expr, { fields, columns, length: 2 * CONTAINERS });
        const [may, must] = [mayMatch(expr, statistics), mustMatch(expr, statistics)];
        for (let container = 0; container < CONTAINERS; container++) {
          const matches = rows.filter((row) => row >> 1 === container).length;
          if ((!may[container] && matches > 0) || (must[container] && matches < 2))
            throw new Error(`${text} in ${container}`);
          seen.skipped += 1 - may[container];
          seen.certain += must[container];
        }
      }
    };
    fc.assert(fc.property(columnsOfTable, fc.array(predicate, { minLength: 10, maxLength: 10 }), holds), SEEDED);
    expect(Math.min(seen.skipped, seen.certain)).toBeGreaterThan(1000);
  });
});
