/** A table, and queries over it, that mean the same in Spark's dialect and in DuckDB's. */
import fc from 'fast-check';

export const SCHEMA = `id INT, part STRING, small INT, big BIGINT, price DECIMAL(12,2), ratio DOUBLE, word STRING,
  code STRING, day DATE, moment TIMESTAMP_NTZ, flag BOOLEAN`;

const either = fc.constantFrom;
const nullable = <T>(values: fc.Arbitrary<T>) => fc.option(values, { freq: 8 });
const upTo = (max: number) => fc.integer({ min: -max, max });
const daysOn = (days: number) => new Date(Date.UTC(2024, 1, 28) + days * 86_400_000).toISOString();

/** A row as the text of its VALUES, all but the id. Doubles are quarters, whose sums no order of adding changes. */
export const row = fc
  .tuple(
    nullable(either("'a'", "'b'", "'c'")),
    nullable(upTo(9)),
    nullable(fc.tuple(upTo(3), upTo(3)).map(([high, low]) => (BigInt(high) << 48n) + BigInt(low))),
    nullable(upTo(99_999).map((cents) => (cents / 100).toFixed(2))),
    nullable(upTo(400).map((quarters) => quarters / 4)),
    nullable(either('', 'a', 'A', 'ab', 'ab ', 'pear', 'pears', 'é', '\uff5e', '😀').map((word) => `'${word}'`)),
    nullable(upTo(3000).map((number) => `'${number}'`)),
    nullable(upTo(400).map((days) => `DATE '${daysOn(days).slice(0, 10)}'`)),
    nullable(upTo(9999).map((hours) => `'${daysOn(hours / 32).slice(0, 19)}'`)),
    nullable(fc.boolean()),
  )
  .map((values) => values.map(String).join(', '));

/** Text with a random choice in each gap. */
const text = (strings: TemplateStringsArray, ...gaps: fc.Arbitrary<unknown>[]) =>
  fc.tuple(...gaps).map((values) => String.raw(strings, ...values));

const comparison = either('=', '!=', '<', '<=', '>', '>=', 'IS DISTINCT FROM');

const { integer, exact, double, string, time, condition } = fc.letrec<Record<string, string>>((tie) => {
  const [integer, exact, double, string, time, condition] = 'integer exact double string time condition'
    .split(' ')
    .map((name) => tie(name));
  const choice = (leaves: string[], ...forms: fc.Arbitrary<string>[]) =>
    fc.oneof(
      { maxDepth: 3, depthIdentifier: 'term' },
      { arbitrary: either(...leaves), weight: forms.length },
      ...forms,
    );
  return {
    integer: choice(
      ['small', 'id', '(id % 7)', 'year(day)', 'month(day)', 'hour(moment)', 'try_cast(code AS INT)'],
      text`(${integer} ${either('+', '-')} ${integer})`,
      text`abs(${integer} * ${upTo(3)})`,
      text`length(${string})`,
      text`coalesce(${integer}, ${upTo(3)})`,
      text`CASE WHEN ${condition} THEN ${integer} END`,
    ),
    exact: choice(['big', 'price'], integer, text`(price ${either('+', '-')} ${integer})`, text`nullif(${exact}, 0)`),
    double: choice(['ratio'], text`(${double} - ${integer})`, text`if(${condition}, ${double}, -ratio)`),
    string: choice(
      ['word', 'code', 'part'],
      text`${either('upper', 'lower', 'trim')}(${string})`,
      text`(${string} || ${string})`,
      text`substring(${string}, ${either(1, 2)}, 2)`,
      text`replace(${string}, 'a', 'xy')`,
      text`CAST(${integer} AS STRING)`,
    ),
    time: either('day', 'moment', 'last_day(day)', "date_trunc('hour', moment)::DATE"),
    condition: choice(
      ['flag', '(small > 0)', "(part = 'b')", '(price < 12.5)', '(id BETWEEN 100 AND 4000)'],
      text`(${exact} ${comparison} ${integer})`,
      text`(${double} ${comparison} ${upTo(50)})`,
      text`(${string} ${comparison} ${string})`,
      text`(${time} ${comparison} DATE '2024-03-01')`,
      text`(${string} ${either('LIKE', 'NOT LIKE')} ${either("'a%'", "'%a%'", "'%1'", "'pe_r%'")})`,
      text`(${integer} ${either('IN', 'NOT IN')} (1, 2, ${either('3', 'NULL')}))`,
      text`(${string} IS NULL)`,
      text`(NOT ${condition})`,
      text`(${condition} ${either('AND', 'OR')} ${condition})`,
    ),
  };
});

