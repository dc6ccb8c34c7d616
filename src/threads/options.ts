import type { Policy } from "../compaction/policy.js";
import type { Role } from "../core/message.js";
import type { Time } from "../core/time.js";
import type { Format } from "../formats/codec.js";
import type { STRATEGIES } from "../request/checkpoint-record.js";
import type { Summarizer, SummaryOptions } from "../summaries/summarizer.js";
import type { Embedder } from "../vectors/embedder.js";
import type { Workspace } from "../workspace/workspace.js";
import type { MemoryEvent } from "./events.js";

type HistoryKey = "messages" | "input" | "contents";

/** A request of the type `B` without its history. */
export type BodyOf<B> = B extends unknown ? Omit<B, HistoryKey> : never;

export interface MemoryOptions {
  /** The policy of new threads, field by field, where they do not set their own. */
  readonly policy?: Policy;
  /** The time to live of new threads that do not set their own, such as those that the adapters make. Default: none. */
  readonly ttlSeconds?: number;
  /** Whether to set the store up if it is not there. Otherwise that is `not_found`. Default true. */
  readonly create?: boolean;
  /** About the most memory that the contexts of recent threads take. Any other is read again when it is used. Default: 200. */
  readonly cacheMegabytes?: number;
  /** With one, threads summarize in the background what they are about to fold. Default: none. */
  readonly summarizer?: Summarizer;
  readonly summary?: SummaryOptions;
  /** With one, messages are embedded in the background, and are found by meaning as well as by words. Default: none. */
  readonly embedder?: Embedder;
  /** Where summaries and archived turns are logged: a folder, or an object of your own. Default: nowhere. */
  readonly workspace?: string | Workspace;
  /** Fires after each compaction and summary is stored, for each failure in the background, and if the store is set up to lose writes. What it throws is ignored. */
  readonly onEvent?: (event: MemoryEvent) => unknown;
}

interface ThreadSettings {
  /** The most input tokens that a request may hold. Default: the model's window less its output reserve. */
  readonly budget?: number;
  /** Decides how tokens are counted and which rules apply. Default: the body's `model`. */
  readonly model?: string;
  /** The model's context window, where the built-in one is missing or wrong. It only sets the default budget. */
  readonly window?: number;
  /** The format of its requests. Default: that of the first body or message that can be only one. */
  readonly format?: Format;
  readonly policy?: Policy;
  /** The thread is deleted this long after its last message. Default: the memory's, or never. */
  readonly ttlSeconds?: number;
  /** More than this many messages on one branch is `thread_full`. Default: no limit. */
  readonly maxMessages?: number;
  /** Your own data about the thread. It is never sent. */
  readonly metadata?: object;
}

export interface ThreadOptions<B = Record<string, unknown>> extends ThreadSettings {
  /** Any string. Default: a new UUID. */
  readonly id?: string;
  /** Default `"default"`. */
  readonly project?: string;
  /** The id of a thread in the same project, such as the one that started this subagent. A new thread is searched, erased from and deleted with it. */
  readonly parent?: string;
  /** The rest of each request: its model, system prompt, tools and output limit. */
  readonly body?: BodyOf<B>;
}

/** Each field that is given replaces the thread's. `null` puts it back to its default. */
export type ThreadUpdate = { readonly [K in keyof ThreadSettings]?: ThreadSettings[K] | null } & {
  /** The provider's usage of the last request, as it came. */
  readonly usage?: object | null;
};

export interface GetOptions {
  /** A thread of another project counts as missing. Default: any project. */
  readonly project?: string;
}

export interface ListOptions {
  /** Default: every project. */
  readonly project?: string;
  /** At most 1,000. Default 50. */
  readonly limit?: number;
  /** From the page before. */
  readonly cursor?: string;
}

export interface AppendOptions {
  /** The format of these messages. Default: detected, and the thread's where it could be several. */
  readonly format?: Format;
  /** The provider's usage of the request that gave this reply, as it came. A whole reply brings its own. */
  readonly usage?: object | null;
  /** A second append with the same key stores nothing, and gives the result of the first. */
  readonly key?: string;
  /** Throws `conflict` unless the thread is at this version. */
  readonly ifVersion?: number;
  /** These messages are never cut. Default false. */
  readonly pinned?: boolean;
  /** One time for all of them, or one for each. Default: now. */
  readonly at?: Time | readonly Time[];
  /** Your own data, which is never sent: one object for all of them, or an array with one for each. */
  readonly metadata?: object | readonly (object | undefined)[];
}

export interface ContextOptions<B = Record<string, unknown>> {
  /** Replaces the thread's body from now on. */
  readonly body?: BodyOf<B>;
  /** Text or messages that are counted and sent last, this once. They are not stored. */
  readonly tail?: string | object | readonly object[];
}

export interface RewindOptions {
  /** Messages to append in the same atomic step. */
  readonly append?: object | readonly object[];
  /** Throws `conflict` unless the thread is at this version. */
  readonly ifVersion?: number;
}

export interface CompactOptions {
  /** Default: `"summarize"` if there is a summarizer or a `focus`, and otherwise `"truncate"`. */
  readonly strategy?: (typeof STRATEGIES)[number];
  /** How many of the latest turns stay as they are. Default 5, or 10 for `"archive"`, or `protectTurns` for `"prune"`. */
  readonly keepRecent?: number;
  /** What the summary must keep above all. */
  readonly focus?: string;
  /** Says what would go. It writes nothing and calls no summarizer, so its figures have no new summary in them. */
  readonly dryRun?: boolean;
  /** Takes the place of the memory's, this once. */
  readonly summarizer?: Summarizer;
}

/** A message must meet every field that is given. */
export interface MessageQuery {
  /** Default: all. */
  readonly limit?: number;
  /** How many matches to pass over. Default 0. */
  readonly offset?: number;
  /** `"desc"` counts and lists from the newest. Default `"asc"`. */
  readonly order?: "asc" | "desc";
  /** Later than this. */
  readonly after?: Time;
  /** Earlier than this. */
  readonly before?: Time;
  readonly roles?: readonly Role[];
  /** Calls to any of these tools, and their results. */
  readonly tools?: readonly string[];
  readonly hasErrors?: boolean;
  readonly hasWarnings?: boolean;
  readonly hasToolOutputs?: boolean;
  /** From 0 to 100. */
  readonly minImportance?: number;
  /** Lists the summaries instead of the messages. */
  readonly isSummary?: boolean;
}

export interface SearchOptions extends Pick<MessageQuery, "after" | "before" | "roles"> {
  /** Default 10. */
  readonly limit?: number;
  /** Searches the other branches too: what was edited away, regenerated or rewound. Default false. */
  readonly abandoned?: boolean;
}

export interface ProjectSearchOptions extends SearchOptions {
  /** Default `"default"`. */
  readonly project?: string;
}
