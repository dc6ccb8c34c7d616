// The run-time checks for the options that options.ts declares.
import * as z from "zod";
import { isObject, objectOf } from "../core/json.js";
import type { Role } from "../core/message.js";
import { anything, count, flag, must, name, object, options, positive } from "../core/options.js";
import { A_TIME, isTime, time, ttlSeconds } from "../core/time.js";
import { format, megabytes, model, policy, tokens, toolNames } from "../fit/options.js";
import { STRATEGIES } from "../request/checkpoint-record.js";

export const MAX_QUERY_CHARS = 100_000;

const isWorkspace = (value: unknown): boolean =>
  typeof value === "string" ? value !== "" : typeof objectOf(value).append === "function";

const isSummarizer = (value: unknown): boolean =>
  typeof value === "function" && z.object({ model, window: tokens.optional() }).safeParse({ ...value }).success;
const summarizer = z.custom(isSummarizer, must("a function, such as the one that httpSummarizer() returns")).optional();

const isEmbedder = (value: unknown): boolean =>
  typeof value === "function" && z.object({ model }).safeParse({ ...value }).success;

const ROLES = ["system", "user", "assistant", "tool"] as const satisfies readonly Role[];

const settings = {
  budget: tokens.optional(),
  model,
  window: tokens.optional(),
  format,
  policy,
  ttlSeconds,
  maxMessages: positive,
  metadata: object,
};

export const SCHEMAS = {
  memory: options({
    policy,
    ttlSeconds,
    create: flag,
    cacheMegabytes: megabytes,
    summarizer,
    summary: options({
      prompt: z.string(must("some text")).trim().min(1).optional(),
      maxTokens: tokens.optional(),
      timeoutSeconds: z.number(must("a number of seconds, above zero and at most 600")).positive().max(600).optional(),
    }).optional(),
    embedder: z.custom(isEmbedder, must("a function, such as the one that httpEmbedder() returns")).optional(),
    workspace: z.custom(isWorkspace, must("a folder's path, or an object with an append method")).optional(),
    onEvent: z.custom((value) => typeof value === "function", must("a function")).optional(),
  }),
  compact: options({
    strategy: z.enum(STRATEGIES, must(`one of: ${STRATEGIES.join(", ")}`)).optional(),
    keepRecent: count,
    focus: z.string(must("text of at most 2,000 characters")).max(2000).optional(),
    dryRun: flag,
    summarizer,
  }),
  thread: options({ id: name, project: name, parent: name, body: anything, ...settings }),
  update: options({
    ...Object.fromEntries(Object.entries(settings).map(([key, one]) => [key, one.nullable()])),
    usage: anything,
  }),
  get: options({ project: name }),
  list: options({ project: name, limit: z.int(must("from 1 to 1000")).min(1).max(1000).optional(), cursor: name }),
  delete: options({ thread: name, project: name }),
  append: options({
    format,
    usage: anything,
    key: name,
    ifVersion: count,
    pinned: flag,
    at: z.custom((value) => [value].flat().every(isTime), must(`${A_TIME}, or an array of these`)).optional(),
    metadata: z
      .custom(
        (value) => [value].flat().every((one) => one === undefined || isObject(one)),
        must("an object, or an array of these"),
      )
      .optional(),
  }),
  context: options({ body: anything, tail: anything }),
  rewind: options({ append: anything, ifVersion: count }),
  messages: options({
    limit: count,
    offset: count,
    order: z.enum(["asc", "desc"], must('"asc" or "desc"')).optional(),
    after: time,
    before: time,
    roles: z.array(z.enum(ROLES, must(`one of: ${ROLES.join(", ")}`)), must("an array of roles")).optional(),
    tools: toolNames,
    hasErrors: flag,
    hasWarnings: flag,
    hasToolOutputs: flag,
    isSummary: flag,
    minImportance: z.number(must("a number from 0 to 100")).min(0).max(100).optional(),
  }),
  recall: options({ offset: count, maxTokens: tokens.optional() }),
};

const { after, before, roles } = SCHEMAS.messages.shape;
const filters = { limit: positive, after, before, roles, abandoned: flag };

export const SEARCH_OPTIONS = options(filters);
export const PROJECT_SEARCH_OPTIONS = options({ project: name, ...filters });
