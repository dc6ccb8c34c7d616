/** What went wrong, for programs. Codes are stable; messages may be reworded. */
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

/** Every failure in threadfold. Its message names the cause and says what to do. */
export class ThreadfoldError extends Error {
  override readonly name = "ThreadfoldError";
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
