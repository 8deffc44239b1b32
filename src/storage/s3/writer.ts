import type { Context } from '../../model/context.ts';
import { LakeError, messageOf } from '../../model/errors.ts';
import { sameBytes } from '../bytes.ts';
import type { Call, Reply } from '../http/exchange.ts';
import type { RangeReader } from '../http/range-reader.ts';
import { checkPath, temporaryName } from '../paths.ts';
import type { Bytes, StoreWriter } from '../store.ts';
import type { S3Client } from './client.ts';
import { listKeys } from './listing.ts';
import { codeOf, isMissing, refusal } from './refusals.ts';

const PRECONDITION_FAILED = 412;

export class S3Writer implements StoreWriter {
  readonly #client: S3Client;
  readonly #reader: RangeReader;
  #conditionCheck: Promise<void> | undefined;

  constructor(client: S3Client, reader: RangeReader) {
    this.#client = client;
    this.#reader = reader;
  }

  async put(path: string, body: Bytes, { signal, meter }: Context = {}): Promise<void> {
    const reply = await this.#client.object(path, { method: 'PUT', body, signal, meter });
    if (!isSuccess(reply)) throw refusal(reply, `Writing ${this.#client.nameOf(path)}`);
  }

  async putIfAbsent(path: string, bytes: Bytes): Promise<boolean> {
    checkPath(path);
    this.#conditionCheck ??= this.#checkCondition().catch((error) => {
      this.#conditionCheck = undefined;
      throw error;
    });
    await this.#conditionCheck;

    // Counts the attempts that may have been stored. A 412 is one: browsers silently send a put again when its
    // connection drops, so the file in the way may be this very one.
    let mayBeStored = 0;
    let failure: unknown;
    try {
      const reply = await this.#putConditionally(path, bytes, {
        onSend: () => mayBeStored++,
        onResponse: ({ status }) => {
          if (status >= 400 && status < 500 && status !== PRECONDITION_FAILED) mayBeStored--;
        },
      });
      if (isSuccess(reply)) return true;
      failure = refusal(reply, `Writing ${this.#client.nameOf(path)}`);
    } catch (error) {
      failure = error;
    }
    if (mayBeStored === 0) throw failure;
    return this.#readBack(path, bytes, failure);
  }

  async delete(paths: readonly string[], { signal, meter }: Context = {}): Promise<void> {
    for (const path of paths.map(checkPath)) {
      const reply = await this.#client.object(path, { method: 'DELETE', signal, meter });
      if (!isSuccess(reply) && !isMissing(reply)) throw refusal(reply, `Deleting ${this.#client.nameOf(path)}`);
    }
  }

  /** CORS hides the Date header, so this reads the time off a new object. */
  now({ signal, meter }: Context = {}): Promise<number> {
    return this.#withScratchObject({ signal, meter }, async (path) => {
      // A listing may have the milliseconds that Last-Modified lacks.
      const [listed] = (await listKeys(this.#client, { prefix: path, signal, meter })) ?? [];
      if (listed?.modified !== undefined) return listed.modified;
      const reply = await this.#client.object(path, { method: 'GET', signal, meter });
      const modified = Date.parse(reply.headers.get('last-modified') ?? '');
      if (isSuccess(reply) && !Number.isNaN(modified)) return modified;
      throw refusal(reply, `Reading the clock of ${this.#client.location}`);
    });
  }

  #putConditionally(path: string, body: Bytes, call: Call = {}): Promise<Reply> {
    return this.#client.object(path, { ...call, method: 'PUT', headers: { 'if-none-match': '*' }, body });
  }

  /** Whatever file is there settles it, since no late put can replace that. An absent file settles nothing. */
  async #readBack(path: string, bytes: Bytes, failure: unknown): Promise<boolean> {
    let cause = failure;
    try {
      const stored = await this.#reader.read(path, { fresh: true });
      if (stored) return sameBytes(stored, bytes);
    } catch (error) {
      cause = error;
    }
    throw new LakeError(
      'CommitUnknown',
      `${this.#client.nameOf(path)} may or may not have been written. Look at the table's history before you write the same again. ${messageOf(cause)}`,
    );
  }

  /** An endpoint that ignores the condition would let two writers both win a commit, and lose one of them. */
  #checkCondition(): Promise<void> {
    return this.#withScratchObject({}, async (path) => {
      const reply = await this.#putConditionally(path, new Uint8Array(1));
      if (reply.status === PRECONDITION_FAILED) return;
      if (!isSuccess(reply) && reply.status !== 501 && codeOf(reply) !== 'NotImplemented') {
        throw refusal(reply, `Writing to ${this.#client.location}`);
      }
      throw new LakeError(
        'Unsupported',
        `The endpoint of ${this.#client.location} does not honour If-None-Match, so commits could overwrite each other. Use a service or version that has conditional writes.`,
      );
    });
  }

  async #withScratchObject<T>(context: Context, use: (path: string) => Promise<T>): Promise<T> {
    const path = temporaryName();
    await this.put(path, new Uint8Array(1), context);
    try {
      return await use(path);
    } finally {
      // Someone who may only add files can still commit: listings hide what stays behind.
      await this.delete([path], { meter: context.meter }).catch(() => {});
    }
  }
}

function isSuccess({ status }: Reply): boolean {
  return status >= 200 && status < 300;
}
