import { RECENT_TURNS } from "../../compaction/growth.js";
import { ThreadfoldError } from "../../core/errors.js";
import { isObject, type JsonObject, objectOf } from "../../core/json.js";
import { readUsage } from "../../formats/codecs.js";
import { Branch } from "../../log/branch.js";
import { copyField } from "../../log/check-fields.js";
import type { Draft } from "../../log/draft.js";
import { lastReply } from "../../log/last-reply.js";
import type { Session } from "../sessions.js";

/** A copy of a provider's usage. One with no figures in it is accepted, because a broken stream loses them. */
export function checkUsage(usage: unknown): JsonObject | undefined {
  if (usage == null) return undefined;
  const keys = Object.keys(objectOf(usage));
  if (!isObject(usage) || (keys.length > 0 && !keys.some((key) => /token/i.test(key))))
    throw new ThreadfoldError(
      "invalid_input",
      "usage holds no counts of tokens. Pass the usage object of the provider's reply, unchanged.",
    );
  return copyField(usage, "usage");
}

/**
 * Stores the usage of the request that ended at `seq`. It applies at the draft's place, unless that has been cut since.
 */
export async function addUsage(
  { log, cache, sent }: Session,
  draft: Draft,
  usage: JsonObject,
  seq: number,
): Promise<void> {
  draft.add("usage", { at: Date.now(), seq, usage });
  const counts = readUsage(usage);
  const tailTokens = sent.get(seq)?.tailTokens ?? 0;
  if (!counts || !Object.values(counts).every(Number.isSafeInteger) || counts.inputTokens <= tailTokens) return;
  if (((await cache.checkpoint(new Branch(log, draft.head)))?.record.through ?? 0) > seq) return;
  const { outputTokens, reasoningTokens } = counts;
  const [inputTokens, last] = [counts.inputTokens - tailTokens, draft.place.usage];
  const rises =
    last && last.seq < seq ? [...(last.rises ?? []), inputTokens - last.inputTokens].slice(-RECENT_TURNS) : last?.rises;
  draft.setPlace({ usage: { seq, inputTokens, reply: { outputTokens, reasoningTokens }, rises } });
}

/** Adds the usage of the last request, whose reply may or may not have been appended yet. */
export async function addLastUsage(session: Session, draft: Draft, usage: JsonObject): Promise<void> {
  const { messages, seqBefore } = await lastReply(new Branch(session.log, draft.head).messagesBack());
  const last = messages.at(-1);
  const isAnswered = !last || last.role === "assistant" || (session.sent.has(seqBefore) && !session.sent.has(last.seq));
  await addUsage(session, draft, usage, isAnswered ? seqBefore : last.seq);
}
