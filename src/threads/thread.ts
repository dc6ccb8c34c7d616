import type { JsonObject } from "../core/json.js";
import type { BranchListing } from "../log/list-branches.js";
import type { FitResult } from "../request/report.js";
import type { CompactResult } from "./compact/strategies.js";
import type {
  AppendOptions,
  CompactOptions,
  ContextOptions,
  MessageQuery,
  RewindOptions,
  SearchOptions,
  ThreadUpdate,
} from "./options.js";
import type { ThreadInfo } from "./reads/info.js";
import type { LoggedMessage } from "./reads/query.js";
import type { Recalled, RecallOptions } from "./reads/recall.js";
import type { SearchHit } from "./reads/search.js";
import type { Appended } from "./writes/append.js";
import type { Erased, EraseTarget } from "./writes/erase.js";

type ItemOf<History> = Extract<History, readonly unknown[]>[number];

/** The type of the messages in a request of the type `B`. */
export type MessageOf<B> = B extends { messages: infer History }
  ? ItemOf<History>
  : B extends { contents: infer History }
    ? ItemOf<History>
    : B extends { input?: infer History }
      ? [ItemOf<History>] extends [never]
        ? JsonObject
        : ItemOf<History>
      : JsonObject;

/**
 * One conversation: a log that keeps every message, and the request that is built from it. `B` is the type of that
 * request. Calls take effect in the order in which you make them, and any number of processes can share a thread.
 *
 * Besides the errors that it lists, a method throws `not_found` if the thread has been deleted or has expired,
 * `store_unavailable` during an outage, `store_damaged` for a record that cannot be read, and `invalid_config` for a
 * wrong option.
 */
export interface Thread<B = Record<string, unknown>> {
  /** The thread's id, which is unique in its store. */
  readonly id: string;

  /**
   * Adds a message, a provider's whole reply as its SDK returned it, or an array of these to the current branch. It
   * stores all of them or none. Returns the seq of the last message and the thread's new version.
   *
   * @throws {ThreadfoldError} `invalid_input` for a malformed message, `too_large` past 256 MB, `conflict` if
   * `ifVersion` does not match, or `thread_full` past `maxMessages`.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread();
   * console.log(await thread.append({ role: "user", content: "Where is order 7731?" }));
   * ```
   * ```text
   * { seq: 1, version: 1 }
   * ```
   */
  append(messages: object | readonly object[], options?: AppendOptions): Promise<Appended>;

  /**
   * Sets the system message that starts the thread. In an empty thread it becomes the first message. After that, a new
   * text replaces the old one and keeps its seq, and the same text writes nothing. So it is safe to call on every
   * request.
   *
   * @throws {ThreadfoldError} `invalid_input` for a blank text, or if the thread starts with another kind of message.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread();
   * await thread.setSystemPrompt("Answer in English.");
   * await thread.append({ role: "user", content: "Hello." });
   * await thread.setSystemPrompt("Answer in French.");
   * console.log((await thread.messages()).map(({ message }) => message.content));
   * ```
   * ```text
   * [ 'Answer in French.', 'Hello.' ]
   * ```
   */
  setSystemPrompt(text: string): Promise<void>;

  /**
   * Builds the request to send now: the thread's body, with as much of the current branch as fits the budget. Returns
   * that `request`, and a `report` of what was cut. A compaction that it makes is stored, so every process builds the
   * same request.
   *
   * @throws {ThreadfoldError} `cannot_fit` if what must be kept is over the budget, `invalid_config` if the thread has
   * neither a budget nor a known model, or `invalid_input` if it has no messages.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread({ budget: 32_000, body: { model: "gpt-5" } });
   * await thread.append({ role: "user", content: "Where is order 7731?" });
   * const { request } = await thread.context();
   * console.log(JSON.stringify(request));
   * ```
   * ```text
   * {"model":"gpt-5","messages":[{"role":"user","content":"Where is order 7731?"}]}
   * ```
   */
  context(options?: ContextOptions<B>): Promise<FitResult<B>>;

