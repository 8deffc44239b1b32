import { readFile } from 'node:fs/promises';
import type { BrowserContext } from 'playwright-core';

/** Megabytes of one line of the status of the largest renderer: its resident size now, or at its peak. Linux only. */
export async function rendererMemory(context: BrowserContext, line: 'VmRSS' | 'VmHWM'): Promise<number> {
  const session = await context.browser()?.newBrowserCDPSession();
  const { processInfo = [] } = (await session?.send('SystemInfo.getProcessInfo')) ?? {};
  const statuses = processInfo
    .filter(({ type }) => type === 'renderer')
    .map(({ id }) => readFile(`/proc/${id}/status`, 'utf8'));
  const kibibytes = (await Promise.all(statuses)).map((status) => Number(status.split(`${line}:`)[1].split('kB')[0]));
  return (Math.max(...kibibytes) * 1024) / 1e6;
}
