import { sql } from '../../../src/model/sql.ts';
import { columnOf } from './model.ts';

/** Random rows, conditions and assignments, each in the form that a table takes and in the form that the model does. */

/** Few enough that conditions and merges often match. */
export const IDS = 24;
const PLACES = ['a', 'b c', 'x/y%20:?+#', 'é😀', null];

export const nameOf = (state, key) => columnOf(state, key).name;

export function valueFor(random, { key, type, fields }) {
  if (key === 'p') return random.pick(PLACES);
  if (random.oneIn(key === 'id' ? 20 : 6)) return null;
  if (fields) return Object.fromEntries(fields.map((name) => [name, random.below(9)]).reverse());
  return type === 'STRING' ? `v${random.below(9)}` : random.below(key === 'id' ? IDS : 9);
}

/** Every row has `id`, `p` and `n`, and may leave the other columns out. */
export function rowsFor(random, state, most = 8) {
  const given = () => state.columns.filter(({ key, generate }) => !generate && (isCore(key) || !random.oneIn(4)));
  const row = () => Object.fromEntries(given().map((column) => [column.key, valueFor(random, column)]));
  return random.oneIn(12) ? [] : random.some(1, most, row);
}

export const isCore = (key) => ['id', 'p', 'n'].includes(key);

/** Values by column key as values by column name. */
export const named = (state, row) =>
  Object.fromEntries(Object.entries(row).map(([key, value]) => [columnOf(state, key)?.name ?? key, value]));

/** The rows as an array, as two pieces of a stream, or one by one. */
export function inputFor(random, state, keyed) {
  const rows = keyed.map((row) => named(state, row));
  const cut = random.below(rows.length + 1);
  const stream = () => ReadableStream.from([rows.slice(0, cut), rows.slice(cut)]);
  return random.pick([() => rows, () => rows, stream, () => rows.values()]);
}

/** SQL's comparisons are null, neither true nor false, where a value is. */
export const unlessNull = (values, result) => (values.some((value) => (value ?? null) === null) ? null : result);

/** `side` qualifies the names in a merge. `test` gives true, false or null. */
export function conditionFor(random, state, side = '', depth = 2) {
  const [id, p, n] = ['id', 'p', 'n'].map((key) => side + nameOf(state, key));
  const [a, b, small] = [random.below(IDS), random.below(IDS), random.below(9)];
  const place = random.pick(PLACES.slice(0, -1));
  const inner = () => conditionFor(random, state, side, depth - 1);
  const connected = (word, decisive) => {
    const parts = [inner(), inner()];
    const test = (row) => {
      const results = parts.map((part) => part.test(row));
      return results.includes(decisive) ? decisive : unlessNull(results, !decisive);
    };
    return { text: `(${parts[0].text} ${word} ${parts[1].text})`, test };
  };
  const negated = ({ text, test }) => ({ text: `NOT (${text})`, test: (row) => unlessNull([test(row)], !test(row)) });
  const simple = [
    { text: `${id} IN (${a}, ${b})`, test: (row) => unlessNull([row.id], row.id === a || row.id === b) },
    { text: `${id} BETWEEN ${a} AND ${a + 5}`, test: (row) => unlessNull([row.id], row.id >= a && row.id <= a + 5) },
    { text: `${id} % 5 = ${a % 5}`, test: (row) => unlessNull([row.id], row.id % 5 === a % 5) },
    { text: `${p} = '${place}'`, test: (row) => unlessNull([row.p], row.p === place) },
    { text: `${p} IS NULL`, test: (row) => (row.p ?? null) === null },
    { text: `${n} != ${small}`, test: (row) => unlessNull([row.n], row.n !== small) },
    { text: `${n} < ${small}`, test: (row) => unlessNull([row.n], row.n < small) },
  ];
  if (depth === 0 || !random.oneIn(3)) return random.pick(simple);
  return random.pick([() => connected('AND', false), () => connected('OR', true), () => negated(inner())])();
}

const expression = (text) => sql(Object.assign([text], { raw: [text] }));

/** One or two assignments, which may read the rows of `sides`. `values` gives their results for a pair of rows. */
export function assignmentsFor(random, state, sides: readonly string[]) {
  const side = random.pick(sides);
  const from = (target, source) => (side === 'source.' ? source : target);
  const [id, p, n] = ['id', 'p', 'n'].map((key) => side + nameOf(state, key));
  const choose = () => {
    const column = random.pick(state.columns.filter(({ generate }) => !generate));
    const literal = valueFor(random, column);
    const choices = [
      { key: column.key, given: literal, value: () => literal },
      { key: 'n', given: expression(`${n} + 1`), value: (row) => unlessNull([row.n], row.n + 1) },
      { key: 'n', given: expression(id), value: (row) => row.id },
      {
        key: 'id',
        given: expression(`(${id} + 7) % ${IDS}`),
        value: (row) => unlessNull([row.id], (row.id + 7) % IDS),
      },
      { key: 'p', given: expression(p), value: (row) => row.p },
      { key: 's', path: '.a', given: expression(n), value: (row, target) => ({ ...target?.s, a: row.n }) },
    ];
    return random.oneIn(3) ? choices[0] : random.pick(choices);
  };
  const chosen = [...new Map(random.some(1, 2, choose).map((one) => [one.key, one])).values()];
  return {
    set: Object.fromEntries(chosen.map(({ key, path = '', given }) => [nameOf(state, key) + path, given])),
    values: (target, source?) =>
      Object.fromEntries(chosen.map(({ key, value }) => [key, value(from(target, source), target)])),
  };
}
