import { renderMessage } from "../../formats/render.js";
import type { PastView } from "../../insight/past-view.js";
import { type Trace, traceMessage } from "../../insight/trace.js";
import type { View } from "../../insight/view.js";
import { listAgentCompactions } from "../../log/index.js";
import { COMPOUND } from "../../search/terms.js";
import { toLine } from "./log-page.js";
import { wordMarker } from "./marks.js";
import { checkHasMessage } from "./reader.js";
import { findNextReply } from "./replies.js";

const MAX_WORDS = 10;

/** The search words that are in the original message, but not in anything that the request kept of it. */
function listLostWords(query: string, original: string, { remains }: Trace): string[] {
  if (remains.length === 0) return [];
  return [...new Set(query.match(COMPOUND))].slice(0, MAX_WORDS).filter((word) => {
    const mark = wordMarker(word);
    return mark(original).length > 0 && remains.every(({ text }) => mark(text).length === 0);
  });
}

/** A trace, with what the page needs to tell it. `query` is the search that led to the message. */
export async function describeTrace(view: View | PastView, seq: number, query = "") {
  const { branch } = view;
  await checkHasMessage(branch, seq);
  const [record] = await branch.read([seq]);
  const trace = await traceMessage(view, seq);
  const { compaction, remains, state } = trace;
  const markWords = wordMarker(query);
  const original = record ? renderMessage(branch.toMessage(record)) : "";
  const agents = state === "absent" ? [] : await listAgentCompactions(branch);
  const ownReply = "reply" in view ? view.reply : undefined;
  return {
    ...trace,
    message: record && toLine(branch, record),
    isLater: ownReply !== undefined && seq > branch.tip,
    remains: remains.map((remnant) => ({ ...remnant, words: markWords(remnant.text) })),
    lostWords: listLostWords(query, original, trace),
    /** The compaction, and the reply whose request caused it. */
    compaction: compaction && { ...compaction, reply: (await findNextReply(branch, compaction.seq)) ?? ownReply },
    agentCompactedAt: agents.find((one) => one.seq >= seq)?.seq,
  };
}
