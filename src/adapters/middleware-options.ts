import type * as z from "zod";
import type { Policy } from "../compaction/policy.js";
import { anything, checkOptions, name, options } from "../core/options.js";
import { policy, tokens } from "../fit/options.js";
import type { Memory } from "../threads/index.js";
import { expectMemory } from "../threads/internal.js";

export interface MiddlewareOptions {
  /** The most input tokens that a request may hold. Default: the model's window less its output reserve. */
  readonly budget?: number;
  readonly policy?: Policy;
  /** Where the conversation is stored. Default: nowhere, which is stateless `fit`. */
  readonly memory?: Memory;
  /** The project of its threads. Default `"default"`. */
  readonly project?: string;
}

/** `more` are the options that only one framework has. */
export function checkMiddleware(given: MiddlewareOptions, more: z.ZodRawShape): void {
  checkOptions(given, options({ budget: tokens.optional(), policy, memory: anything, project: name, ...more }));
  if (given.memory !== undefined) expectMemory(given.memory);
}
