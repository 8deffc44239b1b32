import { arrayOf, BOOLEAN, type DataType, INTEGER, type Scalar, STRING } from '../../model/types.ts';
import { javaRegExp } from './java-regexp.ts';
import { likeMatcher, likeSegments } from './like.ts';
import { compiledOnce, type Definition, type Definitions, fixed, refuse } from './signature.ts';

const like: Definition = (args) => {
  const escapeArg = args.at(2);
  if (escapeArg && (escapeArg.kind !== 'literal' || typeof escapeArg.value !== 'string')) return undefined;
  const matcherOf = compiledOnce(args[1], (pattern) =>
    likeMatcher(likeSegments(pattern, escapeArg?.value as string | undefined)),
  );
  return fixed([STRING, STRING, STRING], BOOLEAN, (text: string, pattern: string) => matcherOf(pattern)(text), 2)(args);
};

/** A function of a string, a regular expression and `more`, of which the first `required` must be given. */
function matching(
  type: DataType,
  run: (text: string, regexp: RegExp, more: never) => Scalar,
  more: DataType[] = [],
  required = 0,
): Definition {
  return (args) => {
    const regexpOf = compiledOnce(args[1], javaRegExp);
    const compiled = (text: string, pattern: string, third: never) => run(text, regexpOf(pattern), third);
    return fixed([STRING, STRING, ...more], type, compiled, 2 + required)(args);
  };
}

function groupOf(match: RegExpExecArray, group: number): string {
  if (group < 0 || group >= match.length) refuse(`The regular expression has no group ${group}.`);
  return match[group] ?? '';
}

function extract(text: string, regexp: RegExp, group = 1): string {
  const [match] = text.matchAll(regexp);
  return match ? groupOf(match, group) : '';
}

/** In Java's replacements `$1` is a group, and a backslash quotes what follows it. */
function replace(text: string, regexp: RegExp, replacement: string): string {
  let [result, position] = ['', 0];
  for (const match of text.matchAll(regexp)) {
    const groups = match.length > 10 ? /\\(.)|\$(\d\d?)/gs : /\\(.)|\$(\d)/gs;
    result += text.slice(position, match.index);
    result += replacement.replace(
      groups,
      (_, character?: string, group?: string) => character ?? groupOf(match, Number(group)),
    );
    position = match.index + match[0].length;
  }
  return result + text.slice(position);
}

/** Unlike JavaScript's split, this leaves out groups, and at the limit keeps the rest as the last part. */
function split(text: string, regexp: RegExp, limit = -1): string[] {
  const parts: string[] = [];
  let position = 0;
  for (const { index, 0: separator } of text.matchAll(regexp)) {
    if (parts.length === limit - 1 || (regexp.source === '(?:)' && index === text.length)) break;
    if (index > 0 || separator !== '') parts.push(text.slice(position, index));
    position = index + separator.length;
  }
  return [...parts, text.slice(position)];
}

export const PATTERNS: Definitions = {
  like,
  'rlike regexp regexp_like': matching(BOOLEAN, (text, regexp) => text.search(regexp) >= 0),
  regexp_extract: matching(STRING, extract, [INTEGER]),
  regexp_replace: matching(STRING, replace, [STRING], 1),
  split: matching(arrayOf(STRING, false), split, [INTEGER]),
};
