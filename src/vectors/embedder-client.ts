import { withinSeconds } from "../core/deadline.js";
import { messageOf, ThreadfoldError } from "../core/errors.js";
import { redact } from "../core/redact.js";
import { sum } from "../core/sum.js";
import { abbreviate, head } from "../core/text.js";
import { Refused, Unreachable } from "../summaries/http-client.js";
import { BackOff } from "./back-off.js";
import { checkVectors, EmbedderFault } from "./check-vectors.js";
import type { Embedder } from "./embedder.js";
import { isSameModel, type Model, type QueryVector, quantize, type Vector } from "./vector.js";

/**
 * The first text of every call, whose vector identifies the model. Changing this text makes every thread be embedded
 * again.
 */
const PROBE = "Quartz, ledger, meadow, violin: seven plain words and the number 42.";

/** With the probe, this is the 32 that Text Embeddings Inference takes by default. */
export const BATCH_SIZE = 31;
const BATCH_CHARS = 16_000;

/** A text that is refused may be too long for the model, so this much of it is tried. */
const SHORT_CHARS = 250;

const CALL_SECONDS = 30;
const FIRST_QUERY_PAUSE_MS = 10_000;

export const embeddingFailed = (reason: string): ThreadfoldError =>
  new ThreadfoldError("embedding_failed", `${reason}. Until that is fixed, search matches only words.`);

class NoAnswer extends EmbedderFault {}

/** The embedder has answered with another model than the one that a thread's vectors are from. */
export class ModelChange extends Error {}

/** An embedder's own error may repeat the text that it was given. */
function describeWithoutText(error: unknown): string {
  if (error instanceof EmbedderFault || error instanceof Unreachable) return error.message;
  return error instanceof Refused ? `the server answered ${error.status}` : "it threw an error";
}

/** Calls one memory's embedder. Every failure becomes an `embedding_failed` error that quotes no message text. */
export class EmbedderClient {
  /** The model of the latest answer. */
  model: Model | undefined;
  readonly #embedder: Embedder;
  readonly #queryPause = new BackOff(FIRST_QUERY_PAUSE_MS);
  /** The timeout of the last query that failed, and whether it failed by timing out. */
  #missed = { waitMs: 0, wasSlow: false };

  constructor(embedder: Embedder) {
    this.#embedder = embedder;
  }

  /**
   * Returns `undefined` during the back-off after a failure, unless that failure was a timeout shorter than `waitMs`.
   */
  async embedQuery(text: string, waitMs: number, signal: AbortSignal): Promise<QueryVector | undefined> {
    if (this.#queryPause.remainingMs > 0 && !(this.#missed.wasSlow && waitMs > this.#missed.waitMs)) return undefined;
    try {
      const { model, vectors } = await this.#call([text], Math.min(waitMs / 1000, CALL_SECONDS), signal);
      return vectors[0] && { vector: vectors[0], model };
    } catch (error) {
      signal.throwIfAborted();
      this.#missed = { waitMs, wasSlow: error instanceof NoAnswer };
      this.#queryPause.fail();
      throw embeddingFailed(`The embedder failed on a query: ${describeWithoutText(error)}`);
    }
  }

  /** Finds out which model the embedder uses. The call has no message text, so its error can be reported in full. */
  async identify(signal: AbortSignal): Promise<Model> {
    try {
      return (await this.#call(["Hello."], CALL_SECONDS, signal)).model;
    } catch (error) {
      signal.throwIfAborted();
      throw embeddingFailed(`The embedder failed: ${abbreviate(redact(messageOf(error)), 500)}`);
    }
  }

  /**
   * A vector for each text, or the reason why the embedder refuses that one although it takes others.
   *
   * @throws {ModelChange} If an answer is not from `model`.
   */
  async embedEach(texts: readonly string[], model: Model, signal: AbortSignal): Promise<(Vector | string)[]> {
    const [first] = texts;
    if (first === undefined) return [];
    if (sum(texts, ({ length }) => length) <= BATCH_CHARS) {
      const answer = await this.#tryBatch(texts, signal);
      if (typeof answer !== "string") {
        if (!isSameModel(answer.model, model)) throw new ModelChange();
        return answer.vectors;
      }
      if (texts.length === 1)
        return first.length > SHORT_CHARS ? this.embedEach([head(first, SHORT_CHARS)], model, signal) : [answer];
    }
    const half = texts.length >> 1;
    return [
      ...(await this.embedEach(texts.slice(0, half), model, signal)),
      ...(await this.embedEach(texts.slice(half), model, signal)),
    ];
  }

  /** Returns the reason if the fault lies with these texts, and throws if it lies with the embedder. */
  async #tryBatch(texts: readonly string[], signal: AbortSignal) {
    try {
      return await this.#call(texts, CALL_SECONDS, signal);
    } catch (error) {
      const reason = describeWithoutText(error);
      // A rate limit may let a shorter call through, but it is not the fault of these texts.
      if (error instanceof Refused && error.status === 429) throw embeddingFailed(`The embedder failed: ${reason}`);
      await this.identify(signal);
      return reason;
    }
  }

  async #call(texts: readonly string[], seconds: number, outer: AbortSignal) {
    const startedAt = performance.now();
    let given: AbortSignal | undefined;
    const answer = await withinSeconds(seconds, outer, (signal) => {
      given = signal;
      return this.#embedder([PROBE, ...texts], { signal });
    }).catch((error) => Promise.reject(given?.aborted ? new NoAnswer(`no answer in ${seconds} s`) : error));
    const [probe = new Int8Array(), ...vectors] = checkVectors(answer, texts.length + 1).map(quantize);
    this.model = { name: this.#embedder.model, probe };
    if (performance.now() - startedAt <= this.#missed.waitMs) this.#queryPause.reset();
    return { model: this.model, vectors };
  }
}
