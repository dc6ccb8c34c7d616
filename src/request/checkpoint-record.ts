// A checkpoint as threads store and export it. It says what was decided, in terms that do not depend on how the planner works.
import * as z from "zod";
import { PRUNE_REASONS } from "../compaction/slot.js";
import { isObject, type JsonObject } from "../core/json.js";
import { OFFERED_TOOL } from "../digest/recall-hint.js";

const whole = z.int().min(0);

/** What replaces a part that was cut. In `content`, `block` is the index of an original block. */
const FORM = z.object({
  text: z.string().optional(),
  arguments: z.string().optional(),
  raw: z.custom<JsonObject>(isObject).optional(),
  content: z.array(z.object({ block: whole.optional(), text: z.string().optional() })).optional(),
});

export const CUT = z.object({
  kind: z.enum(["clip", "prune"]),
  handle: z.string(),
  reason: z.string(),
  ground: z.enum(PRUNE_REASONS).optional(),
  /** The parts that it applies to, by type and handle. */
  parts: z.array(z.string()),
  /** What each of them counted before the cut, so that it need not be read again. */
  tokens: z.array(z.number()).optional(),
  /** Absent where they are taken out. */
  form: FORM.optional(),
});

const SLOT = z.object({
  kind: z.enum(["instruction", "user", "reply"]),
  seqs: z.array(whole),
  /** How many tokens had been said before it. */
  start: z.number(),
  cuts: z.array(CUT).optional(),
});

export const STRATEGIES = ["summarize", "truncate", "archive", "prune"] as const;

export const CHECKPOINT = z.object({
  cause: z.enum(["overflow", "cleanup", "erasure", ...STRATEGIES]),
  /** Present if it stands for all of the compactions of one stretch of a long import. */
  isSkim: z.literal(true).optional(),
  /** The last message that it decided about. */
  through: whole,
  /** The messages up to `through` that must be read to rebuild its context. */
  needs: z.array(whole),
  /** The pins that it was made under. Any other is a late one, which brings its message back. */
  pinned: z.array(whole).optional(),
  compactions: whole,
  room: z.number(),
  tokensBefore: z.number(),
  tokensAfter: z.number(),
  turnSizes: z.array(z.number()).optional(),
  folded: z.array(z.object({ from: whole, to: whole, tokens: z.number() })),
  digest: z.object({ text: z.string(), canRecall: z.boolean() }).optional(),
  /** Absent if the request had none, and in earlier releases, whose digests only say that they `canRecall`. */
  recallTool: OFFERED_TOOL.optional(),
  /** Present once an erasure has taken its digest. The next request writes one of about that size again. */
  erased: z.object({ digestChars: whole }).optional(),
  /** The format and model that its cuts' tokens were counted for. */
  countedAs: z.string().optional(),
  slots: z.array(SLOT),
});

export type Checkpoint = z.infer<typeof CHECKPOINT>;
export type StoredSlot = z.infer<typeof SLOT>;
export type StoredCut = z.infer<typeof CUT>;
export type StoredForm = z.infer<typeof FORM>;
