import type { Handle } from '../engine/handles.ts';
import type { OpenTransaction } from '../engine/open-transaction.ts';
import type { WriteParams } from '../engine/service.ts';
import { unlessAborted } from '../model/concurrency.ts';
import type { CommitResult } from '../model/table.ts';
import type { Abortable } from './arguments.ts';
import type { Lend } from './connection.ts';
import type { Session } from './reader.ts';
import { Writer } from './writer.ts';

/** What a write within a transaction resolves to. It has no version until the whole is committed. */
export type Staged = Pick<CommitResult, 'metrics'>;

/** The table as one transaction sees it. Its writes run in the order that they were called, and its reads see them. */
export class Transaction extends Writer<Staged, object> {
  readonly #handle: Handle<OpenTransaction>;
  readonly #signal?: AbortSignal;
  readonly #writes: Promise<unknown>[] = [];

  private constructor(session: Session, handle: Handle<OpenTransaction>, signal: AbortSignal | undefined) {
    super(session, handle);
    this.#handle = handle;
    this.#signal = signal;
  }

  /** @internal */
  static async run(
    session: Session,
    handle: Handle<OpenTransaction>,
    work: (transaction: Transaction) => unknown,
    signal: AbortSignal | undefined,
  ): Promise<CommitResult> {
    const { connection } = session;
    const transaction = new Transaction(session, handle, signal);
    try {
      await unlessAborted(Promise.resolve(work(transaction)), signal);
      // A write counts even if the callback did not await it, and its failure even if the callback caught it.
      for (const write of transaction.#writes) await write;
      return await connection.write('commit', () => handle, signal);
    } finally {
      await connection.read('end', () => handle).catch(() => {});
    }
  }

  /** @internal */
  protected override get commonOptions(): readonly string[] {
    return ['signal'];
  }

  /** @internal */
  protected override started(write: Promise<Staged>): Promise<Staged> {
    write.catch(() => {});
    this.#writes.push(write);
    return write;
  }

  /** @internal */
  protected override async submit(params: (lend: Lend) => WriteParams, { signal = this.#signal }: Abortable) {
    const staged = (lend: Lend) => ({ ...params(lend), transaction: this.#handle });
    return { metrics: await this.session.connection.read('stage', staged, signal) };
  }
}
