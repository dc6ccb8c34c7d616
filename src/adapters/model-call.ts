import type { Policy } from "../compaction/policy.js";
import { ignoreNotFound } from "../core/errors.js";
import { type JsonObject, listOf, objectOf, withoutUndefined } from "../core/json.js";
import type { SourcedResult } from "../fit/fit.js";
import { fitWithSources } from "../fit/fit.js";
import type { Format } from "../formats/codec.js";
import { CODECS } from "../formats/codecs.js";
import type { Usage } from "../formats/usage.js";
import type { AnyThread } from "../threads/index.js";
import { accessThread, type ResendOptions } from "../threads/internal.js";
import type { RecallRouter } from "./recall-router.js";

/** One call that a framework is about to make, in one of our formats. */
interface ModelCall extends Pick<ResendOptions, "metadataAt" | "isSaved" | "amend"> {
  readonly format: Format;
  /** The request body, with the whole history. */
  readonly body: JsonObject;
  /** Without a thread, the call is fitted statelessly, as by `fit`. */
  readonly thread?: AnyThread;
  readonly router: RecallRouter;
  readonly budget?: number;
  readonly policy?: Policy;
}

export interface Fitted {
  readonly body: JsonObject;
  /**
   * `index` is the position of the source message in the call's history, or -1 if threadfold wrote this one. If
   * `isErased`, the framework's own message may still hold the erased content in fields that `message` lacks.
   */
  readonly history: readonly { readonly message: JsonObject; readonly index: number; readonly isErased: boolean }[];
}

/**
 * A reply that ends the turn. Other replies are stored when they come back in the next call's history, in the
 * framework's own form.
 */
export interface FinalReply {
  readonly message: JsonObject | readonly JsonObject[];
  readonly metadata?: JsonObject;
}

export interface Called<T> {
  readonly result: T;
  /** Call this for each tool call in the reply, before the tool can run. */
  expectCall(name: unknown, id: unknown): void;
  finish(usage: Partial<Usage> | undefined, reply?: FinalReply): Promise<void>;
  /** Reports an error in mid-stream, when it is too late to retry. If it was an overflow, the next call is smaller. */
  fail(error: unknown): Promise<void>;
}

function toFitted({ request, sources }: SourcedResult, format: Format, erased: readonly number[] = []): Fitted {
  const body = objectOf(request);
  const messages = listOf(CODECS[format].history(body).messages);
  const history = messages.map((message, at) => {
    const source = sources[at] ?? 0;
    return { message: objectOf(message), index: source - 1, isErased: erased.includes(source) };
  });
  return { body, history };
}

/** Fits the call and sends it. With a thread, an overflow is retried once, smaller. */
export async function callModel<T>(call: ModelCall, send: (fitted: Fitted) => PromiseLike<T>): Promise<Called<T>> {
  const { thread, format, body, budget, policy, metadataAt, isSaved, amend, router } = call;
  if (!thread) {
    const result = await send(toFitted(await fitWithSources(body, { format, budget, policy }), format));
    return { result, expectCall: () => {}, finish: async () => {}, fail: async () => {} };
  }
  const attempt = async (isRetry: boolean): Promise<Called<T>> => {
    const sent = await accessThread(thread).resend(body, {
      format,
      update: { budget, policy },
      metadataAt,
      isSaved,
      amend,
      isRetry,
    });
    const { reportUsage, appendReply, recover, answerRecall } = sent;
    let result: T;
    try {
      result = await send(toFitted(sent, format, sent.erased));
    } catch (error) {
      if (!isRetry && (await recover(error))) return attempt(true);
      throw error;
    }
    const finish: Called<T>["finish"] = async (counts, reply) => {
      const usage = counts?.inputTokens ? withoutUndefined(counts) : undefined;
      // A thread that was deleted meanwhile needs no reply, but the caller still gets it.
      if (reply) await appendReply(reply.message, { format, usage, metadata: reply.metadata }).catch(ignoreNotFound);
      else if (usage) await reportUsage(usage).catch(ignoreNotFound);
    };
    const expectCall: Called<T>["expectCall"] = (name, id) => router.expect(thread, name, id, answerRecall);
    return { result, expectCall, finish, fail: async (error) => void (await recover(error)) };
  };
  return attempt(false);
}
