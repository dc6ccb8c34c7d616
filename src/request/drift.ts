import * as z from "zod";
import { isReasoning, type Message } from "../core/message.js";
import { sum } from "../core/sum.js";

/** The provider's own count of the request that ended at `seq`, and of the reply to it. */
export const REPORTED_USAGE = z.object({
  seq: z.int().min(0),
  inputTokens: z.number(),
  reply: z.object({ outputTokens: z.number(), reasoningTokens: z.number() }).optional(),
  /** How much each recent count rose over the previous one, since the last compaction. */
  rises: z.array(z.number()).optional(),
});

export type ReportedUsage = z.infer<typeof REPORTED_USAGE>;

import type { Meter } from "../tokens/meter.js";

/** Drift is capped at this share of the room. Any more would leave the planner no room to work with. */
const MAX_DRIFT_SHARE = 0.75;

interface CountedRequest {
  readonly messages: readonly Message[];
  /** Our count of the whole request. */
  readonly tokens: number;
  readonly budget: number;
  readonly room: number;
  readonly meter: Meter;
}

/**
 * Estimates the drift: how many more tokens the provider will count than we do, judging by its count of the last
 * request.
 */
export function estimateDrift(
  usage: ReportedUsage | undefined,
  { messages, tokens, budget, room, meter }: CountedRequest,
): number {
  if (!usage) return 0;
  const since = messages.filter(({ seq }) => seq > usage.seq);
  const ours = tokens - sum(since, meter.message);
  // We sent no request that large, so the figure must be the sum of several requests, or include a server tool's work.
  if (usage.inputTokens > Math.max(budget, 2 * ours)) return 0;

  const end = since.findIndex(({ role }) => role !== "assistant");
  const reply = since.slice(0, end < 0 ? undefined : end);
  const { outputTokens = 0, reasoningTokens = 0 } = (reply.length > 0 && usage.reply) || {};
  const sendsReasoning = reply.some(({ parts }) => parts.some(isReasoning));
  // An interrupted stream reports too few output tokens, so the reported figure can only raise our count.
  const replyDrift = Math.max(0, outputTokens - (sendsReasoning ? 0 : reasoningTokens) - sum(reply, meter.message));
  return Math.floor(Math.min(usage.inputTokens - ours + replyDrift, room * MAX_DRIFT_SHARE));
}
