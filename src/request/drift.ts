import * as z from "zod";
import { isReasoning, type Message } from "../core/message.js";
import { sum } from "../core/sum.js";

/** The provider's own count of the request that ended at `seq`, and of the reply to it. */
export const REPORTED_USAGE = z.object({
  seq: z.int().min(0),
  inputTokens: z.number(),
  reply: z.object({ outputTokens: z.number(), reasoningTokens: z.number() }).optional(),
  /** How much each of the latest counts rose over the one before, since the last compaction. */
  rises: z.array(z.number()).optional(),
});

export type ReportedUsage = z.infer<typeof REPORTED_USAGE>;

import type { Meter } from "../tokens/meter.js";

/** A provider's count may take this share of the room beyond ours. More than that would leave nothing to plan with. */
const MAX_DRIFT_SHARE = 0.75;

interface Counted {
  readonly messages: readonly Message[];
  /** Our count of the whole request. */
  readonly tokens: number;
  readonly budget: number;
  readonly room: number;
  readonly meter: Meter;
}

/** How many tokens more than our count the provider will find, going by its count of the request before. */
export function estimateDrift(
  usage: ReportedUsage | undefined,
  { messages, tokens, budget, room, meter }: Counted,
): number {
  if (!usage) return 0;
  const since = messages.filter(({ seq }) => seq > usage.seq);
  const ours = tokens - sum(since, meter.message);
  // No request of ours was that large. It is the sum of several, or a server tool's own work.
  if (usage.inputTokens > Math.max(budget, 2 * ours)) return 0;

  const end = since.findIndex(({ role }) => role !== "assistant");
  const reply = since.slice(0, end < 0 ? undefined : end);
  const { outputTokens = 0, reasoningTokens = 0 } = (reply.length > 0 && usage.reply) || {};
  const sendsReasoning = reply.some(({ parts }) => parts.some(isReasoning));
  // A stream that was cut short reports too little output, so that figure only ever raises ours.
  const ofReply = Math.max(0, outputTokens - (sendsReasoning ? 0 : reasoningTokens) - sum(reply, meter.message));
  return Math.floor(Math.min(usage.inputTokens - ours + ofReply, room * MAX_DRIFT_SHARE));
}
