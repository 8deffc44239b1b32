import { distance } from 'fastest-levenshtein';
import { type ErrorCode, LakeError } from './errors.ts';

interface Named {
  readonly name: string;
}

const NAMES_SHOWN = 12;

/** The position of a field, or -1. As in Spark, letter case does not count. */
export function indexOfName(fields: readonly Named[], name: string): number {
  const exact = fields.findIndex((field) => field.name === name);
  if (exact >= 0) return exact;
  const lower = name.toLowerCase();
  return fields.findIndex((field) => field.name.toLowerCase() === lower);
}

/** Finds a field that the user named, or fails with a suggestion. */
export function fieldNamed<T extends Named>(fields: readonly T[], name: string, code: ErrorCode = 'InvalidInput'): T {
  const index = indexOfName(fields, name);
  if (index >= 0) return fields[index];
  const names = fields.map((field) => field.name);
  throw new LakeError(code, `There is no column "${name}". ${suggest(name, names)}`);
}

/** A sentence that offers the nearest of `known` to a misspelt name, or lists them when none is near. */
export function suggest(name: string, known: readonly string[]): string {
  const lower = name.toLowerCase();
  let nearest: string | undefined;
  let least = Math.max(2, name.length / 2) + 1;
  for (const candidate of known) {
    const edits = distance(lower, candidate.toLowerCase());
    if (edits < least && edits < Math.max(name.length, candidate.length)) [nearest, least] = [candidate, edits];
  }
  if (nearest !== undefined) return `Did you mean "${nearest}"?`;
  return `Choose from: ${known.slice(0, NAMES_SHOWN).join(', ')}${known.length > NAMES_SHOWN ? ', …' : '.'}`;
}
