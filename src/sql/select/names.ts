/** The names of a result's columns. */
import { formatScalar } from '../../columns/text.ts';
import type { Syntax } from '../../expression/index.ts';
import { typeName } from '../../model/types.ts';

/** What Spark calls a column without an alias: `fare`, `sum(fare)`, `(fare * 2)`. */
export function defaultName(syntax: Syntax): string {
  let inner = syntax;
  while (inner.kind === 'cast') [inner] = inner.args;
  return inner.kind === 'name' ? inner.parts[inner.parts.length - 1] : spell(syntax);
}

function spell(syntax: Syntax): string {
  const args = syntax.args.map(spell);
  switch (syntax.kind) {
    case 'literal':
      return syntax.value === null ? 'NULL' : spellValue(syntax);
    case 'interval':
      return 'INTERVAL';
    case 'name':
      return syntax.parts[syntax.parts.length - 1];
    case 'cast':
      return `${syntax.mode === 'try' ? 'TRY_CAST' : 'CAST'}(${args[0]} AS ${typeName(syntax.to)})`;
    case 'call': {
      const { name, modifiers } = syntax;
      const filter = modifiers?.filter ? ` FILTER (WHERE ${spell(modifiers.filter)})` : '';
      return (
        spellOperator(name, args) ?? `${name}(${modifiers?.distinct ? 'DISTINCT ' : ''}${args.join(', ')})${filter}`
      );
    }
  }
}

function spellValue({ type, value }: Syntax & { kind: 'literal' }): string {
  const text = formatScalar(type, value);
  return /^(?:date|timestamp)/.test(type.kind) ? `${typeName(type)} '${text}'` : text;
}

function spellOperator(name: string, args: readonly string[]): string | undefined {
  const [first, ...rest] = args;
  if (name === '[]') return `${first}[${rest[0]}]`;
  if (name === ':') return rest[0].slice(rest[0].lastIndexOf('.') + 1).replace(/^\$/, first);
  if (name === 'not') return `(NOT ${first})`;
  if (name === 'negative') return `(- ${first})`;
  if (name === 'isnull') return `(${first} IS NULL)`;
  if (name === 'in') return `(${first} IN (${rest.join(', ')}))`;
  if (name === 'case-when') return spellCase(args);
  if (name === 'case-of') return spellCase(rest.map((arg, i) => (isTest(rest, i) ? `(${first} = ${arg})` : arg)));
  const isInfix = rest.length > 0 && /^(?:\W+|and|or)$/.test(name);
  return isInfix ? `(${args.join(` ${name.toUpperCase()} `)})` : undefined;
}

const isTest = (args: readonly string[], i: number): boolean => i % 2 === 0 && i < args.length - 1;

function spellCase(args: readonly string[]): string {
  const parts = args.map((arg, i) => `${isTest(args, i) ? 'WHEN' : i % 2 === 1 ? 'THEN' : 'ELSE'} ${arg}`);
  return `CASE ${parts.filter((part) => part !== 'ELSE NULL').join(' ')} END`;
}

/** Rows are objects, so a repeated name gets a number: `a`, `a_1`. A name that was asked for is never taken away. */
export function uniqueNames(names: readonly string[]): string[] {
  const asked = new Set(names.map((name) => name.toLowerCase()));
  const lastSuffix = new Map<string, number>();
  return names.map((name) => {
    const lower = name.toLowerCase();
    let suffix = lastSuffix.get(lower) ?? -1;
    do suffix++;
    while (suffix > 0 && asked.has(`${lower}_${suffix}`));
    lastSuffix.set(lower, suffix);
    return suffix === 0 ? name : `${name}_${suffix}`;
  });
}
