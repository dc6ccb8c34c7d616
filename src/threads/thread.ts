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
type MessageOf<B> = B extends { messages: infer History }
  ? ItemOf<History>
  : B extends { contents: infer History }
    ? ItemOf<History>
    : B extends { input?: infer History }
      ? [ItemOf<History>] extends [never]
        ? JsonObject
        : ItemOf<History>
      : JsonObject;

/**
 * One conversation: a log that keeps every message, and the request that is derived from it. `B` is the type of that
 * request. Calls take effect in the order in which they are made, and any number of processes may share a thread.
 * Every method may throw `not_found`, `store_unavailable` or `store_damaged`.
 */
export interface Thread<B = Record<string, unknown>> {
  readonly id: string;

  /**
   * Stores a message, a provider's whole reply, or an array of these: all of it or none.
   *
   * @throws {ThreadfoldError} `invalid_input`, `too_large`, `conflict` or `thread_full`.
   */
  append(messages: object | readonly object[], options?: AppendOptions): Promise<Appended>;

  /**
   * The request to send now: the thread's body, with as much of the history as fits.
   *
   * @throws {ThreadfoldError} `cannot_fit`, or `invalid_config` if there is neither a budget nor a known model.
   */
  context(options?: ContextOptions<B>): Promise<FitResult<B>>;

  /**
   * For callers that send the whole history each time. It finds the longest start of it that the thread has, on any
   * branch, adds the rest, and makes that the current branch. It returns the context in the shape of `request`.
   */
  fit<R extends B | readonly object[]>(request: R): Promise<FitResult<R>>;

  /** The current branch's messages, whole, whatever has been cut from the context. */
  messages(query?: MessageQuery): Promise<LoggedMessage<MessageOf<B>>[]>;

  /**
   * The current branch's messages that best match `query`, and those beside them, with those of its children. Any text is a valid query.
   *
   * @example
   * const [hit] = await thread.search("refund id", { roles: ["user"], after: "2026-04-01" });
   */
  search(query: string, options?: SearchOptions): Promise<SearchHit[]>;

  /** The original for `#42`, `#42.2` or `#3-57`. */
  recall(handle: string, options?: RecallOptions): Promise<Recalled>;

  /**
   * Cuts the context now. The log keeps every message. If it fails, or the thread is too short, nothing changes.
   * It does not hold up other calls while it waits for a summarizer or a workspace.
   *
   * @throws {ThreadfoldError} `summary_failed`, `archive_failed`, or `conflict` if a rewind took its turns meanwhile.
   */
  compact(options?: CompactOptions): Promise<CompactResult>;

  /** Every history that the thread holds, the last updated first. */
  branches(): Promise<BranchListing[]>;

  /** Makes the path that ends at `seq`, on any branch, the current one. Other messages leave the context, but are kept. */
  rewind(seq: number, options?: RewindOptions): Promise<Appended>;

  /**
   * Removes a message or a part, or every stored occurrence of a text, for good, with all that was derived from it. If it
   * fails or is killed, run it again.
   *
   * @example
   * await thread.erase("#42");
   * await thread.erase({ text: "hunter2" });
   * @throws {ThreadfoldError} `invalid_input` for a blank text, `not_found` for an unknown handle, or `archive_failed`.
   */
  erase(target: EraseTarget): Promise<Erased>;

  /** Takes what a provider's SDK threw. True if it was an overflow, and the next context will be smaller. */
  recover(error: unknown): Promise<boolean>;

  update(changes: ThreadUpdate): Promise<void>;

  info(): Promise<ThreadInfo>;

  /** Resolves when this process has no summary, indexing or embedding of the thread in flight. It never throws. */
  idle(): Promise<void>;
}

/** A thread of any type of request. */
export type AnyThread = Pick<Thread, "id" | "info" | "recall">;
