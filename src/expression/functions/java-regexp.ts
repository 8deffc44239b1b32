import { LakeError, messageOf } from '../../model/errors.ts';
import { quoted } from './like.ts';

/** Java's classes that JavaScript lacks or draws wider, as the inside of brackets. They hold ASCII only. */
const CLASSES: Readonly<Record<string, string | undefined>> = {
  '\\s': ' \\t-\\r',
  '\\S': '\\0-\\x08\\x0e-\\x1f!-\\u{10ffff}',
  '\\p{Space}': ' \\t-\\r',
  '\\p{Lower}': 'a-z',
  '\\p{Upper}': 'A-Z',
  '\\p{Alpha}': 'a-zA-Z',
  '\\p{Digit}': '0-9',
  '\\p{Alnum}': 'a-zA-Z0-9',
  '\\p{XDigit}': '0-9a-fA-F',
  '\\p{Punct}': '!-/:-@\\[-`{-~',
};

const END_OF_LAST_LINE = '(?=(?:\\r\\n|[\\n\\r\\x85\\u2028\\u2029])?(?![^]))';

const ANCHORS: Readonly<Record<string, string | undefined>> = {
  '\\A': '(?<![^])',
  '\\z': '(?![^])',
  '\\Z': END_OF_LAST_LINE,
};

const PIECE = /\\Q(.*?)(?:\\E|$)|\\p\{\w+\}|\\.|\[\^?\]?|\{\d+(?:,\d*)?\}|&&|./gsu;

/** A global RegExp that matches as Spark's pattern does in Java. What JavaScript would read otherwise is refused. */
export function javaRegExp(pattern: string): RegExp {
  const [prefix = '', flags = ''] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  let inClass = false;
  const translate = (piece: string, literal: string | undefined, at: number, whole: string): string => {
    if (literal !== undefined) return Array.from(literal, quoted).join('');
    if (CLASSES[piece]) return inClass ? CLASSES[piece] : `[${CLASSES[piece]}]`;
    if (/^\\[^a-z\d]/i.test(piece)) return quoted(piece.slice(1));
    if (inClass && (piece[0] === '[' || piece === '&&'))
      throw new Error('Nested and intersected classes are not supported');
    if (piece[0] === '[') {
      inClass = true;
      return piece.replace(']', '\\]');
    }
    if (inClass) {
      inClass = piece !== ']';
      // After a class such as \w, Java takes a hyphen for itself.
      return piece === '-' && /\\[dsw]/i.test(whole.slice(at - 2, at)) ? quoted(piece) : piece;
    }
    if (piece === ']' || piece === '}') return quoted(piece);
    return piece === '$' && !flags.includes('m') ? END_OF_LAST_LINE : (ANCHORS[piece] ?? piece);
  };
  try {
    return new RegExp(pattern.slice(prefix.length).replace(PIECE, translate), `gu${[...new Set(flags)].join('')}`);
  } catch (error) {
    const reason = messageOf(error).split(': ').at(-1);
    throw new LakeError('InvalidInput', `The regular expression '${pattern.slice(0, 100)}' cannot be used. ${reason}.`);
  }
}
