// The costly steps of a model call. They take and return plain data, so that they run the same on any thread.
import type { IncomingHttpHeaders } from "node:http";
import { messageOf } from "../../core/errors.js";
import { configureMemo } from "../../fit/memo.js";
import type { Format } from "../../formats/codec.js";
import { CODECS } from "../../formats/codecs.js";
import type { Usage } from "../../formats/usage.js";
import type { Report } from "../../request/report.js";
import type { Attempt } from "./attempt.js";
import { type Fitting, firstAttempt } from "./first-attempt.js";
import { checkClient, type HangUpFlag } from "./hang-up.js";
import type { Caller } from "./learned-budgets.js";
import { hashOpening } from "./opening.js";
import { readModelCall } from "./read-model-call.js";
import type { ThreadAddress } from "./thread-id.js";
import type { Unfitted } from "./unfitted.js";
import { type Watcher, watchReply } from "./watch-reply.js";
import { type Received, writeBody } from "./write-body.js";

/** A request to an endpoint whose bodies may hold a conversation. */
export interface Job extends Caller {
  readonly thread?: ThreadAddress;
  /** As it came, compressed or not. */
  readonly body: Uint8Array;
  readonly hangUp: HangUpFlag;
}

/** A request that is to be forwarded as it is. */
export interface Passing {
  readonly body: Uint8Array;
  readonly report?: undefined;
  /** Present if it is a model call. */
  readonly unfitted?: Unfitted;
}

export interface Fitted {
  readonly body: Uint8Array;
  /** The body is the very bytes that came. */
  readonly isAsGiven: boolean;
  readonly report: Omit<Report, "changes">;
  readonly isStored: boolean;
  /** Present once a conversation with no thread has been cut. It is the same for each of its turns. */
  readonly opening?: string;
}

export interface Finished {
  readonly usage?: Usage;
  /** Why the reply was not stored. */
  readonly fault?: string;
}

/** The upstream's error reply, as `readRefusal` takes it. */
export type ErrorAnswer = { readonly status?: number; readonly body?: string } | undefined;

/** `id` names one call, from `open` to `finish`. */
export interface Fitter {
  open(id: number, job: Job): Promise<Fitted | Passing>;
  /** A smaller request, if `refusal` was an overflow and more can be cut. */
  shrink(id: number, refusal: ErrorAnswer): Promise<Fitted | undefined>;
  /** Is told of the refusal after which nothing more is tried. */
  abandon(id: number, refusal: ErrorAnswer): Promise<void>;
  /** The upstream has taken the request, so that is let go of. Its reply has these headers. */
  watch(id: number, headers: IncomingHttpHeaders): Promise<void>;
  /** Takes the next bytes of the reply. */
  see(id: number, bytes: Uint8Array): Promise<void>;
  /** Records the reply, if one was watched, and forgets the call. */
  finish(id: number): Promise<Finished>;
}

interface Sending {
  readonly received: Received;
  readonly attempt: Attempt;
  readonly isStored: boolean;
  readonly hangUp: HangUpFlag;
}

interface Watching extends Pick<Attempt, "record"> {
  readonly watcher: Watcher;
  readonly format: Format;
}

const asBuffer = ({ buffer, byteOffset, length }: Uint8Array): Buffer => Buffer.from(buffer, byteOffset, length);

/** Does the work on the thread that calls it. */
export class LocalFitter implements Fitter {
  readonly #fitting: Fitting;
  readonly #sending = new Map<number, Sending>();
  readonly #watching = new Map<number, Watching>();

  constructor(fitting: Fitting) {
    this.#fitting = fitting;
    configureMemo({ maxMegabytes: fitting.cacheMegabytes });
  }

  async open(id: number, { body, ...job }: Job): Promise<Fitted | Passing> {
    const { hangUp } = job;
    checkClient(hangUp);
    const bytes = asBuffer(body);
    const read = await readModelCall(bytes, job, this.#fitting.maxBodyBytes);
    if (!read.call) return { body, unfitted: read.unfitted };
    checkClient(hangUp);
    const { thread, ...attempt } = await firstAttempt(read.call, read.envelope, job, this.#fitting);
    const isStored = thread !== undefined;
    const fitted = this.#write(id, { received: { call: read.call, bytes }, attempt, isStored, hangUp });
    return isStored || fitted.report.compactions === 0
      ? fitted
      : { ...fitted, opening: hashOpening(read.call, job.credentials) };
  }

  async shrink(id: number, refusal: ErrorAnswer): Promise<Fitted | undefined> {
    const sending = this.#sending.get(id);
    const attempt = await sending?.attempt.shrink(refusal);
    return sending && attempt && this.#write(id, { ...sending, attempt });
  }

  async abandon(id: number, refusal: ErrorAnswer): Promise<void> {
    await this.#sending.get(id)?.attempt.abandon?.(refusal);
  }

  async watch(id: number, headers: IncomingHttpHeaders): Promise<void> {
    const sending = this.#sending.get(id);
    if (!sending) return;
    this.#sending.delete(id);
    const { assemble, record, report } = sending.attempt;
    const watcher = watchReply(sending.received.call.usageIn, headers, assemble);
    if (watcher) this.#watching.set(id, { watcher, record, format: report.format });
  }

  async see(id: number, bytes: Uint8Array): Promise<void> {
    this.#watching.get(id)?.watcher.see(asBuffer(bytes));
  }

  async finish(id: number): Promise<Finished> {
    const watching = this.#watching.get(id);
    this.#sending.delete(id);
    this.#watching.delete(id);
    if (!watching) return {};
    const findings = await watching.watcher.end();
    // A call was paid for even if its reply could not be stored.
    const fault = await watching.record(findings).then(() => undefined, messageOf);
    return { fault, usage: findings.usage && CODECS[watching.format].readUsage(findings.usage) };
  }

  #write(id: number, sending: Sending): Fitted {
    const { received, attempt, isStored, hangUp } = sending;
    checkClient(hangUp);
    const { changes: _, ...report } = attempt.report;
    const written = writeBody(received, attempt);
    this.#sending.set(id, sending);
    return { ...written, report, isStored };
  }
}
