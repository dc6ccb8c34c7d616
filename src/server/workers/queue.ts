import { HttpError } from "../faults.js";

interface QueueLimits {
  readonly maxRequests: number;
  readonly maxBytes: number;
}

/** One request's share of the queue. */
interface QueueSlot {
  /** Records how many bytes have arrived so far. A stalled upload therefore holds only what it has sent. */
  grow(bytes: number): void;
  /** Its body is whole, and it now waits for a worker. */
  join(): void;
  leave(): void;
}

const overloaded = (flag: string): HttpError =>
  new HttpError(
    503,
    "overloaded",
    `Too many large requests are waiting to be fitted. Try again shortly, or serve with more --workers or a larger ${flag}.`,
  );

/** Counts the large requests that have yet to be fitted, and refuses those past its limits. */
export class Queue {
  readonly #limits: QueueLimits;
  requests = 0;
  bytes = 0;

  constructor(limits: QueueLimits) {
    this.#limits = limits;
  }

  enter(): QueueSlot {
    let [ownBytes, ownRequests] = [0, 0];
    const checkCount = (): void => {
      if (this.requests >= this.#limits.maxRequests) throw overloaded("--max-queue");
    };
    return {
      grow: (bytes) => {
        checkCount();
        const others = this.bytes - ownBytes;
        // A lone request is always accepted. Otherwise one that is over the limit would be retried for ever.
        if (others > 0 && others + bytes > this.#limits.maxBytes) throw overloaded("--max-queue-mb");
        [this.bytes, ownBytes] = [others + bytes, bytes];
      },
      join: () => {
        checkCount();
        this.requests++;
        ownRequests = 1;
      },
      leave: () => {
        this.bytes -= ownBytes;
        this.requests -= ownRequests;
      },
    };
  }
}
