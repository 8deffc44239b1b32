import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatDate, formatTimestamp } from '../../src/columns/temporal.ts';
import { formatScalar } from '../../src/columns/text.ts';
import { formatStatistics } from '../../src/formats/delta/statistics-writer.ts';
import { isFloating, isTimestamp, typeName } from '../../src/model/types.ts';
import { HandBuilt, idsIn } from '../formats/delta/hand-built.ts';
import { chunksIn, fieldsIn, parquetOf, withFooter } from '../parquet/support.ts';
import { SEEDED } from '../support/arbitraries.ts';

const around = (...marks) => marks.flatMap((mark) => [mark - 1n, mark, mark + 1n]);
const LONG_TEXT = 'x'.repeat(31);
const FLOATS = [-Infinity, -1.5, -0, 0, 0.1, 2 ** 53, Infinity, Number.NaN];
const TIMES = [-1001n, -1000n, -1n, 0n, ...around(1_700_000_000_000_000n, 1_700_000_000_000_999n)];

/** For each type, in ascending order, values at which bounds have gone wrong. */
const VALUES = {
  BIGINT: [-(2n ** 63n), ...around(0n, 2n ** 53n + 1n), 2n ** 63n - 1n],
  'DECIMAL(38,2)': [1n - 10n ** 38n, ...around(-(10n ** 20n), 10n, 2n ** 53n + 1n), 10n ** 38n - 1n],
  'DECIMAL(9,2)': around(-200n, 0n, 128n),
  DOUBLE: FLOATS,
  FLOAT: FLOATS.map(Math.fround),
  TIMESTAMP: TIMES,
  TIMESTAMP_NTZ: TIMES,
  DATE: [-719_162, -1, 0, 1, 2_932_896],
  BOOLEAN: [false, true],
  STRING: [
    ...['', 'a', 'a\u007f', 'aé'],
    ...['', 'a', 'aa', 'aé', 'a😀', 'é', '\uffff', '😀', `😀${'z'.repeat(40)}`].map((end) => LONG_TEXT + end),
    ...['\ue000', '\ufffd', '\uffff', '😀'],
  ],
};

/** Spark's order, which shares nothing with the code under test. */
function order(a, b) {
  if (typeof a === 'string') return Buffer.compare(Buffer.from(a), Buffer.from(b));
  if (Number.isNaN(a) || Number.isNaN(b)) return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  return Number(a > b) - Number(a < b);
}

const OPERATORS = { '=': [0], '!=': [-1, 1], '<': [-1], '<=': [-1, 0], '>': [1], '>=': [0, 1] };
const not = (truth) => (truth === null ? null : !truth);
const either = (truths) => (truths.includes(true) ? true : truths.includes(null) ? null : false);

const literalOf = (type, value) =>
  `CAST(${value === null ? 'NULL' : `'${formatScalar(type, value)}'`} AS ${typeName(type)})`;

/** Conditions as SQL, each with a plain function that gives its truth for a row. */
function conditions(type, values) {
  const literal = (value) => literalOf(type, value);
  const holds = (operator, a, b) => (a === null || b === null ? null : OPERATORS[operator].includes(order(a, b)));
  const column = fc.constantFrom('x', 'x', 's.y', 'p');
  const value = fc.option(fc.constantFrom(...values), { freq: 20 });
  const operator = fc.constantFrom(...Object.keys(OPERATORS));
  const comparison = fc.tuple(column, operator, value).map(([name, sign, bound]) => ({
    where: `${name} ${sign} ${literal(bound)}`,
    truth: (row) => holds(sign, row[name], bound),
  }));
  const between = fc.tuple(column, operator, column).map(([left, sign, right]) => ({
    where: `${left} ${sign} ${right}`,
    truth: (row) => holds(sign, row[left], row[right]),
  }));
  const membership = fc.tuple(column, fc.array(value, { minLength: 1, maxLength: 6 })).map(([name, list]) => ({
    where: `${name} IN (${list.map(literal).join()})`,
    truth: (row) => either(list.map((item) => holds('=', row[name], item))),
  }));
  const isNull = column.map((name) => ({ where: `${name} IS NULL`, truth: (row) => row[name] === null }));
  const simple = fc.oneof({ arbitrary: comparison, weight: 6 }, between, membership, isNull);
  const negated = ({ where, truth }) => ({ where: `NOT (${where})`, truth: (row) => not(truth(row)) });
  const term = fc.oneof(simple, simple.map(negated));
  const or = ([a, b]) => ({ where: `${a.where} OR ${b.where}`, truth: (row) => either([a.truth(row), b.truth(row)]) });
  const and = ([a, b]) => ({
    where: `${a.where} AND ${b.where}`,
    truth: (row) => not(either([not(a.truth(row)), not(b.truth(row))])),
  });
  const pair = fc.oneof(fc.tuple(term, term).map(or), fc.tuple(term, term).map(and));
  return fc.oneof({ arbitrary: term, weight: 3 }, pair, pair.map(negated));
}