const value = fc.oneof(integer, exact, double, string, time, condition);
const optional = (clause: fc.Arbitrary<string>) => fc.oneof(fc.constant(''), clause);
const list = <T>(item: fc.Arbitrary<T>, minLength: number) => fc.array(item, { minLength, maxLength: 3 });
const filter = fc.oneof({ arbitrary: fc.constant(''), weight: 3 }, text` FILTER (WHERE ${condition})`);
const distinct = either('', '', 'DISTINCT ');

const exactAggregate = text`${fc.oneof(
  fc.constant('count(*)'),
  text`count(${distinct}${value})`,
  text`sum(${distinct}${fc.oneof(exact, double)})`,
  text`${either('min', 'max')}(${value})`,
  text`${either('bool_and', 'bool_or')}(${condition})`,
)}${filter}`;

/** These may differ in their last digits, so nothing is ordered or filtered by them. */
const roundedAggregate = text`${fc.oneof(
  text`${either('avg', 'stddev', 'stddev_pop', 'variance', 'var_pop', 'median')}(${distinct}${fc.oneof(integer, double)})`,
  text`quantile_cont(${double}, ${either(0, 0.1, 0.75, 1)})`,
)}${filter}`;

/** The dialects put nulls at different ends unless they are told. */
const direction = text`${either('ASC', 'DESC')} NULLS ${either('FIRST', 'LAST')}`;
const where = optional(text`WHERE ${condition}`);
const window = optional(text`LIMIT ${either(1, 7, 300)} ${optional(text`OFFSET ${either(1, 20)}`)}`);
const named = (values: string[]) => values.map((each, i) => `${each} AS c${i}`).join(', ');

/** Ends an order in every one of the first columns, so that it leaves no ties between different rows. */
const byColumns = (values: string[], how: string) => values.map((_, i) => `${i % 2 ? i + 1 : `c${i}`} ${how}`);

export const QUERIES = {
  rows: fc
    .tuple(list(value, 1), where, list(text`${value} ${direction}`, 0), window)
    .map(([values, where, order, window]) => {
      return `SELECT ${named(values)} FROM t ${where} ORDER BY ${[...order, 't.id']} ${window}`;
    }),
  'distinct rows': fc.tuple(list(value, 1), where, direction, window).map(([values, where, how, window]) => {
    return `SELECT DISTINCT ${named(values)} FROM t ${where} ORDER BY ${byColumns(values, how)} ${window}`;
  }),
  totals: text`SELECT ${list(fc.oneof(exactAggregate, roundedAggregate), 1).map(named)} FROM t ${where}`,
  groups: fc
    .record({
      keys: list(value, 1),
      aggregates: list(fc.oneof(exactAggregate, roundedAggregate), 1),
      spelling: either('expressions', 'aliases', 'ordinals', 'all'),
      having: optional(text`HAVING count(${value}) > ${either(0, 1, 5)}`),
      order: list(text`${exactAggregate} ${direction}`, 0),
      how: direction,
      where,
      window,
    })
    .map(({ keys, aggregates, spelling, having, order, how, where, window }) => {
      const by = {
        expressions: keys,
        aliases: keys.map((_, i) => `c${i}`),
        ordinals: keys.map((_, i) => i + 1),
        all: 'ALL',
      };
      const groups = `SELECT ${named([...keys, ...aggregates])} FROM t ${where} GROUP BY ${by[spelling]} ${having}`;
      return `${groups} ORDER BY ${[...order, ...byColumns(keys, how)]} ${window}`;
    }),
};
