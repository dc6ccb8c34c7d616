import { ThreadfoldError } from "./errors.js";

/** Five times the most that any provider takes in one request (Anthropic: 100,000). */
export const MAX_MESSAGES = 500_000;

/** Characters in one history or text: about 60 million tokens, and half of the longest string that Node can hold. */
export const MAX_CHARS = 256 * 2 ** 20;

/** The most characters in an id, a key or metadata. These are written again with every message. */
export const MAX_FIELD_CHARS = 2 ** 20;

/**
 * The most levels of nesting. Real schemas and arguments stay under 30, and this limit keeps recursion from overflowing
 * the stack.
 */
export const MAX_DEPTH = 200;

export function tooDeep(path: string): ThreadfoldError {
  return new ThreadfoldError(
    "too_large",
    `${path} is nested more than ${MAX_DEPTH} levels deep, or refers to itself. Flatten it, or send it as a string.`,
  );
}

export function tooLong(what: string): ThreadfoldError {
  return new ThreadfoldError("too_large", `${what} is over the limit of ${MAX_CHARS / 2 ** 20} MB. Split it up.`);
}

/** A budget that is larger than any history within the limits, so that nothing is cut. */
export const NO_BUDGET = 2 ** 40;