/** A bound as JSON, with timestamps cut to milliseconds as the protocol has it. */
function plainBound(type, value) {
  if (type.kind === 'string') return JSON.stringify(value);
  if (type.kind === 'date') return `"${formatDate(value)}"`;
  if (isFloating(type) && !Number.isFinite(value)) return `"${value}"`;
  if (!isTimestamp(type)) return formatScalar(type, value);
  const text = formatTimestamp(value - (((value % 1000n) + 1000n) % 1000n)).replace(' ', 'T');
  return `"${text}${type.kind === 'timestamp' ? 'Z' : ''}"`;
}

/** How writers shorten, round and omit their bounds. */
const BOUNDS = {
  'with a tie-breaker after a cut string': (type, value, upper) => {
    if (type.kind !== 'string' || [...value].length <= 32) return plainBound(type, value);
    return JSON.stringify([...value].slice(0, 32).join('') + (upper ? '\ufffd' : ''));
  },
  'with strings cut inside a surrogate pair': (type, value) =>
    plainBound(type, type.kind === 'string' ? value.slice(0, 32) : value),
  'with strings cut inside a UTF-8 sequence': (type, value) =>
    plainBound(type, type.kind === 'string' ? Buffer.from(value).toString('utf8', 0, 32) : value),
  'through doubles, without NaN and infinities': (type, value) => {
    if (type.kind === 'decimal') return String(Number(formatScalar(type, value)));
    return isFloating(type) ? JSON.stringify(value) : plainBound(type, value);
  },
};
const WRITERS = ['Lakelet', 'nothing', 'only the count', ...Object.keys(BOUNDS)];

function statisticsOf(writer, [, x, s], rows) {
  if (writer === 'nothing') return undefined;
  if (writer === 'only the count') return `{"numRecords":${rows.length}}`;
  const leaves = Object.entries({ x: [x], 's.y': [s, s.type.fields[0]] }).map(([name, path]) => {
    const present = rows.map((row) => row[name]).filter((value) => value !== null);
    const numbers = present.filter((value) => !Number.isNaN(value)).sort(order);
    const [min = null, max = null] = [numbers[0], numbers.at(-1)];
    return { path, min, max, nulls: rows.length - present.length, hasNaN: numbers.length < present.length };
  });
  if (writer === 'Lakelet') return formatStatistics(rows.length, leaves);
  const section = (text) => `{"s": {"y": ${text(leaves[1])}}, "x": ${text(leaves[0])}}`;
  const bounds = (end) =>
    section((leaf) => (leaf[end] === null ? null : BOUNDS[writer](x.type, leaf[end], end === 'max')));
  const nulls = section((leaf) => leaf.nulls);
  return `{"minValues": ${bounds('min')}, "maxValues": ${bounds('max')}, "nullCount": ${nulls}, "numRecords": ${rows.length}}`;
}

/** Files whose rows lie close together, or there would be little to skip. */
function files(values) {
  const partition = fc.option(fc.constantFrom(...values.filter((value) => value !== '')), { freq: 4 });
  return fc.nat(values.length - 1).chain((first) => {
    const value = fc.option(fc.constantFrom(...values.slice(first, first + 3)), { freq: 4 });
    const row = fc.record({ x: value, 's.y': value, hasStruct: fc.boolean(), deleted: fc.nat(4).map((n) => n === 0) });
    return fc.record({
      p: partition,
      groups: fc.array(fc.array(row, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 3 }),
      writer: fc.constantFrom(...WRITERS),
      footer: fc.constantFrom('whole', 'whole', 'without statistics', 'without null counts'),
    });
  });
}

const CHECKPOINTS = {
  none: {},
  json: { 'delta.checkpointInterval': '2' },
  struct: { 'delta.checkpointInterval': '2', 'delta.checkpoint.writeStatsAsJson': 'false' },
};

