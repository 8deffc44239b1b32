import { unlessAborted } from '../../model/concurrency.ts';
import type { Context } from '../../model/context.ts';
import { type Call, isContent, isHtml, type Reply } from './exchange.ts';
import { FIRST_BYTE } from './range-reader.ts';

/** More than one, because clean-up may have deleted the last file that was read. */
const FILES_REMEMBERED = 3;

interface WitnessedReply extends Reply {
  /** Whether another file has proved readable since this request was sent. It makes requests only when it must. */
  isCorroborated(): Promise<boolean>;
}

/**
 * Tells a missing file from a lack of access, on a host that answers both with 403. Every read of the store passes
 * through it, and a 403 can mean "missing" only while some other file of the table is being served.
 */
export class Witness {
  readonly #send: (path: string, call: Call) => Promise<Reply>;
  /** Files that were served, the latest first. */
  #known: readonly string[] = [];
  #served = 0;
  #unanswered = 0;
  #waiting: (() => void)[] = [];

  constructor(send: (path: string, call: Call) => Promise<Reply>) {
    this.#send = send;
  }

  async get(path: string, call: Call): Promise<WitnessedReply> {
    let servedBefore = this.#served;
    let wasRefused = false;
    let isAnswered = false;
    const markAnswered = () => {
      if (!isAnswered) this.#unanswered--;
      isAnswered = true;
      for (const wake of this.#waiting.splice(0)) wake();
    };
    this.#unanswered++;
    try {
      const reply = await this.#send(path, {
        ...call,
        // What was served while this request sat in a queue or a pause says nothing of the time it was refused.
        onSend: () => {
          if (!wasRefused) servedBefore = this.#served;
        },
        onResponse: (response) => {
          wasRefused = response.status === 403;
          if (!isContent(response, call) || isHtml(response)) return;
          this.#served++;
          this.#known = [path, ...this.#known.filter((other) => other !== path)].slice(0, FILES_REMEMBERED);
          markAnswered();
        },
      });
      if (!isContent(reply, call) || isHtml(reply)) this.#known = this.#known.filter((other) => other !== path);
      return { ...reply, isCorroborated: () => this.#servesAfter(servedBefore, call) };
    } finally {
      markAnswered();
    }
  }

  /**
   * A request is answered, and has left the network's queue, before its caller gets here, so refusals never wait for
   * each other. A file that is read again counts as unanswered like any other, so they share that one request.
   */
  async #servesAfter(servedBefore: number, { signal, meter }: Context): Promise<boolean> {
    while (this.#served === servedBefore) {
      if (this.#unanswered > 0) await unlessAborted(new Promise<void>((wake) => this.#waiting.push(wake)), signal);
      else if (this.#known.length === 0) return false;
      else await this.get(this.#known[0], { signal, meter, range: FIRST_BYTE, wantsBody: () => false });
    }
    return true;
  }
}
