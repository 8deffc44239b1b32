import type { Handle } from '../engine/handles.ts';
import type { OpenTable } from '../engine/service.ts';
import { unlessAborted } from '../model/concurrency.ts';
import { checkCount, checkOptions } from '../model/options.ts';
import type { HistoryEntry, Version } from '../model/table.ts';
import type { Abortable } from './arguments.ts';
import type { Connection } from './connection.ts';

export interface WatchOptions extends Abortable {
  /** Starts with the commit after this version. The default is the latest at the time of the call. */
  readonly after?: Version;
  /** Milliseconds between looks at the log. The default is 5,000 over a network and 1,000 otherwise. */
  readonly interval?: number;
}

const CHANNEL = 'lakelet-commits';
const POLL_MILLIS = { local: 1000, remote: 5000 };

/** Wakes those who watch the table, in any tab or thread. It is only a nudge: they read the log for themselves. */
export function announceCommit(location: string): void {
  const channel = new BroadcastChannel(CHANNEL);
  channel.postMessage(location);
  channel.close();
}

/** `owner` is held so that the table's handle outlives the loop. */
export function watch(
  connection: Connection,
  table: Handle<OpenTable>,
  owner: { readonly location: string },
  options: WatchOptions,
): AsyncGenerator<HistoryEntry, void, undefined> {
  checkOptions(options, 'watch', ['after', 'interval', 'signal']);
  const { after, interval, signal } = options;
  checkCount(after, 'after');
  checkCount(interval, 'interval');
  // The first look is taken now, not when the loop starts, so that no commit in between is missed.
  const first = connection.read(
    'news',
    () => ({ table, since: after === undefined ? undefined : { version: after } }),
    signal,
  );
  first.catch(() => {});

  async function* commits(): AsyncGenerator<HistoryEntry, void, undefined> {
    const channel = new BroadcastChannel(CHANNEL);
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      let { mark, commits, remote } = await first;
      for (;;) {
        yield* commits;
        // Listening starts before the look, so that a commit which lands during it still wakes the loop.
        const woken = new Promise((wake) => {
          channel.onmessage = ({ data }) => data === owner.location && wake(undefined);
          clearTimeout(timer);
          timer = setTimeout(wake, interval ?? POLL_MILLIS[remote ? 'remote' : 'local']);
        });
        const since = mark;
        ({ mark, commits } = await connection.read('news', () => ({ table, since }), signal));
        if (commits.length === 0) await unlessAborted(woken, signal);
      }
    } finally {
      clearTimeout(timer);
      channel.close();
    }
  }
  return commits();
}
