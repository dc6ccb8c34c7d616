import type { IncomingMessage } from "node:http";
import { messageOf } from "../../core/errors.js";
import { isOverflow } from "../../formats/provider-errors.js";
import type { ErrorReply, Finished, Fitted, Fitter, Job, Unchanged } from "./fitter.js";

/** A stream comes in hundreds of small pieces, and each message to a worker has a cost of its own. */
const BATCH_BYTES = 16 * 1024;

let lastId = 0;

/** One call at the fitter that was chosen for it. It must be finished, however it ends. */
export class OpenCall {
  readonly #id = ++lastId;
  readonly #fitter: Fitter;
  #unseen: Buffer[] = [];
  #unseenBytes = 0;

  constructor(fitter: Fitter) {
    this.#fitter = fitter;
  }

  open(job: Job): Promise<Fitted | Unchanged> {
    return this.#fitter.open(this.#id, job);
  }

  /** Only an overflow goes to the fitter. Any other error is returned to the client without waiting for a worker. */
  async shrink(refusal: ErrorReply): Promise<Fitted | undefined> {
    return isOverflow(refusal) ? this.#fitter.shrink(this.#id, refusal) : undefined;
  }

  abandon(refusal: ErrorReply): Promise<void> {
    return this.#fitter.abandon(this.#id, refusal);
  }

  /** Copies the reply to the fitter as it passes. The client never waits for that, and `finish` reports any failure. */
  watch(reply: IncomingMessage): void {
    this.#fitter.watch(this.#id, reply.headers).catch(() => {});
    reply.on("data", (chunk: Buffer) => {
      this.#unseen.push(chunk);
      this.#unseenBytes += chunk.length;
      if (this.#unseenBytes >= BATCH_BYTES) this.#flush();
    });
  }

  /** It never throws. */
  finish(): Promise<Finished> {
    if (this.#unseenBytes > 0) this.#flush();
    return this.#fitter.finish(this.#id).catch((error) => ({ fault: messageOf(error) }));
  }

  #flush(): void {
    this.#fitter.see(this.#id, Buffer.concat(this.#unseen)).catch(() => {});
    [this.#unseen, this.#unseenBytes] = [[], 0];
  }
}
