// A place is one message of the tree, with the path that leads to it and all that was decided for the context there.
import * as z from "zod";
import type { Policy } from "../../compaction/policy.js";
import { isObject } from "../../core/json.js";
import { sum } from "../../core/sum.js";
import { REPORTED_USAGE } from "../../request/drift.js";
import { THINKING_BINDING } from "../../request/thinking.js";
import { format, NUMBER, object, pointer, time, whole } from "./values.js";

export const SETTINGS = z.object({
  budget: whole.optional(),
  window: whole.optional(),
  model: z.string().optional(),
  /** Absent until the caller, a body or a message has shown which it is. */
  format: format.optional(),
  policy: z.custom<Policy>(isObject).optional(),
  ttlSeconds: z.number().optional(),
  maxMessages: whole.optional(),
  metadata: object.optional(),
});

/** The settings that shape a request. Each branch has its own, because a request may bring them. */
export const BRANCH_SETTINGS = SETTINGS.pick({ budget: true, window: true, model: true, format: true, policy: true });

/** The first and last of some seqs that follow one another. */
const RUN = z.tuple([whole, whole]).refine(([from, to]) => from <= to);

/** How many seqs there are in `runs`. */
export const countSeqs = (runs: readonly Run[]): number => sum(runs, ([from, to]) => to - from + 1);

/** The messages from a first one to a tip: the newest runs of their seqs, and the `runs` record of those before. */
export const PATH = z.object({
  runs: z.array(RUN),
  earlier: pointer,
  count: whole,
  /** How many of them are the opening system messages. */
  promptLength: whole,
  hash: z.string(),
});

/** A place in the tree, with all that was decided there. */
export const PLACE = z.object({
  // Readers loop over every seq of a run, so a damaged one must be caught here.
  path: PATH.refine(({ runs, count }) => countSeqs(runs) <= count),
  /** The number of the branch that ends here. Absent where other messages follow, so that the next starts a new one. */
  branch: pointer,
  updatedAt: time,
  /** The `prompt` record that replaces each opening system message which has changed, by its seq. */
  prompts: z.record(z.string(), NUMBER).optional(),
  body: pointer,
  /** A salted hash of the system messages, body and settings with which a history was last resent. See setups.ts. */
  setup: z.string().optional(),
  checkpoint: pointer,
  /** The newest record of what has been recalled. */
  recall: pointer,
  /** The newest summary. It may not have entered the context yet. */
  summary: pointer,
  /** The last message that is in the workspace's daily log, and the number of its turn. */
  archived: z.object({ seq: whole, turn: whole }).optional(),
  usage: REPORTED_USAGE.optional(),
  /** What `recover` has lowered the budget to. */
  ceiling: whole.optional(),
  thinking: THINKING_BINDING.optional(),
  /** The terms of the last request, and a salted hash of them. See request-terms.ts. */
  terms: z.object({ number: NUMBER, hash: z.string() }).optional(),
  /** The checkpoint and ceiling from before `recover` began on the request that ends at `seq`, to go back to if it fails. */
  recovery: z
    .object({ seq: whole, checkpoint: pointer, ceiling: whole.optional(), hasFailed: z.boolean().optional() })
    .optional(),
});

/** A place as it was left, when the thread's newest seq was `lastSeq`. Its usage and ceiling hold under its `settings`. */
export const SAVED_PLACE = z.object({
  place: PLACE,
  settings: BRANCH_SETTINGS,
  /** How many of the thread's updates are in `settings`. Without this, the branch takes the current one's. */
  updates: whole.optional(),
  lastSeq: whole,
});

/** Where a branch that is not current ends. One that is `unlisted` only repeats the start of another. */
export const BRANCH = z.object({ tip: whole, count: whole, updatedAt: time, unlisted: z.literal(true).optional() });

export type Path = z.infer<typeof PATH>;
export type Run = z.infer<typeof RUN>;
export type Place = z.infer<typeof PLACE>;
export type SavedPlace = z.infer<typeof SAVED_PLACE>;
export type Settings = z.infer<typeof SETTINGS>;

export const EMPTY_PATH: Path = { runs: [], count: 0, promptLength: 0, hash: "" };

/** The seq of the last message at `place`, or 0. */
export const tipAt = ({ path }: Pick<Place, "path">): number => path.runs.at(-1)?.[1] ?? 0;
