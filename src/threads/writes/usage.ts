import { RECENT_TURNS } from "../../compaction/growth.js";
import { ThreadfoldError } from "../../core/errors.js";
import { isObject, type JsonObject, objectOf } from "../../core/json.js";
import { isReasoning, type Message } from "../../core/message.js";
import { sum } from "../../core/sum.js";
import { copyValue, measure } from "../../core/values.js";
import { readUsage } from "../../formats/codecs.js";
import { expectObject } from "../../formats/expect.js";
import type { Meter } from "../../tokens/meter.js";
import type { Draft } from "../log/draft.js";
import type { Anchor } from "../log/records.js";

/** A provider's count may take this share of the room beyond ours. More than that would leave nothing to plan with. */
const MAX_DRIFT_SHARE = 0.75;

/** A copy of a provider's usage. One with no figures in it is accepted, because a broken stream loses them. */
export function checkUsage(usage: unknown): JsonObject | undefined {
  if (usage == null) return undefined;
  const keys = Object.keys(objectOf(usage));
  if (!isObject(usage) || (keys.length > 0 && !keys.some((key) => /token/i.test(key))))
    throw new ThreadfoldError(
      "invalid_input",
      "usage holds no counts of tokens. Pass the usage object of the provider's reply, as it came.",
    );
  measure(usage, "usage");
  return expectObject(copyValue(usage), "usage");
}

/** The request that a usage belongs to. */
export interface Sent {
  /** Its last message. */
  readonly seq: number;
  readonly tailTokens: number;
  /** False if the context has been cut since, so that the count is of a request that will not be sent again. */
  readonly isCurrent: boolean;
}

export function addUsage(draft: Draft, usage: JsonObject, { seq, tailTokens, isCurrent }: Sent): void {
  draft.add("usage", { at: Date.now(), seq, checkpoint: draft.head.checkpoint, usage });
  const counts = readUsage(usage);
  if (!isCurrent || !counts || !Object.values(counts).every(Number.isSafeInteger) || counts.inputTokens <= tailTokens)
    return;
  const { inputTokens, outputTokens, reasoningTokens } = counts;
  const anchor = { seq, inputTokens: inputTokens - tailTokens, reply: { outputTokens, reasoningTokens } };
  const { anchor: last } = draft.head;
  const rises =
    last && last.seq < seq
      ? [...(last.rises ?? []), anchor.inputTokens - last.inputTokens].slice(-RECENT_TURNS)
      : last?.rises;
  draft.set({ anchor: { ...anchor, rises } });
}

interface Counted {
  readonly messages: readonly Message[];
  /** Our count of the whole request. */
  readonly tokens: number;
  readonly budget: number;
  readonly room: number;
  readonly meter: Meter;
}

/** How many tokens more than our count the provider will find, going by its count of the request before. */
export function driftOf(anchor: Anchor | undefined, { messages, tokens, budget, room, meter }: Counted): number {
  if (!anchor) return 0;
  const since = messages.filter(({ seq }) => seq > anchor.seq);
  const ours = tokens - sum(since, meter.message);
  // No request of ours was that large. It is the sum of several, or a server tool's own work.
  if (anchor.inputTokens > Math.max(budget, 2 * ours)) return 0;

  const end = since.findIndex(({ role }) => role !== "assistant");
  const reply = since.slice(0, end < 0 ? undefined : end);
  const { outputTokens = 0, reasoningTokens = 0 } = (reply.length > 0 && anchor.reply) || {};
  const sendsReasoning = reply.some(({ parts }) => parts.some(isReasoning));
  // A stream that was cut short reports too little output, so that figure only ever raises ours.
  const ofReply = Math.max(0, outputTokens - (sendsReasoning ? 0 : reasoningTokens) - sum(reply, meter.message));
  return Math.floor(Math.min(anchor.inputTokens - ours + ofReply, room * MAX_DRIFT_SHARE));
}
