import type { Policy } from "../compaction/policy.js";
import { hasCode } from "../core/errors.js";
import { type JsonObject, listOf, objectOf, withoutUndefined } from "../core/json.js";
import { fitWithSources } from "../fit/fit.js";
import type { Outcome } from "../fit/outcome.js";
import type { Format } from "../formats/codec.js";
import { CODECS } from "../formats/codecs.js";
import type { Usage } from "../formats/usage.js";
import type { MessageRecord } from "../threads/log/records.js";
import { StoredThread } from "../threads/stored-thread.js";
import type { Thread } from "../threads/thread.js";

/** One call that a framework is about to make, in one of our formats. */
export interface ModelCall {
  readonly format: Format;
  /** With the whole history. It is asked to leave out the recall tool where that would answer wrongly. */
  body(hidesRecall: boolean): JsonObject;
  /** With none, it is stateless `fit`. */
  readonly thread?: CalledThread;
  readonly budget?: number;
  readonly policy?: Policy;
  /** What is stored beside the message at `index`. */
  metadataAt?(index: number): JsonObject | undefined;
  /** Whether a stored message must stay live. A history that differs from it is fitted with no thread. */
  isSaved?(record: MessageRecord): boolean;
}

export type CalledThread = Pick<Thread, "append" | "recover" | "search" | "recall">;

export interface Fitted {
  readonly body: JsonObject;
  /** `index` is that of the message in the call's history from which it was made, or -1. */
  readonly history: readonly { readonly message: JsonObject; readonly index: number }[];
  /** Its handles are not the thread's, so the recall tool would answer wrongly. */
  readonly hidesRecall: boolean;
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

function fittedOf({ request, sources }: Outcome, format: Format, hidesRecall = false): Fitted {
  const body = objectOf(request);
  const messages = listOf(CODECS[format].history(body).messages);
  const history = messages.map((message, at) => ({ message: objectOf(message), index: (sources[at] ?? 0) - 1 }));
  return { body, history, hidesRecall };
}

const unrecorded = <T>(result: T): Called<T> => ({ result, finish: async () => {}, fail: async () => {} });

/** Stores the call's history. `undefined` if that would abandon a saved message. */
function resend({ thread, format, body, budget, policy, metadataAt, isSaved }: ModelCall) {
  const checkAbandoned = (record: MessageRecord): void => {
    if (isSaved?.(record)) throw new DiffersFromSaved();
  };
  return StoredThread.resend(thread, body(false), {
    format,
    update: { budget, policy },
    metadataAt,
    checkAbandoned,
  }).catch((error) => (error instanceof DiffersFromSaved ? undefined : Promise.reject(error)));
}

/** Stateless `fit`, with the thread's settings. */
async function fitBeside({ thread, format, body, ...call }: ModelCall): Promise<Fitted> {
  const { settings } = await StoredThread.within(thread, ({ log }) => log.head());
  const { model, window } = settings;
  const [budget, policy] = [call.budget ?? settings.budget, { ...settings.policy, ...call.policy }];
  return fittedOf(await fitWithSources(body(true), { format, budget, model, window, policy }), format, true);
}

/** Fits the call and sends it. With a thread, an overflow is retried once, smaller. */
export async function callModel<T>(call: ModelCall, send: (fitted: Fitted) => PromiseLike<T>): Promise<Called<T>> {
  const { thread, format, body, budget, policy } = call;
  if (!thread)
    return unrecorded(await send(fittedOf(await fitWithSources(body(false), { format, budget, policy }), format)));
  const attempt = async (mayRetry: boolean): Promise<Called<T>> => {
    const outcome = await resend(call);
    if (!outcome) return unrecorded(await send(await fitBeside(call)));
    let result: T;
    try {
      result = await send(fittedOf(outcome, format));
    } catch (error) {
      if (mayRetry && (await thread.recover(error))) return attempt(false);
      throw error;
    }
    const finish: Called<T>["finish"] = async (counts, reply) => {
      const usage = counts?.inputTokens ? withoutUndefined(counts) : undefined;
      if (!reply) return usage && outcome.reportUsage(usage);
      await thread
        .append(reply.message, { format, usage, metadata: reply.metadata, ifVersion: outcome.version })
        // Another call has moved the thread on, so this reply has no place at its end.
        .catch((error) => hasCode(error, "conflict") || Promise.reject(error));
    };
    return { result, finish, fail: async (error) => void (await thread.recover(error)) };
  };
  return attempt(true);
}
