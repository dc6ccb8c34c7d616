import * as z from "zod";
import type { Policy } from "../compaction/policy.js";
import { isObject, objectOf } from "../core/json.js";
import type { Role } from "../core/message.js";
import { anything, count, flag, must, name, object, options, positive } from "../core/options.js";
import { A_TIME, isTime, type Time, time, ttlSeconds } from "../core/time.js";
import { format, megabytes, model, policy, tokens, toolNames } from "../fit/options.js";
import type { Format } from "../formats/codec.js";
import { STRATEGIES } from "../request/checkpoint-record.js";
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

export const MAX_QUERY_CHARS = 100_000;

const isWorkspace = (value: unknown): boolean =>
  typeof value === "string" ? value !== "" : typeof objectOf(value).append === "function";

const isSummarizer = (value: unknown): boolean =>
  typeof value === "function" && z.object({ model, window: tokens.optional() }).safeParse({ ...value }).success;
const summarizer = z.custom(isSummarizer, must("a function, such as httpSummarizer() gives")).optional();

const isEmbedder = (value: unknown): boolean =>
  typeof value === "function" && z.object({ model }).safeParse({ ...value }).success;

const ROLES = ["system", "user", "assistant", "tool"] as const satisfies readonly Role[];

const settings = {
  budget: tokens.optional(),
  model,
  window: tokens.optional(),
  format,
  policy,
  ttlSeconds,
  maxMessages: positive,
  metadata: object,
};

export const SCHEMAS = {
  memory: options({
    policy,
    ttlSeconds,
    create: flag,
    cacheMegabytes: megabytes,
    summarizer,
    summary: options({
      prompt: z.string(must("some text")).trim().min(1).optional(),
      maxTokens: tokens.optional(),
      timeoutSeconds: z.number(must("a number of seconds, above zero and at most 600")).positive().max(600).optional(),
    }).optional(),
    embedder: z.custom(isEmbedder, must("a function, such as httpEmbedder() gives")).optional(),
    workspace: z.custom(isWorkspace, must("a folder's path, or an object with an append method")).optional(),
    onEvent: z.custom((value) => typeof value === "function", must("a function")).optional(),
  }),
  compact: options({
    strategy: z.enum(STRATEGIES, must(`one of: ${STRATEGIES.join(", ")}`)).optional(),
    keepRecent: count,
    focus: z.string(must("text of at most 2,000 characters")).max(2000).optional(),
    dryRun: flag,
    summarizer,
  }),
  thread: options({ id: name, project: name, parent: name, body: anything, ...settings }),
  update: options({
    ...Object.fromEntries(Object.entries(settings).map(([key, one]) => [key, one.nullable()])),
    usage: anything,
  }),
  get: options({ project: name }),
  list: options({ project: name, limit: z.int(must("from 1 to 1000")).min(1).max(1000).optional(), cursor: name }),
  delete: options({ thread: name, project: name }),
  append: options({
    format,
    usage: anything,
    key: name,
    ifVersion: count,
    pinned: flag,
    at: z.custom((value) => [value].flat().every(isTime), must(`${A_TIME}, or an array of these`)).optional(),
    metadata: z
      .custom(
        (value) => [value].flat().every((one) => one === undefined || isObject(one)),
        must("an object, or an array of these"),
      )
      .optional(),
  }),
  context: options({ body: anything, tail: anything }),
  rewind: options({ append: anything, ifVersion: count }),
  messages: options({
    limit: count,
    offset: count,
    order: z.enum(["asc", "desc"], must('"asc" or "desc"')).optional(),
    after: time,
    before: time,
    roles: z.array(z.enum(ROLES, must(`one of: ${ROLES.join(", ")}`)), must("an array of roles")).optional(),
    tools: toolNames,
    hasErrors: flag,
    hasWarnings: flag,
    hasToolOutputs: flag,
    isSummary: flag,
    minImportance: z.number(must("a number from 0 to 100")).min(0).max(100).optional(),
  }),
  recall: options({ offset: count, maxTokens: tokens.optional() }),
};
