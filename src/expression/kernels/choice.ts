import { rowsOfMask } from '../../columns/bitmap.ts';
import type { Column } from '../../columns/column.ts';
import { concat } from '../../columns/concat.ts';
import { take } from '../../columns/take.ts';
import type { DataType } from '../../model/types.ts';
import { stepOf } from './operands.ts';

/** Builds a column in which each row comes from the first of several operands to claim it. */
export class Choice {
  /** Set for the rows that have their value. */
  readonly settled: Uint8Array;
  readonly #pieces: Column[] = [];
  /** Where each row's value is, with the pieces laid end to end. */
  readonly #positions: Uint32Array;
  #size = 0;
  #whole: Column | undefined;

  constructor(length: number) {
    this.settled = new Uint8Array(length);
    this.#positions = new Uint32Array(length);
  }

  get isComplete(): boolean {
    return !this.settled.includes(0);
  }

  /** Gives the open rows of `claims` their values. `compute` learns which those are, and is not called for none. */
  offer(claims: Uint8Array, compute: (claimed: Uint8Array) => Column): void {
    const { settled } = this;
    for (let row = 0; row < claims.length; row++) {
      claims[row] &= settled[row] ^ 1;
      settled[row] |= claims[row];
    }
    const rows = rowsOfMask(claims);
    if (rows.length === 0) return;
    const operand = compute(claims);
    if (rows.length === settled.length) {
      this.#whole = operand;
      return;
    }
    const [step, start, positions] = [stepOf(operand), this.#size, this.#positions];
    const piece = step === 0 ? operand : take(operand, rows);
    for (let i = 0; i < rows.length; i++) positions[rows[i]] = start + i * step;
    this.#pieces.push(piece);
    this.#size += piece.length;
  }

  /** The result, once every row is settled. */
  finish(type: DataType): Column {
    return this.#whole ?? take(concat(type, this.#pieces), this.#positions);
  }
}
