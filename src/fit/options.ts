import * as z from "zod";
import { type Policy, TOOL_KINDS } from "../compaction/policy.js";
import { ThreadfoldError } from "../core/errors.js";
import { abbreviate } from "../core/text.js";
import { FORMATS, type Format } from "../formats/codec.js";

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

const must = (what: string) => ({ error: `must be ${what}` });

function options<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = `Known options: ${Object.keys(shape).join(", ")}`;
  return z.strictObject(shape, { error: ({ code }) => (code === "unrecognized_keys" ? known : "must be an object") });
}

const tokens = z.int(must("a whole number of tokens, above zero")).positive();
const format = z.enum(FORMATS, must(`one of: ${FORMATS.join(", ")}`)).optional();
const flag = z.boolean(must("true or false")).optional();

const policy = options({
  cutTo: z.number(must("a share from 0.1 to 0.95")).min(0.1).max(0.95).optional(),
  recentShare: z.number(must("a share from 0 to 0.9")).min(0).max(0.9).optional(),
  protectTurns: z.int(must("a whole number, zero or more")).min(0).optional(),
  protectedTools: z.array(z.string(must("a tool's name")), must("an array of tool names")).optional(),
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
});

const counting = {
  model: z.string(must("a model's name")).min(1).max(500).optional(),
  counter: z.custom((value) => typeof value === "function", must("a function from text to a number")).optional(),
};

const SCHEMAS = {
  count: options({ ...counting, format }),
  clip: options({ maxTokens: tokens, ...counting }),
  fit: options({
    budget: tokens.optional(),
    ...counting,
    format,
    to: format,
    window: tokens.optional(),
    policy: policy.optional(),
  }),
};

/** Throws `invalid_config`, naming the first option that is wrong. */
export function checkOptions(given: unknown, kind: keyof typeof SCHEMAS): void {
  const { error } = SCHEMAS[kind].safeParse(given, { reportInput: true });
  const issue = error?.issues.find(({ code }) => code === "unrecognized_keys") ?? error?.issues[0];
  if (!issue) return;
  const isUnknown = issue.code === "unrecognized_keys";
  const path =
    z.core.toDotPath(isUnknown ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path) || "The options argument";
  const value = typeof issue.input === "string" ? JSON.stringify(abbreviate(issue.input, 40)) : issue.input;
  const found = typeof value === "string" || typeof value === "number" ? `, but it is ${value}` : "";
  const message = isUnknown ? `${path} is not an option. ${issue.message}.` : `${path} ${issue.message}${found}.`;
  throw new ThreadfoldError("invalid_config", message, { cause: error });
}
