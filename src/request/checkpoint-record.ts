// The schema of a checkpoint, as threads store and export it. It records what was decided, in terms that don't depend
// on how the planner works.
import * as z from "zod";
import { PRUNE_REASONS } from "../compaction/slot.js";
import { isObject, type JsonObject } from "../core/json.js";
import { OFFERED_TOOL } from "../digest/recall-hint.js";

const wholeNumber = z.int().min(0);

/** What replaces a part that was cut. In `content`, `block` is the index of a block in the original result. */
const FORM = z.object({
  text: z.string().optional(),
  arguments: z.string().optional(),
  raw: z.custom<JsonObject>(isObject).optional(),
  content: z.array(z.object({ block: wholeNumber.optional(), text: z.string().optional() })).optional(),
});

export const CUT = z.object({
  kind: z.enum(["clip", "prune"]),
  handle: z.string(),
  reason: z.string(),
  ground: z.enum(PRUNE_REASONS).optional(),
  /** The parts that the cut applies to, each named by its type and handle. */
  parts: z.array(z.string()),
  /** The token count of each of those parts before the cut, so that the original need not be read again. */
  tokens: z.array(z.number()).optional(),
  /** The replacement. It is absent if the parts were removed. */
  form: FORM.optional(),
});

const SLOT = z.object({
  kind: z.enum(["instruction", "user", "reply"]),
  seqs: z.array(wholeNumber),
  /** The tokens in the conversation before this exchange. */
  start: z.number(),
  cuts: z.array(CUT).optional(),
});

export const STRATEGIES = ["summarize", "truncate", "archive", "prune"] as const;

export const CHECKPOINT = z.object({
  cause: z.enum(["overflow", "cleanup", "erasure", ...STRATEGIES]),
  /** Present if this checkpoint replaces all the compactions of one batch of a long import. */
  isSkim: z.literal(true).optional(),
  /** The seq of the last message that the compaction considered. */
  through: wholeNumber,
  /** The seqs, up to `through`, of the messages that must be read to rebuild the context. */
  needs: z.array(wholeNumber),
  /** The seqs that were pinned at the time. Pinning another message later brings that message back into the context. */
  pinned: z.array(wholeNumber).optional(),
  compactions: wholeNumber,
  room: z.number(),
  tokensBefore: z.number(),
  tokensAfter: z.number(),
  turnSizes: z.array(z.number()).optional(),
  folded: z.array(z.object({ from: wholeNumber, to: wholeNumber, tokens: z.number() })),
  digest: z.object({ text: z.string(), canRecall: z.boolean() }).optional(),
  /** Absent if the request had no recall tool. Checkpoints from earlier releases have only `digest.canRecall`. */
  recallTool: OFFERED_TOOL.optional(),
  /** Present if an erasure has removed the digest. The next request writes a new digest of about this size. */
  erased: z.object({ digestChars: wholeNumber }).optional(),
  /** The format and model for which the cuts' `tokens` were counted. See `countingKey`. */
  countedAs: z.string().optional(),
  slots: z.array(SLOT),
});

export type Checkpoint = z.infer<typeof CHECKPOINT>;
export type StoredSlot = z.infer<typeof SLOT>;
export type StoredCut = z.infer<typeof CUT>;
export type StoredForm = z.infer<typeof FORM>;
