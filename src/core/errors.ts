/**
 * What went wrong, for programs to branch on. Codes are stable across releases, while messages may be reworded.
 *
 * - `invalid_input`: a message, request or other argument is malformed.
 * - `invalid_config`: an option is wrong or misspelt, or a required one is missing.
 * - `too_large`: the input is over a fixed limit, such as 256 MB in one history.
 * - `cannot_fit`: what must be kept is over the budget.
 * - `not_found`: the thread, handle, snapshot or store does not exist.
 * - `conflict`: an id is taken, or someone else changed the thread first.
 * - `thread_full`: the thread has reached its `maxMessages`, or a discussion its `maxTurns`.
 * - `store_unavailable`: the store cannot be reached, or the memory is closed.
 * - `store_too_new`: a later release of threadfold wrote the data.
 * - `store_damaged`: a stored record cannot be read.
 * - `summary_failed`: the summarizer failed.
 * - `embedding_failed`: the embedder failed.
 * - `archive_failed`: the daily log could not be written.
 */
export type ErrorCode =
  | "invalid_input"
  | "invalid_config"
  | "too_large"
  | "cannot_fit"
  | "not_found"
  | "conflict"
  | "thread_full"
  | "store_unavailable"
  | "store_too_new"
  | "store_damaged"
  | "summary_failed"
  | "embedding_failed"
  | "archive_failed";

const BRAND = Symbol.for("threadfold.error");

/**
 * The error that threadfold throws for every failure. Branch on its `code`. Its message names the cause and what to do.
 *
 * @example
 * ```ts
 * import { ThreadfoldError, fit } from "threadfold";
 *
 * try {
 *   await fit([], { budget: 1000 });
 * } catch (error) {
 *   if (error instanceof ThreadfoldError) console.log(error.code);
 * }
 * ```
 * ```text
 * invalid_input
 * ```
 */
export class ThreadfoldError extends Error {
  /** Always `"ThreadfoldError"`. */
  override readonly name = "ThreadfoldError";
  /** What went wrong. Codes are stable across releases, while messages may be reworded. */
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
    Object.defineProperty(this, BRAND, { value: true });
  }

  /** Makes `instanceof` hold for errors from a second installed copy of the package. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: it is the user's subclass, where there is one.
    if (this !== ThreadfoldError) return super[Symbol.hasInstance](value);
    return value instanceof Error && BRAND in value;
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const hasCode = (error: unknown, code: ErrorCode): boolean =>
  error instanceof ThreadfoldError && error.code === code;

/** Whether a request failed for want of a budget, or of one that can be met. */
export const lacksBudget = (error: unknown): boolean =>
  hasCode(error, "invalid_config") || hasCode(error, "cannot_fit");

/** For a `catch` that can do without a damaged record. Any other error is thrown again. */
export function ignoreDamage(error: unknown): undefined {
  if (!hasCode(error, "store_damaged")) throw error;
}

/** For a `catch` that can do without a thread that has gone. Any other error is thrown again. */
export function ignoreNotFound(error: unknown): undefined {
  if (!hasCode(error, "not_found")) throw error;
}

/** For a `catch` that can do without a write that the store refuses. Any other error is thrown again. */
export function ignoreUnavailable(error: unknown): undefined {
  if (!hasCode(error, "store_unavailable")) throw error;
}
