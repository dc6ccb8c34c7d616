import type { Policy } from "../compaction/policy.js";
import { hasCode } from "../core/errors.js";
import { type JsonObject, listOf, objectOf, withoutUndefined } from "../core/json.js";
import type { SourcedResult } from "../fit/fit.js";
import { fitWithSources } from "../fit/fit.js";
import type { Format } from "../formats/codec.js";
import { CODECS } from "../formats/codecs.js";
import type { Usage } from "../formats/usage.js";
import { standInFor } from "../threads/detached.js";
import type { MessageRecord } from "../threads/log/records.js";
import { StoredThread } from "../threads/stored-thread.js";
import type { Thread } from "../threads/thread.js";

/** One call that a framework is about to make, in one of our formats. */
export interface ModelCall {
  readonly format: Format;
  /** With the whole history. */
  readonly body: JsonObject;
  /** With none, it is stateless `fit`. */
  readonly thread?: CalledThread;
  readonly budget?: number;
  readonly policy?: Policy;
  /** What is stored beside the message at `index`. */
  metadataAt?(index: number): JsonObject | undefined;
  /** Whether a stored message must stay live. A history that differs from it is fitted on a stand-in. */
  isSaved?(record: MessageRecord): boolean;
}

export type CalledThread = Pick<Thread, "append" | "recover" | "search" | "recall">;

export interface Fitted {
  readonly body: JsonObject;
  /** `index` is that of the message in the call's history from which it was made, or -1. */
  readonly history: readonly { readonly message: JsonObject; readonly index: number }[];
}

/** A reply that ends the turn. Any other comes back in the next call's history, as the framework spells it. */
export interface FinalReply {
  readonly message: JsonObject;
  readonly metadata?: JsonObject;
}

export interface Called<T> {
  readonly result: T;
  finish(usage: Partial<Usage> | undefined, reply?: FinalReply): Promise<void>;
  /** For an error in mid-stream, too late to retry. After an overflow, the next call is smaller. */
  fail(error: unknown): Promise<void>;
}

class DiffersFromSaved extends Error {}

function fittedOf({ request, sources }: SourcedResult, format: Format): Fitted {
  const body = objectOf(request);
  const messages = listOf(CODECS[format].history(body).messages);
  const history = messages.map((message, at) => ({ message: objectOf(message), index: (sources[at] ?? 0) - 1 }));
  return { body, history };
}

/** Stores the call's history: in the thread, or in its stand-in if that would abandon a saved message. */
async function resend(given: CalledThread, { format, body, budget, policy, metadataAt, isSaved }: ModelCall) {
  const how = { format, update: { budget, policy } };
  const checkAbandoned = (record: MessageRecord): void => {
    if (isSaved?.(record)) throw new DiffersFromSaved();
  };
  try {
    return { thread: given, outcome: await StoredThread.resend(given, body, { ...how, metadataAt, checkAbandoned }) };
  } catch (error) {
    if (!(error instanceof DiffersFromSaved)) throw error;
    const thread = await standInFor(given, body);
    return { thread, outcome: await StoredThread.resend(thread, body, how) };
  }
}

/** Fits the call and sends it. With a thread, an overflow is retried once, smaller. */
export async function callModel<T>(call: ModelCall, send: (fitted: Fitted) => PromiseLike<T>): Promise<Called<T>> {
  const { thread: given, format, body, budget, policy } = call;
  if (!given) {
    const result = await send(fittedOf(await fitWithSources(body, { format, budget, policy }), format));
    return { result, finish: async () => {}, fail: async () => {} };
  }
  const attempt = async (mayRetry: boolean): Promise<Called<T>> => {
    const { thread, outcome } = await resend(given, call);
    let result: T;
    try {
      result = await send(fittedOf(outcome, format));
    } catch (error) {
      if (mayRetry && (await outcome.recover(error))) return attempt(false);
      throw error;
    }
    const finish: Called<T>["finish"] = async (counts, reply) => {
      const usage = counts?.inputTokens ? withoutUndefined(counts) : undefined;
      // Once another call has moved the thread on, this reply has no place at its end.
      if (!reply || !(await outcome.isLatest())) return usage && outcome.reportUsage(usage);
      await thread
        .append(reply.message, { format, usage, metadata: reply.metadata, ifVersion: outcome.version })
        .catch((error) => hasCode(error, "conflict") || Promise.reject(error));
    };
    return { result, finish, fail: async (error) => void (await outcome.recover(error)) };
  };
  return attempt(true);
}
