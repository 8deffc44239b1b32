import { refuse } from './signature.ts';

/** The stretch of a LIKE pattern between two `%`: its characters, with `null` for each `_`. */
type Segment = (string | null)[];

export function likeSegments(pattern: string, escapeCharacter = '\\'): Segment[] {
  if ([...escapeCharacter].length !== 1) refuse('The ESCAPE of a LIKE must be one character.');
  const segments: Segment[] = [[]];
  const characters = [...pattern];
  for (let i = 0; i < characters.length; i++) {
    const character = characters[i];
    const segment = segments[segments.length - 1];
    if (character === escapeCharacter) {
      if (!['%', '_', escapeCharacter].includes(characters[++i])) {
        refuse(`In a LIKE pattern, ${escapeCharacter} can stand only before %, _ or itself.`);
      }
      segment.push(characters[i]);
    } else if (character === '%') segments.push([]);
    else segment.push(character === '_' ? null : character);
  }
  return segments;
}

/** A character as a regular expression that matches only it. */
export const quoted = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;

/**
 * Finds each segment at its first place after the one before. That is as good as any later place, so nothing is ever
 * tried again; one regular expression for the whole pattern would backtrack once for each `%`.
 */
export function likeMatcher(segments: readonly Segment[]): (text: string) => boolean {
  const steps = segments.map((segment, i) => {
    const source = segment.map((character) => (character === null ? '.' : quoted(character))).join('');
    return new RegExp(i === segments.length - 1 ? `${source}$` : source, i === 0 ? 'suy' : 'sug');
  });
  return (text) => {
    let position = 0;
    for (const step of steps) {
      step.lastIndex = position;
      if (!step.test(text)) return false;
      position = step.lastIndex;
    }
    return true;
  };
}
