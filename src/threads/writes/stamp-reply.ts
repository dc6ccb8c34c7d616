// A stored reply carries a stamp that names the request it answers, so that `requestAt` can rebuild that request.
// How the request is found depends on what the caller can tell us:
//
// - The proxy and the adapters keep their `SentRequest`, which has the stamp. They use `withStamp`.
// - After `thread.fit`, the `Thread` object remembers the request as `lastResent`. That uses `withStamp` too.
// - A plain `append` names no request, so `withLastStamp` takes this process's last unanswered one on the branch.
// - A reply that first arrives inside the next resent history answers the request that ended just before it, which
//   `withResentStamp` looks up.
import { codecFor } from "../../formats/codecs.js";
import { readMessage } from "../../formats/request.js";
import type { Branch } from "../../log/branch.js";
import type { Incoming } from "../../log/incoming.js";
import type { Place, RequestStamp } from "../../log/records.js";
import type { Session } from "../sessions.js";

const isReply = ({ format, message, path }: Incoming): boolean =>
  readMessage(codecFor(format), message, 1, path).role === "assistant";

export const opensWithReply = (messages: readonly Incoming[]): boolean => messages.slice(0, 1).some(isReply);

/** The last request that this process made on `branch`, unless it has been answered. The user may have spoken since. */
async function findUnanswered({ sent }: Session, branch: Branch): Promise<RequestStamp | undefined> {
  if (sent.size === 0 || sent.has(branch.tip)) return sent.get(branch.tip)?.stamp;
  // A new text of the prompt may not be stored yet.
  for await (const { seq, role } of branch.at({ ...branch.place, prompts: undefined }).messagesBack()) {
    if (sent.has(seq)) return sent.get(seq)?.stamp;
    if (role === "assistant") break;
  }
  return undefined;
}

/** `messages`, with their first reply naming the request that it answers. */
export function withStamp(messages: readonly Incoming[], request: RequestStamp | undefined): readonly Incoming[] {
  const first = request && messages.find(isReply);
  return first ? messages.map((one) => (one === first ? { ...one, request } : one)) : messages;
}

/** Stamps `messages`, which are about to be appended to `branch`, with this process's last unanswered request there. */
export async function withLastStamp(session: Session, branch: Branch, messages: readonly Incoming[]) {
  return messages.some(isReply) ? withStamp(messages, await findUnanswered(session, branch)) : messages;
}

/** Stamps the new messages of a resent history, which follow the message `after`, if they open with a reply. */
export function withResentStamp(
  { sent }: Session,
  place: Place,
  after: number,
  added: readonly Incoming[],
): readonly Incoming[] {
  // Only the process that made a request has its stamp, and another process may have made a later request.
  const stamp = sent.get(after)?.stamp;
  return opensWithReply(added) && stamp?.terms === place.terms?.number ? withStamp(added, stamp) : added;
}
