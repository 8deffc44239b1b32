import { isValid, rowRange } from '../columns/bitmap.ts';
import type { BytesColumn, Column, FixedColumn, Rows } from '../columns/column.ts';
import { compareBytes, compareFloating } from '../columns/compare.ts';
import { flatten } from '../columns/take.ts';
import { compareWords, integerWords, widthOf } from '../columns/words.ts';
import { isFloating } from '../model/types.ts';

/**
 * Z-order by rank. The rows are halved by one key, each half by the next key, and so on in turn, which is the path of
 * the Z curve. Each cut is at a rank among the rows of its own cell, so that cells are boxes with equally many rows
 * however the values are skewed or correlated, and no file straddles a jump of the curve.
 */

/** Some rows that will be next to each other. */
export interface Cell {
  /** About how many. */
  readonly rows: number;
  /** How many files end within it. With 1, the file ends where the cell does. */
  readonly files: number;
  /** How many cuts have led to it. */
  readonly depth: number;
}

/** Each half gets whole files, and rows in proportion. */
function halvesOf({ rows, files, depth }: Cell): [Cell, Cell] {
  const first = Math.floor(files / 2);
  const share = files > 1 ? first / files : 0.5;
  return [
    { rows: rows * share, files: first, depth: depth + 1 },
    { rows: rows * (1 - share), files: files - first, depth: depth + 1 },
  ];
}

/** A cut at a row of the sample, or the number of a leaf. */
type Node = { readonly pivot: number; readonly depth: number; readonly low: Node; readonly high: Node } | number;

/** The keys of some rows, in the order that they were read, and the position of each among all that were. */
export interface Sample {
  readonly keys: readonly Column[];
  readonly positions: readonly number[];
}

/** Rows with equal keys are parted by their position, so that every cut makes progress. */
export class ZTree {
  /** In their order along the curve. */
  readonly leaves: Cell[] = [];
  readonly #sample: Sample;
  readonly #root: Node;

  constructor(sample: Sample, cell: Cell, isLeaf: (cell: Cell) => boolean) {
    this.#sample = sample;
    const comparatorAt = keyComparators(sample.keys, sample.keys, (i, j) => i - j);
    const grow = (cell: Cell, rows: Rows): Node => {
      if (rows.length < 2 || isLeaf(cell)) return this.leaves.push(cell) - 1;
      const [low, high] = halvesOf(cell);
      const cut = Math.max(Math.round((rows.length * low.rows) / cell.rows), 1);
      const pivot = rows.sort(comparatorAt(cell.depth))[cut];
      return { pivot, depth: cell.depth, low: grow(low, rows.subarray(0, cut)), high: grow(high, rows.subarray(cut)) };
    };
    this.#root = grow(cell, rowRange(0, sample.positions.length));
  }

  /** The number of the leaf that each row falls in. `first` is the position of the first. */
  route(keys: readonly Column[], first: number): Int32Array {
    const { positions } = this.#sample;
    const comparatorAt = keyComparators(keys, this.#sample.keys, (i, j) => (first + i < positions[j] ? -1 : 1));
    const leaves = new Int32Array(keys[0].length);
    for (let row = 0; row < leaves.length; row++) {
      let node = this.#root;
      while (typeof node !== 'number') node = comparatorAt(node.depth)(row, node.pivot) < 0 ? node.low : node.high;
      leaves[row] = node;
    }
    return leaves;
  }
}

/** Compares a row of one set of columns with a row of another. */
type RowComparator = (i: number, j: number) => number;

/** At each depth another key leads, and those after it break its ties. */
function keyComparators(a: readonly Column[], b: readonly Column[], byPosition: RowComparator) {
  const byKey = a.map((column, key) => nullsFirst(flatten(column), flatten(b[key])));
  const count = byKey.length;
  const byLead = Array.from({ length: count }, (_, lead) =>
    [...byKey.slice(lead), ...byKey.slice(0, lead), byPosition].reduceRight(
      (rest, first) => (i, j) => first(i, j) || rest(i, j),
    ),
  );
  return (depth: number) => byLead[depth % count];
}

function nullsFirst(a: Column, b: Column): RowComparator {
  const compare = valueComparator(a, b);
  if (a.validity === null && b.validity === null) return compare;
  return (i, j) => {
    const left = isValid(a.validity, i);
    const right = isValid(b.validity, j);
    return left && right ? compare(i, j) : Number(left) - Number(right);
  };
}

function valueComparator(a: Column, b: Column): RowComparator {
  if (a.layout === 'bytes') {
    const { bytes, offsets } = b as BytesColumn;
    return (i, j) => compareBytes(a.bytes, a.offsets[i], a.offsets[i + 1], bytes, offsets[j], offsets[j + 1]);
  }
  const fixed = [a, b] as FixedColumn[];
  if (isFloating(a.type)) {
    const [x, y] = fixed.map(({ values }) => values as Float32Array | Float64Array);
    // A number that is passed to a function may be boxed, so only a NaN is.
    return (i, j) => (x[i] < y[j] ? -1 : x[i] > y[j] ? 1 : x[i] === y[j] ? 0 : compareFloating(x[i], y[j]));
  }
  const [x, y] = fixed.map(integerWords);
  const width = widthOf(fixed[0]);
  return (i, j) => compareWords(x, i, y, j, width);
}
