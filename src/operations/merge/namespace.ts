import type { Batch, Rows } from '../../columns/column.ts';
import { take } from '../../columns/take.ts';
import {
  bind,
  bindCondition,
  columnsOf,
  type Expr,
  errorAt,
  parseExpression,
  type Syntax,
} from '../../expression/index.ts';
import { indexOfName, suggest } from '../../model/names.ts';
import type { SqlText } from '../../model/sql.ts';
import type { Field } from '../../model/types.ts';

export type Side = 'target' | 'source';

/**
 * The columns of a merge's two sides under one set of names. The table's keep their own, so that an expression over
 * them alone can filter a scan. The source's get a prefix.
 */
export class Namespace {
  /** The source columns that some expression reads. */
  readonly used = new Set<string>();
  readonly #sides: Readonly<Record<Side, readonly Field[]>>;
  readonly #prefix: string;
  readonly #prefixed: readonly Field[];

  constructor(target: readonly Field[], source: readonly Field[]) {
    this.#sides = { target, source };
    let prefix = 'source.';
    while (target.some(({ name }) => name.toLowerCase().startsWith(prefix))) prefix += '.';
    this.#prefix = prefix;
    this.#prefixed = source.map((field) => ({ ...field, name: prefix + field.name }));
  }

  bindValue(sql: SqlText, sides: readonly Side[]): Expr {
    return bind(this.#qualify(parseExpression(sql), sides), [...this.#sides.target, ...this.#prefixed]);
  }

  bindCondition(sql: SqlText | string, sides: readonly Side[]): Expr {
    return bindCondition(this.#qualify(parseExpression(sql), sides), [...this.#sides.target, ...this.#prefixed]);
  }

  /** The one side that an expression reads, if it reads exactly one. */
  sideOf(expr: Expr): Side | undefined {
    const sides = new Set(columnsOf(expr).map((name): Side => (name.startsWith(this.#prefix) ? 'source' : 'target')));
    return sides.size === 1 ? [...sides][0] : undefined;
  }

  /** The source as expressions see it. */
  sourceBatch({ columns, length }: Batch): Batch {
    return { fields: this.#prefixed, columns, length };
  }

  /** Rows of the table, each with a row of the source beside it. `only` spares copying what no expression reads. */
  pair(target: Batch, source: Batch, sourceRows: Rows, only?: readonly Expr[]): Batch {
    const read = only && new Set(only.flatMap(columnsOf));
    const kept = [...this.#prefixed.entries()].filter(([, { name }]) => read?.has(name) ?? true);
    return {
      fields: [...target.fields, ...kept.map(([, field]) => field)],
      columns: [...target.columns, ...kept.map(([i]) => take(source.columns[i], sourceRows))],
      length: target.length,
    };
  }

  #qualify(syntax: Syntax, sides: readonly Side[]): Syntax {
    if (syntax.kind !== 'name') return { ...syntax, args: syntax.args.map((arg) => this.#qualify(arg, sides)) };
    const first = syntax.parts[0].toLowerCase();
    const qualifier = syntax.parts.length > 1 && (first === 'source' || first === 'target') ? first : undefined;
    if (qualifier && !sides.includes(qualifier))
      throw errorAt(syntax.place, `This clause has no ${qualifier} row to read.`);
    const [name, ...rest] = syntax.parts.slice(qualifier ? 1 : 0);
    const searched: readonly Side[] = qualifier ? [qualifier] : sides;
    const found = searched.filter((side) => indexOfName(this.#sides[side], name) >= 0);
    if (found.length > 1)
      throw errorAt(syntax.place, `Both sides have "${name}". Write source.${name} or target.${name}.`);
    if (found.length === 0) {
      if (/^current_(date|timestamp)$/i.test(name)) return syntax;
      const known = searched.flatMap((side) => this.#sides[side].map((field) => field.name));
      const advice =
        rest.length > 0 && !qualifier ? 'The two sides are called source and target.' : suggest(name, known);
      throw errorAt(syntax.place, `There is no column "${name}" in the ${searched.join(' or ')}. ${advice}`);
    }
    if (found[0] === 'target') return { ...syntax, parts: [name, ...rest] };
    const { source } = this.#sides;
    const column = source[indexOfName(source, name)];
    this.used.add(column.name);
    // A struct that is null in every row shows no fields, and each of them would be null too.
    return { ...syntax, parts: [this.#prefix + name, ...(column.type.kind === 'void' ? [] : rest)] };
  }
}