  /**
   * Stores and fits a request that holds the whole history, for callers that resend the history on every turn. It finds
   * the longest prefix that the thread already has on any branch, appends the rest, and makes that branch current.
   * Returns the fitted request in the shape that you passed, and a report.
   *
   * @throws {ThreadfoldError} `invalid_input` for an empty or malformed history, `thread_full` past `maxMessages`, and
   * otherwise the errors of `context`.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread({ budget: 8000 });
   * const messages = [{ role: "user", content: "Name a colour." }];
   * await thread.fit({ model: "gpt-5", messages });
   *
   * messages.push({ role: "assistant", content: "Teal." }, { role: "user", content: "Another." });
   * const { request } = await thread.fit({ model: "gpt-5", messages });
   * console.log(request.messages.length, (await thread.info()).messageCount);
   * ```
   * ```text
   * 3 3
   * ```
   */
  fit<R extends B | readonly object[]>(request: R): Promise<FitResult<R>>;

  /**
   * Returns the current branch's messages as they were appended, including any that have been cut from the context.
   * `query` filters and pages them.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread();
   * await thread.append([
   *   { role: "user", content: "Name a colour." },
   *   { role: "assistant", content: "Teal." },
   * ]);
   * const [last] = await thread.messages({ order: "desc", limit: 1 });
   * console.log(last?.seq, last?.message);
   * ```
   * ```text
   * 2 { role: 'assistant', content: 'Teal.' }
   * ```
   */
  messages(query?: MessageQuery): Promise<LoggedMessage<MessageOf<B>>[]>;

  /**
   * Searches the current branch and any child threads, and returns the messages that best match `query`, best first.
   * Any text is a valid query. A hit may be the neighbour of a match, such as the answer to a matching question.
   *
   * @throws {ThreadfoldError} `too_large` for a query of over 100,000 characters.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread();
   * await thread.append({ role: "user", content: "The refund id is RF-7731." });
   * const [hit] = await thread.search("refunds", { roles: ["user"] });
   * console.log(hit?.handle, hit?.excerpt);
   * ```
   * ```text
   * #1 The refund id is RF-7731.
   * ```
   */
  search(query: string, options?: SearchOptions): Promise<SearchHit[]>;

  /**
   * Returns the original text for a handle, however it has been cut from the context. A handle names a message (`#42`),
   * a part of one (`#42.2`) or a range (`#3-57`). With `maxTokens`, it returns one page at a time.
   *
   * @throws {ThreadfoldError} `invalid_input` for a malformed handle or an offset past the end, `not_found` for a
   * handle that the thread does not have, or `too_large` for a range that must be read in pages.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread();
   * await thread.append({ role: "user", content: "Where is order 7731?" });
   * console.log(await thread.recall("#1"));
   * ```
   * ```text
   * { text: 'Where is order 7731?' }
   * ```
   */
  recall(handle: string, options?: RecallOptions): Promise<Recalled>;

  /**
   * Cuts older turns from the context now, without waiting for it to reach the budget. Returns what was removed, and
   * any summary. The log keeps every message. If the call fails, or there are no older turns, nothing changes. Other
   * calls on the thread go on while it waits for a summarizer or a workspace.
   *
   * @throws {ThreadfoldError} `invalid_config` if the strategy needs a summarizer or a workspace that is missing,
   * `summary_failed` or `archive_failed` if one of those fails, or `conflict` if a rewind removed the turns meanwhile.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread({ budget: 8000 });
   * for (let day = 1; day <= 30; day++)
   *   await thread.append([
   *     { role: "user", content: `What about day ${day}?` },
   *     { role: "assistant", content: `Day ${day} is planned.` },
   *   ]);
   * const { turnsRemoved, tokensBefore, tokensAfter } = await thread.compact({ keepRecent: 5 });
   * console.log(turnsRemoved, tokensAfter < tokensBefore);
   * ```
   * ```text
   * 25 true
   * ```
   */
  compact(options?: CompactOptions): Promise<CompactResult>;

  /**
   * Returns every branch of the thread, the most recently updated first. Pass a branch's `tip` to `rewind` to switch to
   * it.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread();
   * await thread.append([
   *   { role: "user", content: "Name a colour." },
   *   { role: "assistant", content: "Teal." },
   * ]);
   * await thread.rewind(1, { append: { role: "assistant", content: "Ochre." } });
   * for (const { tip, isCurrent } of await thread.branches()) console.log(tip, isCurrent);
   * ```
   * ```text
   * 3 true
   * 2 false
   * ```
   */
  branches(): Promise<BranchListing[]>;

