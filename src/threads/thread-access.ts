import type { JsonObject } from "../core/json.js";
import { sharedMap } from "../core/shared-map.js";
import type { SourcedResult } from "../fit/fit.js";
import type { Format } from "../formats/codec.js";
import { unexpected } from "../formats/expect.js";
import type { Branch } from "../log/branch.js";
import type { Draft } from "../log/draft.js";
import type { Log } from "../log/log.js";
import type { ThreadRequest } from "./context/plan-request.js";
import type { ManualCompaction, RequestOptions } from "./context/request-options.js";
import type { AppendOptions, ThreadUpdate } from "./options.js";
import type { PassingReply } from "./writes/passed-reply.js";
import type { ResendOptions } from "./writes/resend.js";

/**
 * A request that was built from a resent history. Its reply, usage and recovery go to its own branch, whichever branch
 * is current by then.
 */
export interface SentRequest extends SourcedResult {
  /** The positions of the messages in which something has been erased. */
  readonly erased: readonly number[];
  reportUsage(usage: JsonObject): Promise<void>;
  appendReply(
    message: JsonObject | readonly JsonObject[],
    options: Pick<AppendOptions, "format" | "usage" | "metadata">,
  ): Promise<void>;
  /** Stores a reply that the client has yet to resend, perhaps in a different form. */
  storeReply(reply: PassingReply): Promise<void>;
  recover(error: unknown): Promise<boolean>;
  /** Takes back the cuts that `recover` made, once they have not helped. */
  undoRecovery(): Promise<void>;
  /** Answers a call of the recall tool. */
  answerRecall(input: unknown): Promise<string>;
}

/** Returns the request that a branch would have, and writes nothing. */
export type DryRun = (
  branch: Branch,
  options?: Pick<RequestOptions, "manual" | "onCompaction">,
) => Promise<ThreadRequest>;

/** Makes a compaction of the caller's own choosing on the current branch, and stores it. */
export type Compact = (manual: ManualCompaction) => Promise<unknown>;

/** All that the features built on threads can do with one, beyond its public methods. Calls take effect in order. */
export interface ThreadAccess {
  /** Runs `work` on the current branch. It does not hold up later calls. */
  read<T>(work: (branch: Branch) => T | Promise<T>): Promise<T>;
  /** Stores what `change` adds to the draft. It is called again whenever another writer comes first. */
  write<T>(change: (draft: Draft, branch: Branch) => T | Promise<T>): Promise<T>;
  /**
   * Runs several reads and writes as one call, which holds up later ones. It starts again if what it read proves stale.
   */
  hold<T>(work: (log: Log) => Promise<T>): Promise<T>;
  /**
   * Runs `work` on the current branch as it would be after `update`. It holds up later calls, and may store a
   * compaction.
   */
  preview<T>(work: (branch: Branch, dryRun: DryRun, compact: Compact) => Promise<T>, update?: ThreadUpdate): Promise<T>;
  /** As `thread.fit`. The `sources` of the result are positions in the history that was given. */
  resend(
    request: object,
    options: Omit<ResendOptions, "settings"> & { readonly format?: Format; readonly update?: ThreadUpdate },
  ): Promise<SentRequest>;
  /** Answers a call of the recall tool, on the branch of the last history that was resent through this object. */
  answerRecall(input: unknown): Promise<string>;
  /** Runs work of several steps, all of which `close` must wait for. */
  beforeClose<T>(work: () => Promise<T>): Promise<T>;
}

const accesses = sharedMap<object, ThreadAccess>("threads");

export const registerAccess = (thread: object, access: ThreadAccess): void => void accesses.set(thread, access);

/** @throws {ThreadfoldError} `invalid_input` for anything but a thread. */
export function accessThread(thread: unknown): ThreadAccess {
  const access = accesses.get(Object(thread));
  if (access) return access;
  throw unexpected(
    thread,
    "The thread",
    "Pass the very object that createThread, getThread or openThread returned, and await it first.",
  );
}
