import { RECENT_TURNS } from "../../compaction/growth.js";
import { ThreadfoldError } from "../../core/errors.js";
import { isObject, type JsonObject, objectOf } from "../../core/json.js";
import { readUsage } from "../../formats/codecs.js";
import { copyField } from "../fields.js";
import { isLive } from "../log/branch.js";
import type { Draft } from "../log/draft.js";
import { lastReply } from "../log/last-reply.js";
import { messagesBack } from "../log/reading.js";
import type { Session } from "../sessions.js";

/** A copy of a provider's usage. One with no figures in it is accepted, because a broken stream loses them. */
export function checkUsage(usage: unknown): JsonObject | undefined {
  if (usage == null) return undefined;
  const keys = Object.keys(objectOf(usage));
  if (!isObject(usage) || (keys.length > 0 && !keys.some((key) => /token/i.test(key))))
    throw new ThreadfoldError(
      "invalid_input",
      "usage holds no counts of tokens. Pass the usage object of the provider's reply, as it came.",
    );
  return copyField(usage, "usage");
}

/** The request that a usage belongs to. */
interface Sent {
  /** Its last message. */
  readonly seq: number;
  readonly tailTokens: number;
  /** False if the context has been cut since, so that the count is of a request that will not be sent again. */
  readonly isCurrent: boolean;
}

function addUsage(draft: Draft, usage: JsonObject, { seq, tailTokens, isCurrent }: Sent): void {
  draft.add("usage", { at: Date.now(), seq, usage });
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

export async function noteUsage(session: Session, draft: Draft, usage: JsonObject, seq: number): Promise<void> {
  const { sent, window } = session;
  const checkpoint = await window.checkpoint(draft.head.checkpoint);
  addUsage(draft, usage, {
    seq,
    tailTokens: sent?.seq === seq ? sent.tailTokens : 0,
    isCurrent: (checkpoint?.through ?? 0) <= seq,
  });
}

/** Adds the usage of the last request, whose reply may or may not have been appended yet. */
export async function addLastUsage(session: Session, draft: Draft, usage: JsonObject): Promise<void> {
  const { messages, seqBefore } = await lastReply(messagesBack(session.log, draft.head));
  const last = messages.at(-1);
  const isAnswered = !last || last.role === "assistant" || session.sent?.seq === seqBefore;
  await noteUsage(session, draft, usage, isAnswered ? seqBefore : last.seq);
}

/** Stores the usage of the request that ended at `seq`, whatever has come since. */
export async function storeUsage(session: Session, usage: JsonObject, seq: number): Promise<void> {
  await session.log.commit(async (draft) => {
    if (await isLive(session.log, draft.head, seq)) await noteUsage(session, draft, usage, seq);
    else addUsage(draft, usage, { seq, tailTokens: 0, isCurrent: false });
  });
}
