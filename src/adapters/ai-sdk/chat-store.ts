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

/**
 * The chats of a `useChat` app. Each chat is stored in the thread with the same id. Any method throws
 * `store_unavailable` during an outage.
 */
export interface ChatStore<M extends UIMessage = UIMessage> {
  /**
   * Returns a chat's `UIMessage`s as they were saved, with any messages that were appended directly to its thread. A
   * chat that has not been saved has none.
   *
   * @throws {ThreadfoldError} `not_found` if the chat belongs to another project.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   * import { chatStore } from "threadfold/ai-sdk";
   *
   * const chats = chatStore(await openMemory(), { project: "erika" });
   * await chats.save("chat-1", [{ id: "m1", role: "user", parts: [{ type: "text", text: "Hello." }] }]);
   * console.log((await chats.load("chat-1"))[0]?.parts, await chats.load("chat-2"));
   * ```
   * ```text
   * [ { type: 'text', text: 'Hello.' } ] []
   * ```
   */
  load(id: string): Promise<M[]>;
  /**
   * Merges a client's copy of a chat into the stored chat, in one atomic step. An edit or a regeneration removes the
   * turns after it. Other turns that the copy lacks stay, such as those from another tab.
   *
   * @throws {ThreadfoldError} `conflict` if the copy is older than the stored chat and adds nothing, `not_found` if the
   * chat was just deleted or belongs to another project, or `invalid_input` for a malformed message.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   * import { chatStore } from "threadfold/ai-sdk";
   *
   * const chats = chatStore(await openMemory());
   * await chats.save("chat-1", [
   *   { id: "m1", role: "user", parts: [{ type: "text", text: "Name a colour." }] },
   *   { id: "m2", role: "assistant", parts: [{ type: "text", text: "Teal." }] },
   * ]);
   * console.log((await chats.load("chat-1")).map(({ id }) => id));
   * ```
   * ```text
   * [ 'm1', 'm2' ]
   * ```
   */
  save(id: string, messages: readonly M[], options?: SaveOptions): Promise<void>;
  /**
   * Returns one page of the project's chats, the most recently updated first. Pass a page's `cursor` to get the next
   * page.
   *
   * @throws {ThreadfoldError} `invalid_config` for a wrong option or cursor.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   * import { chatStore } from "threadfold/ai-sdk";
   *
   * const chats = chatStore(await openMemory(), { project: "erika" });
   * await chats.save("chat-1", [{ id: "m1", role: "user", parts: [{ type: "text", text: "Hello." }] }]);
   * const page = await chats.list({ limit: 20 });
   * console.log(page.chats.map(({ id }) => id));
   * ```
   * ```text
   * [ 'chat-1' ]
   * ```
   */
  list(options?: ChatListOptions): Promise<ChatPage>;
  /**
   * Permanently deletes a chat of this project, and returns whether there was one.
   *
   * @throws {ThreadfoldError} `archive_failed` if the memory's daily log could not be changed.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   * import { chatStore } from "threadfold/ai-sdk";
   *
   * const chats = chatStore(await openMemory(), { project: "erika" });
   * await chats.save("chat-1", [{ id: "m1", role: "user", parts: [{ type: "text", text: "Hello." }] }]);
   * console.log(await chats.delete("chat-1"), await chats.delete("chat-1"));
   * ```
   * ```text
   * true false
   * ```
   */
  delete(id: string): Promise<boolean>;
}

/** The options of `ChatStore.list`, which always lists the chat store's own project. */
export type ChatListOptions = Omit<ListOptions, "project">;

export interface SaveOptions {
  /**
   * Replaces the stored chat with these messages instead of merging them. Use it to remove messages. Defaults to false.
   */
  readonly replace?: boolean;
}

export interface ChatPage extends Omit<ThreadPage, "threads"> {
  /** The chats on this page, the most recently updated first. */
  readonly chats: readonly ThreadListing[];
}

export interface ChatStoreOptions {
  /**
   * The project that the chats belong to. Give each user their own, so that nobody can reach another user's chat.
   * Defaults to `"default"`.
   */
  readonly project?: string;
  /**
   * Your tools. Pass them if any has `toModelOutput`, so that the thread holds what the model is sent. Defaults to
   * none.
   */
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

/**
 * Returns a store for the chats of an AI SDK `useChat` app, which loads, saves, lists and deletes `UIMessage`s. A chat
 * can share its thread with `contextMiddleware`. `M` is your app's message type.
 *
 * @throws {ThreadfoldError} `invalid_input` if `memory` is not a memory, or `invalid_config` for a wrong option.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { chatStore } from "threadfold/ai-sdk";
 *
 * const chats = chatStore(await openMemory(), { project: "erika" });
 * await chats.save("chat-1", [{ id: "m1", role: "user", parts: [{ type: "text", text: "Hello." }] }]);
 * console.log((await chats.load("chat-1")).length);
 * ```
 * ```text
 * 1
 * ```
 */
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
      // A JSON round trip puts them in the form that the client holds and will send back.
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
