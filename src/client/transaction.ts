import type { Handle } from '../engine/handles.ts';
import type { OpenTransaction } from '../engine/open-transaction.ts';
import type { WriteParams } from '../engine/service.ts';
import { onAbort, unlessAborted } from '../model/concurrency.ts';
import type { CommitResult } from '../model/table.ts';
import { type Abortable, invalid } from './arguments.ts';
import type { Lend } from './connection.ts';
import type { Session } from './reader.ts';
import { Writer } from './writer.ts';

/** What a write within a transaction resolves to. It has no version until the whole is committed. */
export type Staged = Pick<CommitResult, 'metrics'>;

const ended = () => invalid('This transaction has ended. Await its writes inside the callback.');

/** The table as one transaction sees it. Its writes run in the order that they were called, and its reads see them. */
export class Transaction extends Writer<Staged, object> {
  readonly #handle: Handle<OpenTransaction>;
  /** Refuses further writes, and stops any that still run. */
  readonly #ending = new AbortController();
  readonly #writes: Promise<unknown>[] = [];

  private constructor(session: Session, handle: Handle<OpenTransaction>) {
    super(session, handle);
    this.#handle = handle;
  }

  /** @internal */
  static async run(
    session: Session,
    handle: Handle<OpenTransaction>,
    work: (transaction: Transaction) => unknown,
    signal: AbortSignal | undefined,
  ): Promise<CommitResult> {
    const { connection } = session;
    const transaction = new Transaction(session, handle);
    try {
      await unlessAborted(transaction.#fill(work), signal);
      return await connection.write('commit', () => handle, signal);
    } catch (error) {
      transaction.#ending.abort(signal?.aborted ? signal.reason : ended());
      throw error;
    } finally {
      await connection.read('end', () => handle).catch(() => {});
    }
  }

  async #fill(work: (transaction: Transaction) => unknown): Promise<void> {
    await work(this);
    // A write counts even if the callback did not await it, and its failure even if the callback caught it.
    for (const write of this.#writes) await write;
    // A write that came during the commit would be staged, and then lost.
    this.#ending.abort(ended());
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
  protected override async submit(params: (lend: Lend) => WriteParams, { signal }: Abortable) {
    if (signal !== undefined && !(signal instanceof AbortSignal)) throw invalid('`signal` has to be an AbortSignal.');
    const staged = (lend: Lend) => ({ ...params(lend), transaction: this.#handle });
    // A write that is given up takes the transaction with it, as one that fails does.
    const stopListening = onAbort(signal, () => this.#ending.abort(signal?.reason));
    return { metrics: await this.session.connection.read('stage', staged, this.#ending.signal).finally(stopListening) };
  }
}
