import fc from 'fast-check';
import { fitUnits, unitRange } from '../../src/columns/integers.ts';
import { isFloating } from '../../src/model/types.ts';

const FLOATING = [0, -0, 0.1, 1, 1.5, -2.5, 2 ** 53, 1e30, Number.NaN, Infinity, -Infinity];

/** Values of a primitive type: small ones that collide, and those at the edges of words, doubles and the type. */
export function scalarOf(type) {
  if (type.kind === 'boolean') return fc.boolean();
  if (type.kind === 'string') return fc.string({ unit: fc.constantFrom('a', 'b', '\uffff', '😀'), maxLength: 3 });
  if (isFloating(type)) return fc.constantFrom(...FLOATING).map(type.kind === 'float' ? Math.fround : Number);
  const [min, max] = unitRange(type);
  const edges = [min, max, ...[31n, 32n, 53n, 63n, 64n].flatMap((bits) => [2n ** bits, -(2n ** bits)])];
  const nearEdge = fc.tuple(fc.constantFrom(...edges), fc.bigInt(-1n, 1n)).map(([edge, step]) => edge + step);
  return fc
    .oneof({ arbitrary: fc.bigInt(-3n, 3n), weight: 3 }, nearEdge, fc.bigInt(min, max))
    .map((units) => fitUnits(type, units))
    .filter((value) => value !== undefined);
}

export const nullableOf = (type) => fc.option(scalarOf(type), { freq: 5 });
