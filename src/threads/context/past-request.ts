// Finds what the request before a reply was built from.
import { ThreadfoldError } from "../../core/errors.js";
import { continuesReply } from "../../core/message.js";
import { quoted } from "../../core/text.js";
import type { Branch } from "../../log/branch.js";
import { hasMessage } from "../../log/copy.js";
import { branchLikelyAt } from "../../log/find-checkpoint.js";
import type { MessageRecord, Terms } from "../../log/records.js";
import { branchUnder } from "../../log/request-terms.js";
import { optionsFrom } from "./call-terms.js";
import type { RequestOptions } from "./request-options.js";

export interface PastRequest {
  /** The seq at which the reply begins. */
  readonly reply: number;
  /** The branch as it was then, ending with the request's last message. */
  readonly branch: Branch;
  readonly options: RequestOptions;
  /** Absent where no request was recorded. */
  readonly terms?: Terms;
}

/** In some formats a reply is several messages. */
async function findReplyStart(current: Branch, seq: number): Promise<MessageRecord> {
  const { log } = current;
  if (!(await hasMessage(current, seq)))
    throw new ThreadfoldError(
      "not_found",
      `The thread ${quoted(log.id)} has no message #${seq}. Give the seq of a reply.`,
    );
  let record = await log.readOne("message", seq);
  const { role } = current.toMessage(record);
  if (role !== "assistant")
    throw new ThreadfoldError(
      "invalid_input",
      `#${seq} is a ${role} message, and no reply. Give the seq of the assistant's reply that the request was made for.`,
    );
  while (record.parent > 0 && record.request?.through === undefined) {
    const previous = await log.readOne("message", record.parent);
    if (!continuesReply(current.toMessage(record), current.toMessage(previous))) break;
    record = previous;
  }
  return record;
}

/** @throws {ThreadfoldError} `not_found`, or `invalid_input` if `seq` is no reply to any message. */
export async function findPastRequest(current: Branch, seq: number): Promise<PastRequest> {
  const { seq: reply, parent, request } = await findReplyStart(current, seq);
  if (request) {
    const terms = await current.log.readOne("terms", request.terms);
    const branch = await branchUnder(current, request.through ?? parent, terms, request.usage);
    return { reply, terms, branch, options: optionsFrom(terms) };
  }
  if (parent === 0)
    throw new ThreadfoldError(
      "invalid_input",
      `#${reply} opens the conversation, so no request came before it. Give the seq of a later reply.`,
    );
  return { reply, branch: await branchLikelyAt(current, parent), options: { isRepeat: true } };
}
