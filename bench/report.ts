export interface Measurement {
  readonly workload: string;
  readonly rows: number;
  /** Milliseconds of each round, for each contender. */
  readonly times: readonly (readonly number[])[];
}

function median(times: readonly number[]): number {
  const sorted = times.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const whole = (value: number) => Math.round(value).toLocaleString('en-US');

/** The median, with the least and the greatest. */
export const spread = (times: readonly number[]): string =>
  `${whole(median(times))} (${whole(Math.min(...times))}-${whole(Math.max(...times))})`;

/** A Markdown table. Its last column is how many times faster the first contender is than the best of the others. */
export function report(contenders: readonly string[], measurements: readonly Measurement[]): string {
  const header = ['Workload', 'Rows', ...contenders, `Lead of ${contenders[0]}`];
  const body = measurements.map(({ workload, rows, times }) => {
    const [first, ...others] = times.map(median);
    const cells = times.map(spread);
    return [workload, whole(rows), ...cells, others.length ? `${(Math.min(...others) / first).toFixed(2)}x` : ''];
  });
  return markdownTable(header, body);
}

export function markdownTable(header: readonly string[], body: readonly (readonly string[])[]): string {
  const widths = header.map((title, column) => Math.max(title.length, ...body.map((row) => row[column].length)));
  return [header, widths.map((width) => '-'.repeat(width)), ...body]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}
