import { onAbort, unlessAborted } from '../../model/concurrency.ts';
import { LakeError } from '../../model/errors.ts';
import type { AccessOptions } from '../../model/location.ts';
import { Limiter, sleep } from '../tasks.ts';
import { exchange, type HttpRequest, type Reply } from './exchange.ts';
import { Watchdog } from './watchdog.ts';

const DEFAULT_TIMEOUT = 30_000;
const DEFAULT_RETRIES = 4;
const REQUESTS_AT_ONCE = 32;
const FIRST_PAUSE = 200;
const LONGEST_PAUSE = 30_000;
/** `fetch` reports no progress of an upload, so one gets the time that it takes at this rate. */
const SLOWEST_UPLOAD_BYTES_PER_MS = 50;

/** An attempt that got no whole reply. */
export class Fault extends LakeError {
  /** A fault that is no stall is a lost connection, a refusal by CORS, or a body that cannot be decoded. */
  readonly isStall: boolean;

  constructor({ method, subject }: HttpRequest, problem: string, isStall = false) {
    super('Network', `${method} ${subject} failed: ${problem}`);
    this.isStall = isStall;
  }
}

/** The requests of one store: a bounded number at once, each timed, counted and tried again. */
export class Network {
  readonly #timeout: number;
  readonly #retries: number;
  readonly #limiter = new Limiter(REQUESTS_AT_ONCE);
  readonly #watchdog = new Watchdog();

  constructor({ timeout = DEFAULT_TIMEOUT, retries = DEFAULT_RETRIES }: AccessOptions) {
    if (typeof timeout !== 'number' || !(timeout > 0)) {
      throw new LakeError('InvalidInput', `timeout is a positive number of milliseconds, not ${timeout}.`);
    }
    if (!Number.isInteger(retries) || retries < 0) {
      throw new LakeError('InvalidInput', `retries is a whole number from 0 up, not ${retries}.`);
    }
    this.#timeout = timeout;
    this.#retries = retries;
  }

  /** Resolves to the last attempt's reply, whatever its status, and fails with a {@link Fault} when that got none. */
  async send(request: HttpRequest): Promise<Reply> {
    for (let retry = 0; ; retry++) {
      const outcome = await this.#limiter.run(() => this.#attempt(request), request.signal);
      const isLast = retry === this.#retries;
      if (outcome instanceof Fault) {
        if (isLast || (request.failsFast && !outcome.isStall)) throw outcome;
      } else if (isLast || !(isTransient(outcome.status) || request.isTransient?.(outcome))) {
        return outcome;
      }
      await sleep(pauseBefore(retry, outcome), request.signal);
    }
  }

  async #attempt(request: HttpRequest): Promise<Reply | Fault> {
    const controller = new AbortController();
    const abort = () => controller.abort();
    const stopListening = onAbort(request.signal, abort);
    const timeout = this.#timeout + Math.round((request.body?.length ?? 0) / SLOWEST_UPLOAD_BYTES_PER_MS);
    const watch = this.#watchdog.watch(timeout, abort);
    let answered = false;
    const onProgress = () => {
      answered = true;
      watch.progress();
    };
    try {
      return await unlessAborted(exchange(request, controller.signal, onProgress), controller.signal);
    } catch (error) {
      request.signal?.throwIfAborted();
      if (error instanceof LakeError) throw error;
      if (controller.signal.aborted) {
        return new Fault(request, `nothing came for ${timeout} ms. Check the connection, or raise { timeout }.`, true);
      }
      return new Fault(request, answered ? 'the reply broke off. Check the connection.' : unreachable(request, error));
    } finally {
      stopListening();
      watch.end();
      // Frees the connection of a body that was left unread.
      abort();
    }
  }
}

function isTransient(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

/** Doubles with each retry. The jitter keeps requests that failed together from coming back together. */
function pauseBefore(retry: number, outcome: Reply | Fault): number {
  const backoff = FIRST_PAUSE * 2 ** retry * (0.5 + Math.random() / 2);
  const retryAfter = ('headers' in outcome && outcome.headers.get('retry-after')) || '0';
  const asked = /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return Math.min(Math.max(backoff, asked || 0), LONGEST_PAUSE);
}

/** The error's own text is left out, because it may quote the URL. Node gives a code, and browsers give nothing. */
function unreachable({ method, headers, privateHeaders, range }: HttpRequest, error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  const code = cause instanceof Error && 'code' in cause ? ` (${cause.code})` : '';
  const names = Object.keys({ ...privateHeaders, ...headers, ...(range && { range }) });
  const allowed = names.length > 0 ? `${method} with the headers ${names.join(', ')}` : method;
  return (
    `no reply came${code}. Check the address and the connection. In a browser the likely cause is CORS: the host ` +
    `must allow ${allowed}, and send Access-Control-Allow-Origin for this page's origin, on errors such as 404 too.`
  );
}
