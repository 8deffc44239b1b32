import { parseDecimal, pow10 } from '../../columns/decimal.ts';
import { MICROS_PER_DAY, MICROS_PER_SECOND } from '../../columns/temporal.ts';
import { formatScalar } from '../../columns/text.ts';
import { timeUnitNamed } from '../time-units.ts';
import { errorAt, type Interval } from './syntax.ts';
import type { Tokens } from './tokens.ts';

type Term = readonly [amount: string, unit: string];

/** The units that `from TO to` may span, and what comes between them, as in `'1 02:03:04' DAY TO SECOND`. */
const SPANS = [
  { units: ['YEAR', 'MONTH'], separators: /-/, limits: [Infinity, 12] },
  { units: ['DAY', 'HOUR', 'MINUTE', 'SECOND'], separators: /[ :]/, limits: [Infinity, 24, 60, 60] },
];

/** The interval that comes next, if one does. Without an amount after it, `interval` is a column's name. */
export function readInterval(tokens: Tokens): Interval | undefined {
  const place = tokens.peek();
  if (place.key !== 'INTERVAL' || !(startsTerm(tokens, 1) || tokens.peek(1).kind === 'string')) return undefined;
  tokens.next();
  const terms = startsTerm(tokens, 0) ? readTerms(tokens) : termsOfText(tokens.string());
  const interval = terms && sum(terms);
  if (!interval) throw errorAt(place, "This is not a valid interval. Write it as INTERVAL 3 DAYS or INTERVAL '3' DAY.");
  return interval;
}

function startsTerm(tokens: Tokens, ahead: number): boolean {
  const at = /^[+-]$/.test(tokens.peek(ahead).key) ? ahead + 1 : ahead;
  const { kind } = tokens.peek(at);
  const isAmount = kind === 'number' || kind === 'string' || kind === 'parameter';
  return isAmount && timeUnitNamed(tokens.peek(at + 1).key) !== undefined;
}

function readTerms(tokens: Tokens): Term[] | undefined {
  const terms: Term[] = [];
  while (startsTerm(tokens, 0)) {
    const negated = !tokens.accept('+') && tokens.accept('-');
    const { text, parameter } = tokens.next();
    const written = (parameter ? formatScalar(parameter.type, parameter.value) : text).trim();
    const amount = (written.startsWith('-') === negated ? '+' : '-') + written.replace(/^[+-]/, '');
    const unit = tokens.next().key;
    if (terms.length === 0 && tokens.accept('TO')) return termsOfSpan(amount, unit, tokens.next().key);
    terms.push([amount, unit]);
  }
  return terms;
}

function termsOfSpan(signed: string, from: string, to: string): Term[] | undefined {
  const span = SPANS.find(({ units }) => units.includes(from) && units.indexOf(from) < units.indexOf(to));
  if (span === undefined) return undefined;
  const first = span.units.indexOf(from);
  const amounts = signed.slice(1).split(span.separators);
  const inRange = amounts.every((amount, i) => i === 0 || Number(amount) < span.limits[first + i]);
  if (!inRange || span.units[first + amounts.length - 1] !== to) return undefined;
  return amounts.map((amount, i) => [signed[0] + amount, span.units[first + i]]);
}

function termsOfText(text: string): Term[] {
  const words = text
    .trim()
    .replace(/^interval\s+/i, '')
    .split(/\s+/);
  return words.flatMap((word, i): Term[] => (i % 2 === 0 ? [[word, words[i + 1] ?? '']] : []));
}

function sum(terms: readonly Term[]): Interval | undefined {
  let months = 0;
  let micros = 0n;
  let hasTime = false;
  for (const [text, name] of terms) {
    const amount = parseDecimal(text);
    const unit = timeUnitNamed(name);
    if (!amount || !unit || (amount.scale > 0 && unit.micros !== MICROS_PER_SECOND)) return undefined;
    months += unit.months * Number(amount.unscaled);
    micros += (unit.micros * amount.unscaled) / pow10(amount.scale);
    hasTime ||= unit.micros % MICROS_PER_DAY !== 0n;
  }
  return months === (months | 0) && micros === BigInt.asIntN(64, micros) ? { months, micros, hasTime } : undefined;
}