  /**
   * Makes the path that ends at the message `seq` the current branch, whichever branch that message is on. Pass 0 to
   * start again with no messages. The other messages leave the context, but stay in the log. With `append`, it edits or
   * regenerates a message in one atomic step. Returns the seq of the new last message and the thread's version.
   *
   * @throws {ThreadfoldError} `invalid_input` if `seq` is not a whole number, `not_found` if there is no such message,
   * or `conflict` if `ifVersion` does not match.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread();
   * await thread.append([
   *   { role: "user", content: "Name a colour." },
   *   { role: "assistant", content: "Teal." },
   * ]);
   * await thread.rewind(1, { append: { role: "assistant", content: "Ochre." } });
   * console.log((await thread.messages()).map(({ message }) => message.content));
   * ```
   * ```text
   * [ 'Name a colour.', 'Ochre.' ]
   * ```
   */
  rewind(seq: number, options?: RewindOptions): Promise<Appended>;

  /**
   * Permanently erases a message, a part or a range by its handle, or every stored occurrence of a text. Digests,
   * summaries and index entries that were derived from it go too. Returns how much was changed. If the call fails or is
   * killed, run it again.
   *
   * @throws {ThreadfoldError} `invalid_input` for a blank text or a malformed handle, `not_found` for a handle that the
   * thread does not have, or `archive_failed` if the daily log could not be changed.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread();
   * await thread.append({ role: "user", content: "Log in with hunter2, and check my order." });
   * await thread.erase({ text: "hunter2" });
   * console.log((await thread.recall("#1")).text);
   * ```
   * ```text
   * Log in with [erased], and check my order.
   * ```
   */
  erase(target: EraseTarget): Promise<Erased>;

  /**
   * Handles an error from a provider's SDK. If the error says that the request was too long, it lowers the thread's
   * budget, compacts, and returns true, so call `context` and send again. It returns false for any other error, and
   * when nothing more can be cut.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread({ budget: 8000 });
   * for (let day = 1; day <= 30; day++)
   *   await thread.append([
   *     { role: "user", content: `What about day ${day}?` },
   *     { role: "assistant", content: `Day ${day} is planned.` },
   *   ]);
   * const before = await thread.context();
   * const error = new Error("prompt is too long: 900 tokens > 600 maximum"); // What your SDK threw.
   * console.log(await thread.recover(error));
   * console.log((await thread.context()).report.tokensAfter < before.report.tokensAfter);
   * ```
   * ```text
   * true
   * true
   * ```
   */
  recover(error: unknown): Promise<boolean>;

  /**
   * Changes the thread's settings, on every branch. Each field that you pass replaces the thread's value, and `null`
   * resets it to its default. It also takes the provider's `usage` for the last request.
   *
   * @throws {ThreadfoldError} `invalid_input` for a `usage` with no token counts.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread({ budget: 8000 });
   * await thread.append({ role: "user", content: "Where is order 7731?" });
   * await thread.update({ budget: 32_000, metadata: { title: "Order 7731" } });
   * console.log((await thread.context()).report.budget, (await thread.info()).metadata);
   * ```
   * ```text
   * 32000 { title: 'Order 7731' }
   * ```
   */
  update(changes: ThreadUpdate): Promise<void>;

  /**
   * Returns the thread's project, metadata, times, version and size, and the tool calls that are still waiting for a
   * result.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread();
   * await thread.append({ role: "user", content: "Where is order 7731?" });
   * const { project, messageCount, pendingCalls } = await thread.info();
   * console.log(project, messageCount, pendingCalls);
   * ```
   * ```text
   * default 1 []
   * ```
   */
  info(): Promise<ThreadInfo>;

  /**
   * Resolves when this process has finished its background work on the thread: summaries, indexing and embedding. Await
   * it before a serverless function returns, or in a test. It never throws.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread();
   * await thread.append({ role: "user", content: "Where is order 7731?" });
   * await thread.idle();
   * console.log("No background work is left.");
   * ```
   * ```text
   * No background work is left.
   * ```
   */
  idle(): Promise<void>;
}

/** A thread with any request type. Functions that take one need the object that a `Memory` returned, not a copy. */
export type AnyThread = Pick<Thread, "id" | "info" | "recall">;
