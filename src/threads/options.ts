import type { Policy } from "../compaction/policy.js";
import type { Role } from "../core/message.js";
import type { Time } from "../core/time.js";
import type { Format } from "../formats/codec.js";
import type { STRATEGIES } from "../request/checkpoint-record.js";
import type { Summarizer, SummaryOptions } from "../summaries/summarizer.js";
import type { Embedder } from "../vectors/embedder.js";
import type { Workspace } from "../workspace/workspace.js";
import type { MemoryEvent } from "./events.js";

/** A request of the type `B` without its history. */
export type BodyOf<B> = B extends unknown ? Omit<B, "messages" | "input" | "contents"> : never;

export interface MemoryOptions {
  /** The policy of new threads. A thread's own policy overrides it field by field. Defaults to the built-in policy. */
  readonly policy?: Policy;
  /**
   * The time to live of new threads that set none, including those that the adapters create. By default they never
   * expire.
   */
  readonly ttlSeconds?: number;
  /**
   * Whether to create the store if it does not exist. If false, a missing store throws `not_found`. Defaults to true.
   */
  readonly create?: boolean;
  /** Roughly the most memory for caching recent threads. Others are read from the store when used. Defaults to 200. */
  readonly cacheMegabytes?: number;
  /**
   * Asks a model for summaries. With one, threads summarize in the background what they are about to fold. Defaults to
   * none.
   */
  readonly summarizer?: Summarizer;
  /** The prompt, size and timeout of summaries. Each field has its own default. */
  readonly summary?: SummaryOptions;
  /**
   * Turns texts into vectors. With one, messages are embedded in the background, and search and recall also match by
   * meaning. Defaults to none.
   */
  readonly embedder?: Embedder;
  /**
   * Where the daily log of summaries and archived turns is written: a folder, or your own object. Defaults to no daily
   * log.
   */
  readonly workspace?: string | Workspace;
  /**
   * Called after each compaction and summary is stored, for each background failure, and if the store is configured in
   * a way that can lose writes. Anything that it throws is ignored. Defaults to none.
   */
  readonly onEvent?: (event: MemoryEvent) => unknown;
}

/** The settings that you can pass when creating a thread, and change later with `update`. */
export interface ThreadSettings {
  /**
   * The most input tokens that a request may hold. Defaults to the model's context window, less a reserve for the
   * reply.
   */
  readonly budget?: number;
  /** The model whose token counts, window and rules apply. Defaults to the body's `model`. */
  readonly model?: string;
  /** The model's context window in tokens. It only sets the default budget. Defaults to the model's known window. */
  readonly window?: number;
  /**
   * The format of the thread's requests. Defaults to the format of the first body or message that is unambiguous, and
   * to `"openai-chat"` until then.
   */
  readonly format?: Format;
  /** How to cut a request that is too large. Each field defaults to the memory's policy. */
  readonly policy?: Policy;
  /** The thread is deleted this long after its last message. Defaults to the memory's `ttlSeconds`, or never. */
  readonly ttlSeconds?: number;
  /** The most messages on one branch. Appending more throws `thread_full`. Defaults to no limit. */
  readonly maxMessages?: number;
  /** Your own data about the thread. It is never sent to a model. Defaults to `{}`. */
  readonly metadata?: object;
}

export interface ThreadOptions<B = Record<string, unknown>> extends ThreadSettings {
  /** Any string that no other thread in the store has. Defaults to a new UUID. */
  readonly id?: string;
  /** The group of threads that this one belongs to, such as one user's. Defaults to `"default"`. */
  readonly project?: string;
  /**
   * The id of a thread in the same project, such as the one that started this subagent. Searching, erasing a text from,
   * or deleting the parent then covers this thread too. Defaults to none.
   */
  readonly parent?: string;
  /** Everything in a request but its messages: the model, system prompt, tools and output limit. Defaults to none. */
  readonly body?: BodyOf<B>;
}

/** Each field that you pass replaces the thread's value, and `null` resets it to its default. */
export type ThreadUpdate = { readonly [K in keyof ThreadSettings]?: ThreadSettings[K] | null } & {
  /** The usage object that the provider returned for the last request, unchanged. */
  readonly usage?: object | null;
};

export interface GetOptions {
  /** Treats a thread in any other project as missing. By default, a thread in any project is returned. */
  readonly project?: string;
}

export interface ListOptions {
  /** Lists only this project's threads. Defaults to all projects. */
  readonly project?: string;
  /** The most threads in a page, up to 1,000. Defaults to 50. */
  readonly limit?: number;
  /** The `cursor` of the previous page. Defaults to the first page. */
  readonly cursor?: string;
}

