import { LakeError } from '../model/errors.ts';
import { type DataType, type Scalar, typeName } from '../model/types.ts';

/** Negative, zero or positive as `a` sorts before, with or after `b`. */
export type Comparator = (a: Scalar, b: Scalar) => number;

/** Spark's order for the non-null values of a type. Inside an array or struct, a null sorts first. */
export function comparatorFor(type: DataType): Comparator {
  switch (type.kind) {
    case 'string':
      return compareStrings as Comparator;
    case 'binary':
      return ((a: Uint8Array, b: Uint8Array) => compareBytes(a, 0, a.length, b, 0, b.length)) as Comparator;
    case 'float':
    case 'double':
      return compareFloating as Comparator;
    case 'array': {
      const element = comparatorFor(type.element);
      return sequenceComparator(() => element);
    }
    case 'struct': {
      const children = type.fields.map((child) => comparatorFor(child.type));
      return sequenceComparator((i) => children[i]);
    }
    case 'map':
    case 'variant':
      throw new LakeError('InvalidInput', `Values of ${typeName(type)} have no order. Compare their parts.`);
    default:
      return ((a: bigint, b: bigint) => (a < b ? -1 : a > b ? 1 : 0)) as Comparator;
  }
}

/** NaN equals itself and is above everything else; -0 equals 0. */
export function compareFloating(a: number, b: number): number {
  return +(a > b) - +(a < b) + +Number.isNaN(a) - +Number.isNaN(b);
}

/** UTF-8 order. JavaScript's own differs: it puts surrogate pairs before U+E000 to U+FFFF. */
function compareStrings(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return (a.codePointAt(i) as number) - (b.codePointAt(i) as number);
  }
  return a.length - b.length;
}

/** Compares `a[i .. aEnd]` with `b[j .. bEnd]`. */
export function compareBytes(a: Uint8Array, i: number, aEnd: number, b: Uint8Array, j: number, bEnd: number): number {
  const shared = Math.min(aEnd - i, bEnd - j);
  for (let k = 0; k < shared; k++) {
    const difference = a[i + k] - b[j + k];
    if (difference !== 0) return difference;
  }
  return aEnd - i - (bEnd - j);
}

function sequenceComparator(comparatorAt: (index: number) => Comparator): Comparator {
  return (left, right) => {
    const a = left as Scalar[];
    const b = right as Scalar[];
    for (let i = 0; i < a.length && i < b.length; i++) {
      const order = a[i] === null || b[i] === null ? +(b[i] === null) - +(a[i] === null) : comparatorAt(i)(a[i], b[i]);
      if (order !== 0) return order;
    }
    return a.length - b.length;
  };
}
