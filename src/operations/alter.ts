import { columnAt } from '../columns/take.ts';
import {
  bind,
  bindPredicate,
  columnsOf,
  parseExpression,
  parseNewColumns,
  parsePath,
  parseType,
  referencesOf,
} from '../expression/index.ts';
import type { NewDefinition, Summary, WriteRules } from '../formats/transaction.ts';
import type { Alteration } from '../model/alteration.ts';
import { ColumnKey } from '../model/column-metadata.ts';
import { LakeError } from '../model/errors.ts';
import { fieldNamed } from '../model/names.ts';
import { type DataType, type Field, storedName, typeName } from '../model/types.ts';
import { overlaps } from './assignments.ts';
import { checkedDefinition, resolvePath } from './definition.ts';
import { candidatesFor, search } from './hits.ts';
import { conformAs, enforce, RowRules } from './row-rules.ts';
import type { WriteScope } from './row-writer.ts';
import { editFields, withTypeOf } from './schema-edits.ts';

const invalid = (message: string) => new LakeError('InvalidInput', message);

/** Spark's name for each kind of change. A mixture is recorded as an update of the schema. */
const OPERATIONS: Readonly<Record<keyof Alteration, string>> = {
  addColumns: 'ADD COLUMNS',
  renameColumns: 'RENAME COLUMN',
  dropColumns: 'DROP COLUMNS',
  widenColumns: 'CHANGE COLUMN',
  nullable: 'CHANGE COLUMN',
  defaults: 'CHANGE COLUMN',
  comments: 'CHANGE COLUMN',
  description: 'SET TBLPROPERTIES',
  properties: 'SET TBLPROPERTIES',
  constraints: 'ADD CONSTRAINT',
  clusterBy: 'CLUSTER BY',
};

/** Each step is staged before the next is looked at, so that one call can drop a column and add another of its name. */
export async function alter(scope: WriteScope, changes: Alteration): Promise<Summary> {
  const table = new Alterer(scope);
  const constraints = Object.entries(changes.constraints ?? {});
  const dropped = constraints.filter(([, sql]) => sql === null);
  const checksBefore = scope.transaction.rules.checks;

  if (dropped.length > 0) await table.redefine({ constraints: Object.fromEntries(dropped) });
  for (const column of changes.dropColumns ?? []) await table.drop(column);
  for (const [column, name] of Object.entries(changes.renameColumns ?? {})) await table.rename(column, name);
  if (changes.addColumns !== undefined) await table.add(changes.addColumns);
  for (const [column, type] of Object.entries(changes.widenColumns ?? {})) await table.widen(column, parseType(type));
  for (const [column, text] of Object.entries(changes.comments ?? {}))
    await table.annotate(column, ColumnKey.comment, text);
  for (const [column, sql] of Object.entries(changes.defaults ?? {})) await table.setDefault(column, sql);
  for (const [column, nullable] of Object.entries(changes.nullable ?? {})) await table.setNullable(column, nullable);
  await table.configure(changes, Object.fromEntries(constraints.filter(([, sql]) => sql !== null)));
  await table.verify(checksBefore);

  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const names = new Set(given.map(([kind]) => OPERATIONS[kind as keyof Alteration]));
  const name = names.size === 1 ? [...names][0] : 'UPDATE SCHEMA';
  const removes = name === 'ADD CONSTRAINT' && dropped.length === constraints.length;
  return {
    operation: removes ? 'DROP CONSTRAINT' : name,
    parameters: Object.fromEntries(
      given.map(([kind, value]) => [kind, typeof value === 'string' ? value : JSON.stringify(value)]),
    ),
    metrics: {},
  };
}

class Alterer {
  readonly #scope: WriteScope;
  /** The columns in which something has become NOT NULL. */
  readonly #tightened = new Set<string>();

  constructor(scope: WriteScope) {
    this.#scope = scope;
  }

