// Finds the replies around a message. The page identifies a past request by the reply that followed it.

import { continuesReply, type Message } from "../../core/message.js";
import { renderLine } from "../../formats/render.js";
import type { Branch } from "../../log/index.js";

export interface ReplyLine {
  /** The seq at which it begins. */
  readonly seq: number;
  readonly excerpt: string;
  /** What the user had just said, unless it follows a tool's output. */
  readonly question?: string;
}

/**
 * The replies that begin after the message `after`, up to `through`, newest first. A reply that opens the thread is
 * left out, because it had no request.
 */
export async function listRepliesBack(
  branch: Branch,
  { after = 0, through, limit }: { after?: number; through?: number; limit: number },
): Promise<ReplyLine[]> {
  const replies: ReplyLine[] = [];
  let reply: Message[] = [];
  for await (const message of branch.messagesBack(through)) {
    const [first] = reply;
    if (first && !continuesReply(first, message)) {
      const excerpt = renderLine({ parts: reply.flatMap(({ parts }) => parts) });
      replies.push({ seq: first.seq, excerpt, question: message.role === "user" ? renderLine(message) : undefined });
      reply = [];
    }
    if (replies.length === limit || message.seq <= after) break;
    if (message.role === "assistant") reply.unshift(message);
  }
  return replies;
}

/** The seq of the branch's last reply, which identifies the previous request. */
export const findLastReply = async (branch: Branch): Promise<number | undefined> =>
  (await listRepliesBack(branch, { limit: 1 }))[0]?.seq;

/** The seq of the first reply that begins after the message `seq`. */
export async function findNextReply(branch: Branch, seq: number): Promise<number | undefined> {
  let last: Message | undefined;
  for await (const page of branch.pages({ after: seq - 1, firstPage: 4 }))
    for (const message of page.map((record) => branch.toMessage(record))) {
      if (last && message.role === "assistant" && !continuesReply(message, last)) return message.seq;
      last = message;
    }
  return undefined;
}