async function build(fields, contents, checkpoint) {
  const features = ['deletionVectors', 'timestampNtz'];
  const built = new HandBuilt(fields, { partitionBy: ['p'], features, properties: CHECKPOINTS[checkpoint] });
  let id = 0;
  const live = [];
  const adds = contents.map(({ p, groups: bare, writer, footer }) => {
    const groups = bare.map((rows) => rows.map((row) => ({ ...row, p, id: id++ })));
    const rows = groups.flat();
    live.push(...rows.filter(({ deleted }) => !deleted));
    const stored = (row) => [row.id, row.x, row['s.y'] !== null || row.hasStruct ? [row['s.y']] : null];
    const whole = parquetOf(
      built.stored,
      groups.map((group) => group.map(stored)),
    );
    const bytes = withFooter(whole, (metadata) => {
      for (const chunk of footer === 'whole' ? [] : chunksIn(metadata)) {
        chunk[12] = footer === 'without statistics' ? undefined : { ...chunk[12], 3: undefined };
      }
    });
    const positions = rows.flatMap(({ deleted }, position) => (deleted ? position : []));
    const add = built.file(bytes, {
      partitionValues: { p: p === null ? null : formatScalar(fields[1].type, p) },
      stats: statisticsOf(writer, fields, rows),
      deletionVector: positions.length > 0 ? built.vector(positions) : undefined,
    });
    return { add };
  });
  const writable = await built.commit(...adds).open();
  if (checkpoint !== 'none') await writable.append([], { txn: { appId: 'checkpoint', version: 1 } });
  return { snapshot: await (await built.open()).snapshot(), live };
}

describe('with skipping, without it, and by a plain model, a filter finds the same rows', () => {
  test.each(Object.entries(VALUES))('%s', async (name, values) => {
    const fields = fieldsIn(`id INT, x ${name}, s STRUCT<y: ${name}>, p ${name}`);
    const skipped = { files: 0, rowGroups: 0 };
    const property = fc.asyncProperty(
      fc.array(files(values), { minLength: 3, maxLength: 5 }),
      fc.constantFrom(...Object.keys(CHECKPOINTS)),
      fc.array(conditions(fields[1].type, values), { minLength: 8, maxLength: 8 }),
      async (contents, checkpoint, filters) => {
        const { snapshot, live } = await build(fields, contents, checkpoint);
        for (const { where, truth } of filters) {
          const expected = live.filter((row) => truth(row) === true).map(({ id }) => id);
          const result = await snapshot.read({ columns: ['id'], where });
          const found = {
            skipping: result.rows().map(({ id }) => id),
            whole: await idsIn(snapshot, { columns: ['id'], where, skipping: false }),
            count: await snapshot.count({ where }),
          };
          expect(found, where).toEqual({ skipping: expected, whole: expected, count: expected.length });
          skipped.files += result.metrics.filesSkipped;
          skipped.rowGroups += result.metrics.rowGroupsSkipped;
        }
        expect(await snapshot.count()).toBe(live.length);
        expect(await snapshot.count({ skipping: false })).toBe(live.length);
      },
    );
    await fc.assert(property, { ...SEEDED, numRuns: 5 });
    expect(Math.min(skipped.files, skipped.rowGroups)).toBeGreaterThan(0);
  });
});

describe("whichever writer's statistics a file has, a comparison that its one value passes keeps it", () => {
  test.each(Object.entries(VALUES))('%s', async (name, values) => {
    const fields = fieldsIn(`id INT, x ${name}, s STRUCT<y: ${name}>`);
    const adds = WRITERS.flatMap((writer) =>
      values.map((x, i) => ({ x, path: `${i} ${writer}`, stats: statisticsOf(writer, fields, [{ x, 's.y': x }]) })),
    );
    const built = new HandBuilt(fields).commit(...adds.map(({ path, stats }) => ({ add: { path, stats } })));
    const snapshot = await (await built.open()).snapshot();
    for (const [operator, orders] of Object.entries(OPERATORS)) {
      for (const bound of values) {
        const where = `x ${operator} ${literalOf(fields[1].type, bound)}`;
        const kept = (await snapshot.files({ where })).map(({ path }) => path);
        const lost = adds.filter(({ x, path }) => orders.includes(order(x, bound)) && !kept.includes(path));
        expect(lost, where).toEqual([]);
      }
    }
  });
});
