import * as z from "zod";
import type { Policy } from "../compaction/policy.js";
import { count, flag, must, options } from "../core/options.js";
import { FORMATS, type Format } from "../formats/codec.js";
import { TOOL_KINDS } from "../tools/activity.js";

export interface CounterOptions {
  /** Decides how tokens are counted. Default: the body's `model`. With none, tokens are o200k. */
  readonly model?: string;
  /** Counts the tokens of a text, in place of the built-in estimate. It must give the same count for the same text. */
  readonly counter?: (text: string) => number;
}

export interface CountOptions extends CounterOptions {
  /** The format of the input. Default: detected, and `"openai-chat"` where it could be several. */
  readonly format?: Format;
}

export interface FitOptions extends CountOptions {
  /** The most input tokens that the request may hold. Default: the model's window less its output reserve. */
  readonly budget?: number;
  /** The model's context window, where the built-in one is missing or wrong. It only sets the default budget. */
  readonly window?: number;
  /** Converts the request to this format. `model` then names the model that it is for. */
  readonly to?: Format;
  readonly policy?: Policy;
}

export interface ClipOptions extends CounterOptions {
  /** The most tokens that the result may hold. */
  readonly maxTokens: number;
}

export interface MemoOptions {
  /** About the most memory that it takes. A history takes some five times the size of its text. Default: 200. */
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
