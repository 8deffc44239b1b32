/**
 * What a table should hold, as plain arrays and with no code of the product.
 *
 * A state has `columns`, `rows`, `partitionBy`, the `apps` that have written, and `banned`: an id that a constraint
 * forbids. A row is keyed by each column's `key`, which a rename leaves alone and no later column gets again.
 * A change is a function from a state to the next, whose `changes` say what happened to each row.
 */

/** A write that the table has to refuse, with this code. */
export class Refusal extends Error {
  readonly code: string;

  constructor(code: string) {
    super(`Expected ${code}`);
    this.code = code;
  }
}

export const columnOf = (state, key) => state.columns.find((column) => column.key === key);

/** A row as a read shows it. */
export function shown({ columns }, row) {
  const show = ({ key, fields }) =>
    fields && row[key] ? Object.fromEntries(fields.map((name) => [name, row[key][name] ?? null])) : (row[key] ?? null);
  return Object.fromEntries(columns.map((column) => [column.name, show(column)]));
}

function admitted(state, given, isNew: boolean) {
  const row = { ...given };
  for (const { key, fallback, generate, notNull } of state.columns) {
    if (isNew && row[key] === undefined) row[key] = fallback;
    if (generate) row[key] = generate(row);
    if (notNull && (row[key] ?? null) === null) throw new Refusal('ConstraintViolation');
  }
  if (state.banned !== undefined && row.id === state.banned) throw new Refusal('ConstraintViolation');
  return row;
}

export function insert(state, given) {
  const rows = given.map((row) => admitted(state, row, true));
  const changes = rows.map((row) => ['insert', row]);
  return { ...state, rows: [...state.rows, ...rows], changes: [...state.changes, ...changes] };
}

export const DELETE = 'delete';

/** `fate` gives a row some new values, or DELETE, or nothing to leave it alone. */
export function edit(state, fate) {
  const changes = [...state.changes];
  const rows = state.rows.flatMap((row) => {
    const values = fate(row);
    if (!values) return [row];
    if (values === DELETE) {
      changes.push(['delete', row]);
      return [];
    }
    const updated = admitted(state, { ...row, ...values }, false);
    changes.push(['update_preimage', row], ['update_postimage', updated]);
    return [updated];
  });
  return { ...state, rows, changes };
}

/** `on` tests a pair of rows, and each clause has a `test` and a `fate`. Every pair is tried. */
export function merge(state, source, { on, matched, notMatched, notMatchedBySource }) {
  const apply = (clauses, target, given) => clauses.find(({ test }) => test(target, given))?.fate(target, given);
  const partnersOf = (target) => source.filter((given) => on(target, given));
  const takesAny = matched.every(({ alwaysDeletes }) => alwaysDeletes);
  if (!takesAny && state.rows.some((row) => partnersOf(row).length > 1)) throw new Refusal('InvalidInput');
  const edited = edit(state, (row) => {
    const [partner] = partnersOf(row);
    return apply(partner ? matched : notMatchedBySource, row, partner);
  });
  const unmatched = source.filter((given) => !state.rows.some((row) => on(row, given)));
  return insert(
    edited,
    unmatched.flatMap((given) => apply(notMatched, undefined, given) ?? []),
  );
}

/** Of the rows that are rivals, the one with the greatest `seq`, and of equals the last. */
export function latest(source, areRivals) {
  const beats = (i, j) => (source[i].seq ?? -1) - (source[j].seq ?? -1) || i - j;
  return source.filter((row, i) => !source.some((other, j) => areRivals(row, other) && beats(j, i) > 0));
}

/** `change` gives what is new about a column, or nothing to drop it. */
export function alterColumn(state, key, change) {
  const columns = state.columns.flatMap((column) => {
    if (column.key !== key) return [column];
    return change ? [{ ...column, ...change }] : [];
  });
  return { ...state, columns, redefined: true };
}

export const addColumn = (state, column) => ({ ...state, columns: [...state.columns, column], redefined: true });

/** Refuses a new rule that some row breaks. */
export function tighten(state) {
  for (const row of state.rows) admitted(state, row, false);
  return { ...state, redefined: true };
}

/** The state after a change, or its refusal. */
export function attempt(change, state) {
  try {
    return change({ ...state, changes: [], redefined: false, replaced: false, restored: false, skipped: false });
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}