export interface AppendOptions {
  /** The format of these messages. By default it is detected, and is the thread's format if it could be several. */
  readonly format?: Format;
  /** The usage object that the provider returned with this reply, unchanged. Defaults to the usage in a whole reply. */
  readonly usage?: object | null;
  /**
   * An idempotency key. A second append with the same key stores nothing, and returns the first result. Defaults to
   * none.
   */
  readonly key?: string;
  /** Throws `conflict` unless the thread is at this version. By default the version is not checked. */
  readonly ifVersion?: number;
  /** Whether these messages are never cut from the context. Defaults to false. */
  readonly pinned?: boolean;
  /** When the messages were sent: one time for all of them, or an array with one for each. Defaults to now. */
  readonly at?: Time | readonly Time[];
  /**
   * Your own data, which is never sent to a model: one object for all the messages, or an array with one for each.
   * Defaults to none.
   */
  readonly metadata?: object | readonly (object | undefined)[];
}

export interface ContextOptions<B = Record<string, unknown>> {
  /**
   * Replaces the thread's body (its model, system prompt, tools and output limit) from now on. Defaults to the current
   * body.
   */
  readonly body?: BodyOf<B>;
  /**
   * Text or messages to send at the end of this request only. They count toward the budget, but are not stored.
   * Defaults to none.
   */
  readonly tail?: string | object | readonly object[];
}

export interface RewindOptions {
  /** Messages to append in the same atomic step. Defaults to none. */
  readonly append?: object | readonly object[];
  /** Throws `conflict` unless the thread is at this version. By default the version is not checked. */
  readonly ifVersion?: number;
}

/**
 * What `compact` does with older turns. `"truncate"` folds them into the digest. `"summarize"` also has a model
 * summarize them, and `"archive"` also writes them to the daily log. `"prune"` only replaces tool outputs with stubs.
 */
export type CompactStrategy = (typeof STRATEGIES)[number];

export interface CompactOptions {
  /**
   * What to do with older turns. Defaults to `"summarize"` if there is a summarizer or a `focus`, and otherwise to
   * `"truncate"`.
   */
  readonly strategy?: CompactStrategy;
  /**
   * How many of the latest turns to leave alone. Defaults to 5, or 10 for `"archive"`, or `policy.protectTurns` for
   * `"prune"`.
   */
  readonly keepRecent?: number;
  /** What the summary must keep above all, in up to 2,000 characters. Defaults to none. */
  readonly focus?: string;
  /**
   * Only reports what would be cut. It calls no summarizer, so the token counts include no new summary. Defaults to
   * false.
   */
  readonly dryRun?: boolean;
  /** The summarizer for this call. Defaults to the memory's summarizer. */
  readonly summarizer?: Summarizer;
}

/** Which messages to return. A message must pass every filter that is set, and none is set by default. */
export interface MessageQuery {
  /** The most messages to return. Defaults to all. */
  readonly limit?: number;
  /** How many matching messages to skip. Defaults to 0. */
  readonly offset?: number;
  /** `"asc"` starts from the oldest message, and `"desc"` from the newest. Defaults to `"asc"`. */
  readonly order?: "asc" | "desc";
  /** Only messages later than this time. */
  readonly after?: Time;
  /** Only messages earlier than this time. */
  readonly before?: Time;
  /** Only messages with one of these roles. */
  readonly roles?: readonly Role[];
  /** Only calls to these tools, and their results. */
  readonly tools?: readonly string[];
  /** Only messages with (true) or without (false) a failed tool result or an error line. */
  readonly hasErrors?: boolean;
  /** Only messages with (true) or without (false) a warning line. */
  readonly hasWarnings?: boolean;
  /** Only messages with (true) or without (false) a tool result. */
  readonly hasToolOutputs?: boolean;
  /**
   * Only messages that score at least this, from 0 to 100. System and pinned messages score 100, the user's 80, and
   * replies 50.
   */
  readonly minImportance?: number;
  /** Lists the thread's summaries instead of its messages. Only the paging and time fields apply. Defaults to false. */
  readonly isSummary?: boolean;
}

export interface SearchOptions extends Pick<MessageQuery, "after" | "before" | "roles"> {
  /** The most hits to return. Defaults to 10. */
  readonly limit?: number;
  /** Also searches the other branches: whatever was edited away, regenerated or rewound. Defaults to false. */
  readonly abandoned?: boolean;
}

export interface ProjectSearchOptions extends SearchOptions {
  /** The project whose threads are searched. Defaults to `"default"`. */
  readonly project?: string;
}
