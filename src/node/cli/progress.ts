import type { Progress } from '../../model/table.ts';
import { counted, type Output } from './terminal.ts';

const WIDTH = 24;
const REDRAW_MILLIS = 100;
const ERASE_LINE = '\r\x1b[K';

/** One line that is drawn over and over. A pipe or a file gets none of it. */
export class ProgressBar {
  readonly #output: Output;
  #drawnAt?: number;

  constructor(output: Output) {
    this.#output = output;
  }

  readonly show = ({ rows, filesRead, filesTotal }: Progress): void => {
    const now = performance.now();
    if (!this.#output.isTTY || now - (this.#drawnAt ?? -REDRAW_MILLIS) < REDRAW_MILLIS) return;
    this.#drawnAt = now;
    const filled = '#'.repeat(Math.round(WIDTH * Math.min(filesRead / filesTotal, 1)) || 0);
    const parts = [
      ...(filesTotal > 0 ? [`[${filled.padEnd(WIDTH)}] ${filesRead}/${counted(filesTotal, 'file')}`] : []),
      ...(rows > 0 ? [counted(rows, 'row')] : []),
    ];
    // A line that wraps could not be erased.
    this.#output.write(ERASE_LINE + parts.join(', ').slice(0, (this.#output.columns || 80) - 1));
  };

  clear(): void {
    if (this.#drawnAt !== undefined) this.#output.write(ERASE_LINE);
  }
}
