/** Hive's folders, such as `year=2027/month=1/`, as columns. */
import { formatScalar, parseScalar } from '../../columns/text.ts';
import { LakeError } from '../../model/errors.ts';
import { BOOLEAN, DATE, type DataType, type Field, field, LONG, type Scalar, STRING } from '../../model/types.ts';

const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__';

export interface Partitioning {
  readonly fields: readonly Field[];
  /** For each path, a value for each field. */
  readonly values: readonly (readonly Scalar[])[];
}

export function partitioningOf(paths: readonly string[]): Partitioning {
  const pairs = paths.map(pairsOf);
  const names = pairs[0].map(([name]) => name);
  const keyOf = (some: (typeof pairs)[number]) => some.map(([name]) => name.toLowerCase()).join('/');
  const odd = pairs.findIndex((some) => keyOf(some) !== keyOf(pairs[0]));
  if (odd >= 0) {
    const problem = `${paths[0]} and ${paths[odd]} lie in folders of different partition columns.`;
    throw new LakeError('InvalidInput', `${problem} Open a folder that holds one table.`);
  }
  const fields = names.map((name, i) => field(name, typeFor(new Set(pairs.flatMap((some) => some[i][1] ?? [])))));
  const values = pairs.map((some) =>
    some.map(([, text], i) => (text === null ? null : (parseScalar(fields[i].type, text) as Scalar))),
  );
  return { fields, values };
}

function pairsOf(path: string): [name: string, text: string | null][] {
  const folders = path.split('/').slice(0, -1);
  return folders.flatMap((folder) => {
    const at = folder.indexOf('=');
    const text = unescaped(folder.slice(at + 1));
    return at < 1 ? [] : [[unescaped(folder.slice(0, at)), text === '' || text === NULL_FOLDER ? null : text]];
  });
}

/** Not every writer escapes a percent sign. */
function unescaped(text: string): string {
  try {
    return text.replace(/(?:%[\dA-F]{2})+/gi, decodeURIComponent);
  } catch {
    return text;
  }
}

/** A type is taken only where every value prints as its folder spells it, so `007` stays text. */
function typeFor(texts: ReadonlySet<string>): DataType {
  const keeps = (type: DataType) =>
    [...texts].every((text) => {
      const value = parseScalar(type, text);
      return value !== undefined && formatScalar(type, value) === text;
    });
  return (texts.size > 0 && [LONG, DATE, BOOLEAN].find(keeps)) || STRING;
}