  get #state() {
    return this.#scope.transaction.state;
  }

  get #fields(): readonly Field[] {
    return this.#state.schema.fields;
  }

  redefine(changes: Partial<NewDefinition>): Promise<void> {
    const { transaction, context } = this.#scope;
    return transaction.redefine(checkedDefinition({ ...this.#state, ...changes }), false, context);
  }

  /** Replaces a field with none or one, and passes the path to it as the schema spells it. */
  #edit(
    column: string,
    replace: (field: Field, path: string[]) => Field[],
    also?: (path: string[]) => Partial<NewDefinition>,
  ) {
    const names = parsePath(column, this.#fields);
    let path: string[] = [];
    const fields = editFields(this.#fields, names.slice(0, -1), (siblings, parents) => {
      const found = fieldNamed(siblings, names[names.length - 1]);
      path = [...parents, found.name];
      return siblings.flatMap((field) => (field === found ? replace(field, path) : field));
    });
    return this.redefine({ schema: { fields }, ...also?.(path) });
  }

  async add(ddl: string): Promise<void> {
    let fields = this.#fields;
    for (const { parents, field } of parseNewColumns(ddl)) {
      const isComputed = Object.keys(field.metadata ?? {}).some((key) => key !== ColumnKey.comment);
      if (!field.nullable || isComputed) {
        throw invalid(
          `"${field.name}" would be null in the rows that exist, so it cannot be added as NOT NULL, generated or with a default. Add it plain, then fill and alter it.`,
        );
      }
      fields = editFields(fields, parents, (siblings) => [...siblings, field]);
    }
    await this.redefine({ schema: { fields } });
  }

  drop(column: string): Promise<void> {
    return this.#edit(column, (_, path) => {
      const layout = [...this.#state.partitionBy.map((name) => [name]), ...(this.#state.clusterBy ?? [])];
      if (layout.some((other) => overlaps(other, path)))
        throw invalid(`"${column}" cannot be dropped, as the table is laid out by it.`);
      this.#checkUnreferenced(path, 'dropped');
      return [];
    });
  }

  rename(column: string, name: string): Promise<void> {
    const follow = (path: readonly string[], other: readonly string[]) =>
      other.length >= path.length && overlaps(path, other) ? other.with(path.length - 1, name) : other;
    return this.#edit(
      column,
      (field, path) => {
        this.#checkUnreferenced(path, 'renamed');
        return [{ ...field, name, physicalName: storedName(field) }];
      },
      (path) => ({
        partitionBy: this.#state.partitionBy.map((other) => follow(path, [other])[0]),
        clusterBy: this.#state.clusterBy?.map((other) => follow(path, other)),
      }),
    );
  }

  widen(column: string, type: DataType): Promise<void> {
    return this.#edit(column, (field, path) => {
      this.#checkUnreferenced(path, 'widened');
      const isGenerated = field.metadata?.[ColumnKey.generation] !== undefined;
      // A float partition value is kept as its shortest text, which names another number as a double.
      if (isGenerated || (field.type.kind === 'float' && this.#state.partitionBy.includes(path[0]))) {
        throw invalid(`"${column}" cannot change to ${typeName(type)}, as the values that it has would change.`);
      }
      return [{ ...field, type: withTypeOf(field.type, type) }];
    });
  }

  annotate(column: string, key: string, value: string | null): Promise<void> {
    return this.#edit(column, (field) => [{ ...field, metadata: { ...field.metadata, [key]: value ?? undefined } }]);
  }

  async setDefault(column: string, sql: string | null): Promise<void> {
    const { name } = fieldNamed(this.#fields, column);
    const kind = this.#scope.transaction.rules.computed.get(name)?.kind ?? 'default';
    if (kind !== 'default') throw invalid(`"${name}" is filled by the table already, so it cannot have a default.`);
    await this.annotate(name, ColumnKey.default, sql);
    new RowRules(this.#scope.transaction);
  }

  setNullable(column: string, nullable: boolean): Promise<void> {
    return this.#edit(column, (field, path) => {
      if (field.nullable && !nullable) this.#tightened.add(path[0]);
      return [{ ...field, nullable }];
    });
  }

  async configure({ properties, description, clusterBy }: Alteration, constraints: NewDefinition['constraints']) {
    if (
      [properties, description, clusterBy].every((value) => value === undefined) &&
      Object.keys(constraints ?? {}).length === 0
    )
      return;
    const merged = Object.entries({ ...this.#state.properties, ...properties }).filter(([, value]) => value !== null);
    const paths = clusterBy?.map((text) =>
      resolvePath(this.#fields, parsePath(text, this.#fields)).map(({ name }) => name),
    );
    await this.redefine({
      properties: Object.fromEntries(merged.map(([name, value]) => [name, String(value)])),
      description: description === undefined ? this.#state.description : (description ?? undefined),
      clusterBy: paths ?? this.#state.clusterBy,
      constraints,
    });
  }

  /** The rows that exist have to satisfy whatever is newly asked of rows. */
  async verify(before: WriteRules['checks']): Promise<void> {
    const added = this.#scope.transaction.rules.checks.filter(({ sql }) => !before.some((old) => old.sql === sql));
    const checks = added.map(({ name, sql }) => ({
      name: `${name} (${sql})`,
      condition: bindPredicate(sql, this.#fields),
    }));
    const tightened = this.#fields.filter(({ name }) => this.#tightened.has(name));
    if (checks.length + tightened.length === 0) return;
    const read = new Set([...this.#tightened, ...checks.flatMap(({ condition }) => columnsOf(condition))]);
    const columns = this.#fields.filter(({ name }) => read.has(name));
    const nameRow = () => 'A row of the table';
    this.#scope.transaction.dependOn(undefined, []);
    for await (const [, batch] of search(
      this.#scope,
      await candidatesFor(this.#scope, undefined),
      columns,
      undefined,
    )) {
      for (const check of checks) enforce(check, batch, nameRow);
      conformAs(
        { ...batch, fields: tightened, columns: tightened.map(({ name }) => columnAt(batch, [name])) },
        tightened,
        nameRow,
      );
      await this.#scope.advance(batch.length);
    }
  }

  /** A stored expression names columns by their text, so it would break, or come to mean something else. */
  #checkUnreferenced(path: readonly string[], verb: string): void {
    const { checks, computed } = this.#scope.transaction.rules;
    const generated = [...computed].flatMap(([name, how]) =>
      how.kind === 'generated' ? { name: `the generated column "${name}"`, sql: how.sql } : [],
    );
    const user = [...checks, ...generated].find(({ sql }) => {
      try {
        return referencesOf(bind(parseExpression(sql), this.#fields)).some((reference) =>
          overlaps(reference.path, path),
        );
      } catch {
        return sql.toLowerCase().includes(path[path.length - 1].toLowerCase());
      }
    });
    if (user)
      throw invalid(`"${path.join('.')}" cannot be ${verb}, as ${user.name} reads it: ${user.sql}. Drop that first.`);
  }
}
