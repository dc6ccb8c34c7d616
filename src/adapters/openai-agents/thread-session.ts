import type { AgentInputItem, Session } from "@openai/agents";
import { isList, type JsonObject } from "../../core/json.js";
import { copyValue, measure } from "../../core/values.js";
import { CODECS } from "../../formats/codecs.js";
import { convertMessage } from "../../formats/convert.js";
import { expectObject, unexpected } from "../../formats/expect.js";
import { findCodec } from "../../log/index.js";
import type { AnyThread } from "../../threads/index.js";
import { accessThread } from "../../threads/internal.js";
import { changeItems } from "../change-items.js";
import { type ItemFormat, loadItems } from "../saved-items.js";
import { toMessage } from "./read.js";
import { fromMessage, trackCallNames } from "./write.js";

const codec = CODECS["openai-responses"];

function agentItems(): ItemFormat {
  const { see, nameOf } = trackCallNames();
  return {
    format: codec.format,
    toMessages: async (item) => [toMessage(item)],
    toItems(record, branch) {
      const isOurs = findCodec(record, codec.format) === codec;
      const messages = isOurs ? [record.message] : codec.write(convertMessage(branch.toMessage(record), codec, []));
      for (const message of messages) see(message);
      return messages.map((message) => fromMessage(message, undefined, nameOf));
    },
  };
}

function popItem(thread: AnyThread): Promise<AgentInputItem | undefined>;
async function popItem(thread: AnyThread): Promise<unknown> {
  let last: JsonObject | undefined;
  await changeItems(thread, agentItems(), ({ stored: saved }) => {
    last = saved.at(-1)?.item;
    return saved.slice(0, -1).map(({ item }) => item);
  });
  return last;
}

const withSessions = new WeakSet<AnyThread>();

/** Whether a session saves the replies of this `Thread` object's runs. */
export const hasSession = (thread: AnyThread): boolean => withSessions.has(thread);

/**
 * Returns a `Session` for the OpenAI Agents SDK's runner that keeps its history in the thread. `popItem` and
 * `clearSession` rewind the thread, so the log keeps what they remove.
 *
 * @throws {ThreadfoldError} `invalid_input` if `thread` is not a thread.
 *
 * @example
 * ```ts
 * import { Agent, run } from "@openai/agents";
 * import { openMemory } from "threadfold";
 * import { threadSession } from "threadfold/openai-agents";
 *
 * const memory = await openMemory();
 * const session = threadSession(await memory.openThread("chat-1"));
 * await run(new Agent({ name: "Helper", model: "gpt-5" }), "Hello.", { session });
 * console.log((await session.getItems()).length);
 * ```
 * ```text
 * 2
 * ```
 */
export function threadSession(thread: AnyThread): Session {
  accessThread(thread);
  withSessions.add(thread);
  return {
    getSessionId: async () => thread.id,
    async getItems(limit) {
      const items = await loadItems<AgentInputItem>(thread, agentItems());
      return limit === undefined ? items : items.slice(Math.max(0, items.length - limit));
    },
    async addItems(given) {
      if (!isList(given)) throw unexpected(given, "items", "Make it an array.");
      measure(given, "items");
      const added = given.map((item, at) => expectObject(copyValue(item), `items[${at}]`));
      if (added.length > 0)
        await changeItems(thread, agentItems(), ({ stored: saved }) => [...saved.map(({ item }) => item), ...added]);
    },
    popItem: () => popItem(thread),
    clearSession: () => changeItems(thread, agentItems(), () => []),
  };
}
