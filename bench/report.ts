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

/** A Markdown table. Its last column is how many times faster the first contender is than the best of the others. */
export function report(contenders: readonly string[], measurements: readonly Measurement[]): string {
  const header = ['Workload', 'Rows', ...contenders, `Lead of ${contenders[0]}`];
  const body = measurements.map(({ workload, rows, times }) => {
    const [first, ...others] = times.map(median);
    const cells = times.map((it) => `${whole(median(it))} (${whole(Math.min(...it))}-${whole(Math.max(...it))})`);
    return [workload, whole(rows), ...cells, others.length ? `${(Math.min(...others) / first).toFixed(2)}x` : ''];
  });
  const widths = header.map((title, column) => Math.max(title.length, ...body.map((row) => row[column].length)));
  return [header, widths.map((width) => '-'.repeat(width)), ...body]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}
