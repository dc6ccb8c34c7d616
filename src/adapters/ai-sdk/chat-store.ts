import { convertToModelMessages, type ToolSet, type UIMessage } from "ai";
import * as z from "zod";
import { messageOf, ThreadfoldError } from "../../core/errors.js";
import { type JsonObject, listOf, objectOf } from "../../core/json.js";
import { anything, checkOptions, flag, must, name, object, options } from "../../core/options.js";
import { quoted } from "../../core/text.js";
import { measure } from "../../core/values.js";
import { DEFAULT_PROJECT } from "../../log/index.js";
import type { ListOptions, Memory, ThreadListing, ThreadPage } from "../../threads/index.js";
import { accessThread, checkProject, expectMemory } from "../../threads/internal.js";
import { changeItems } from "../change-items.js";
import { type ItemFormat, loadItems } from "../saved-items.js";
import { isAppendedItem, isHiddenItem, toAppendedItem } from "./appended.js";
import { strictMessage } from "./prompt.js";
import { openChat, saveCopy } from "./save-chat.js";

/** The chats of a `useChat` app. Each is the thread with its id. */
export interface ChatStore<M extends UIMessage = UIMessage> {
  /** As they were saved, with any that were appended to the thread. A chat that has not been saved has none. */
  load(id: string): Promise<M[]>;
  /**
   * Saves a client's copy of the chat, all or none. An edit or a regeneration takes back the turns after it. Any other turn
   * that the copy lacks stays, such as another tab's.
   *
   * @throws {ThreadfoldError} `conflict` if the copy is older and adds nothing, or `not_found` if the chat was just deleted.
   */
  save(id: string, messages: readonly M[], options?: SaveOptions): Promise<void>;
  /**
   * The project's chats, the last updated first.
   *
   * @example
   * const { chats } = await chatStore(memory, { project: userId }).list({ limit: 20 });
   */
  list(options?: Omit<ListOptions, "project">): Promise<ChatPage>;
  /** Removes a chat of this project for good. Returns whether there was one. */
  delete(id: string): Promise<boolean>;
}

export interface SaveOptions {
  /** Makes these the chat's messages, whatever it has now. This is how to remove some. Default false. */
  readonly replace?: boolean;
}

export interface ChatPage extends Omit<ThreadPage, "threads"> {
  readonly chats: readonly ThreadListing[];
}

export interface ChatStoreOptions {
  /** Default `"default"`. Give each user their own: another project's chat is `not_found`. */
  readonly project?: string;
  /** Your tools, if any has `toModelOutput`, so that the thread holds what the model is sent. */
  readonly tools?: ToolSet;
}

const ARGUMENTS = z.object({
  messages: z.array(
    z.looseObject(
      {
        role: z.enum(["system", "user", "assistant"], must("system, user or assistant")),
        parts: z.array(z.looseObject({ type: z.string(must("a string")) }, must("an object")), {
          error: "must be an array, as in a UIMessage",
        }),
      },
      must("a UIMessage"),
    ),
    must("an array of UIMessages"),
  ),
});

async function toMessages(item: UIMessage, tools: ToolSet | undefined): Promise<JsonObject[]> {
  try {
    // Version 5 returns the messages, and later ones a promise.
    const messages = await convertToModelMessages([item], { tools });
    return messages
      .map((message) => strictMessage(message))
      .filter(({ role, content }) => role !== "tool" || listOf(content).length > 0);
  } catch (cause) {
    const message = `The AI SDK cannot read the message ${quoted(String(item.id))} (${messageOf(cause)}). Correct it or leave it out.`;
    throw new ThreadfoldError("invalid_input", message, { cause });
  }
}

const uiMessages = (tools: ToolSet | undefined): ItemFormat => ({
  format: "ai-sdk",
  // The middleware keeps a system prompt in the thread's body.
  toMessages: async (item: JsonObject & UIMessage, index) =>
    index === 0 && item.role === "system" ? [] : toMessages(item, tools),
  toItems: (record, branch) => [toAppendedItem(record, branch)],
  isAppended: isAppendedItem,
});

export function chatStore<M extends UIMessage = UIMessage>(memory: Memory, given: ChatStoreOptions = {}): ChatStore<M> {
  expectMemory(memory);
  checkOptions(given, options({ project: name, tools: object }));
  const { project = DEFAULT_PROJECT, tools } = given;
  const format = uiMessages(tools);
  return {
    async load(id) {
      const thread = await memory.getThread(id);
      if (!thread) return [];
      checkProject(await accessThread(thread).read(({ head }) => head), project);
      return (await loadItems<M & JsonObject>(thread, format)).filter((item) => !isHiddenItem(item));
    },
    async save(id, messages, given = {}) {
      checkOptions(given, options({ replace: flag }));
      checkOptions({ messages }, ARGUMENTS, { code: "invalid_input" });
      measure(messages, "messages");
      // As the client has them, and will send them back.
      const items = listOf(JSON.parse(JSON.stringify(messages))).map(objectOf);
      await changeItems(await openChat(memory, id, project, items), format, saveCopy(items, given.replace ?? false));
    },
    async list(given = {}) {
      checkOptions(given, options({ limit: anything, cursor: anything }));
      const { threads: chats, ...rest } = await memory.listThreads({ ...given, project });
      return { chats, ...rest };
    },
    delete: async (id) => (await memory.delete({ thread: id, project })).threads > 0,
  };
}
