import { ignoreNotFound } from "../../core/errors.js";
import type { Format } from "../../formats/codec.js";
import type { SentRequest } from "../../threads/internal.js";
import type { Attempt } from "./attempt.js";
import type { ReplyDetails } from "./watch-reply.js";

/** Stores a reply and its usage in the thread of its request. A thread that was deleted meanwhile needs neither. */
export function recorderFor({ reportUsage, recover, storeReply }: SentRequest, format: Format): Attempt["record"] {
  async function record({ usage, failure, reply }: ReplyDetails): Promise<void> {
    let unstored = usage;
    if (failure !== undefined) {
      // The stored reply inherits its request's state, so the usage and any lower budget must be recorded first.
      if (usage) await reportUsage(usage);
      unstored = undefined;
      await recover(failure);
    }
    try {
      const { messages = [], cutOff } = reply?.finish(failure !== undefined) ?? {};
      await storeReply({ messages, format, cutOff, usage: unstored });
    } catch (error) {
      if (unstored) await reportUsage(unstored);
      throw error;
    }
  }
  return (details) => record(details).catch(ignoreNotFound);
}
