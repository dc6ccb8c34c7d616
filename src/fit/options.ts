import * as z from "zod";
import type { Policy } from "../compaction/policy.js";
import { count, flag, must, options } from "../core/options.js";
import { FORMATS, type Format } from "../formats/codec.js";
import { TOOL_KINDS } from "../tools/activity.js";

export interface CounterOptions {
  /**
   * The model whose way of counting tokens applies. Defaults to the body's `model`, or else OpenAI's o200k tokenizer.
   */
  readonly model?: string;
  /**
   * Your own function for counting the tokens of a text. It must always return the same count for the same text.
   * Defaults to the built-in count for the model.
   */
  readonly counter?: (text: string) => number;
}

export interface CountOptions extends CounterOptions {
  /** The format of the input. By default it is detected, and is `"openai-chat"` if it could be several. */
  readonly format?: Format;
}

export interface FitOptions extends CountOptions {
  /**
   * The most input tokens that the request may hold. Defaults to the model's context window, less a reserve for the
   * reply.
   */
  readonly budget?: number;
  /** The model's context window in tokens. It only sets the default budget. Defaults to the model's known window. */
  readonly window?: number;
  /** Converts the request to this format. `model` then names the target model. Defaults to the input's format. */
  readonly to?: Format;
  /** How to cut a request that is too large. Each field has its own default. */
  readonly policy?: Policy;
}

export interface ClipOptions extends CounterOptions {
  /** The most tokens that the result may hold. */
  readonly maxTokens: number;
}

export interface MemoOptions {
  /**
   * Roughly the most memory that the memo takes. A history needs about five times the size of its text. Defaults to
   * 200.
   */
  readonly maxMegabytes?: number;
}

export const megabytes = z.number(must("a number of megabytes, from 1 to 1,000,000")).min(1).max(1e6).optional();
export const tokens = z.int(must("a whole number of tokens, above zero")).positive();
export const format = z.enum(FORMATS, must(`one of: ${FORMATS.join(", ")}`)).optional();
export const model = z.string(must("a model's name, of 1 to 500 characters")).min(1).max(500).optional();
export const toolNames = z.array(z.string(must("a tool's name")), must("an array of tool names")).optional();

export const policy = options({
  cutTo: z.number(must("a share from 0.1 to 0.95")).min(0.1).max(0.95).optional(),
  recentShare: z.number(must("a share from 0 to 0.9")).min(0).max(0.9).optional(),
  protectTurns: count,
  protectedTools: toolNames,
  pinned: z
    .array(z.int(must("a message's position, from 1")).positive(), must("an array of positions, from 1"))
    .optional(),
  maxToolOutputTokens: tokens.optional(),
  prune: flag,
  excerpts: flag,
  toolKinds: z
    .record(z.string(), z.enum(TOOL_KINDS, must(`one of: ${TOOL_KINDS.join(", ")}`)), must("an object"))
    .optional(),
  cacheMarkers: flag,
  summarize: flag,
  recall: z.literal(["thread", "project", false], must('"thread", "project" or false')).optional(),
}).optional();

const counting = {
  model,
  counter: z.custom((value) => typeof value === "function", must("a function from text to a number")).optional(),
};

export const MEMO_OPTIONS = options({ maxMegabytes: megabytes });
export const COUNT_OPTIONS = options({ ...counting, format });
export const CLIP_OPTIONS = options({ maxTokens: tokens, ...counting });
export const FIT_OPTIONS = options({
  budget: tokens.optional(),
  ...counting,
  format,
  to: format,
  window: tokens.optional(),
  policy,
});
