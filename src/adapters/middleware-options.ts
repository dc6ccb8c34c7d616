import type * as z from "zod";
import type { Policy } from "../compaction/policy.js";
import { anything, checkOptions, name, options } from "../core/options.js";
import { policy, tokens } from "../fit/options.js";
import type { Memory } from "../threads/index.js";
import { expectMemory } from "../threads/internal.js";

export interface MiddlewareOptions {
  /**
   * The most input tokens that a request may hold. Defaults to the model's context window, less a reserve for the
   * reply.
   */
  readonly budget?: number;
  /** How to cut a request that is too large. Each field has its own default. */
  readonly policy?: Policy;
  /** Where to store the conversation. By default nothing is stored, and each call is fitted as by `fit`. */
  readonly memory?: Memory;
  /** The project that the conversation's thread belongs to. Defaults to `"default"`. */
  readonly project?: string;
}

/** `more` are the options that only one framework has. */
export function checkMiddleware(given: MiddlewareOptions, more: z.ZodRawShape): void {
  checkOptions(given, options({ budget: tokens.optional(), policy, memory: anything, project: name, ...more }));
  if (given.memory !== undefined) expectMemory(given.memory);
}
