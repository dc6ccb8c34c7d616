import type { IncomingHttpHeaders } from "node:http";
import { messageOf } from "../../core/errors.js";
import { toBuffer } from "../../core/values.js";
import { configureMemo } from "../../fit/memo.js";
import type { Format } from "../../formats/codec.js";
import { CODECS } from "../../formats/codecs.js";
import type { Attempt } from "./attempt.js";
import { type FitterOptions, firstAttempt } from "./first-attempt.js";
import type { ErrorReply, Finished, Fitted, Fitter, Job, Unchanged } from "./fitter.js";
import { checkClient, type HangUpFlag } from "./hang-up.js";
import { hashOpening } from "./opening.js";
import { readModelCall } from "./read-model-call.js";
import { type Watcher, watchReply } from "./watch-reply.js";
import { type Received, writeBody } from "./write-body.js";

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

/** Does the work on the thread that calls it. */
export class LocalFitter implements Fitter {
  readonly #fitting: FitterOptions;
  readonly #sending = new Map<number, Sending>();
  readonly #watching = new Map<number, Watching>();

  constructor(fitting: FitterOptions) {
    this.#fitting = fitting;
    configureMemo({ maxMegabytes: fitting.cacheMegabytes });
  }

  async open(id: number, { body, ...job }: Job): Promise<Fitted | Unchanged> {
    const { hangUp } = job;
    checkClient(hangUp);
    const bytes = toBuffer(body);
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

  async shrink(id: number, refusal: ErrorReply): Promise<Fitted | undefined> {
    const sending = this.#sending.get(id);
    const attempt = await sending?.attempt.shrink(refusal);
    return sending && attempt && this.#write(id, { ...sending, attempt });
  }

  async abandon(id: number, refusal: ErrorReply): Promise<void> {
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
    this.#watching.get(id)?.watcher.see(toBuffer(bytes));
  }

  async finish(id: number): Promise<Finished> {
    const watching = this.#watching.get(id);
    this.#sending.delete(id);
    this.#watching.delete(id);
    if (!watching) return {};
    const details = await watching.watcher.end();
    // A call was paid for even if its reply could not be stored.
    const fault = await watching.record(details).then(() => undefined, messageOf);
    return { fault, usage: details.usage && CODECS[watching.format].readUsage(details.usage) };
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
