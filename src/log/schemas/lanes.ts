// A lane is a numbered list of records of one kind, named `message/1`, `message/2` and so on.
import * as z from "zod";
import { isObject } from "../../core/json.js";
import type { Spelling } from "../../formats/spelling.js";
import { SPEAKERS } from "../../recall/sentences.js";
import { CHECKPOINT } from "../../request/checkpoint-record.js";
import { REPORTED_USAGE } from "../../request/drift.js";
import { BRANCH_SETTINGS, PATH, PLACE, SETTINGS } from "./place.js";
import { format, keys, NUMBER, object, pointer, time, whole } from "./values.js";

const CONTENT = z.object({
  at: time,
  /** Absent for a plain message from before the thread had a format. */
  format: format.optional(),
  metadata: object.optional(),
  /** The epoch in which something in it was last erased. */
  erased: whole.optional(),
  message: object,
});

/** Some of the text of one part of a message. `epoch` is that of the message's thread when it was chosen. */
const PASSAGE = z.object({
  /** Absent for the thread's own messages. */
  thread: z.object({ id: z.string(), life: z.string() }).optional(),
  epoch: whole,
  seq: NUMBER,
  part: whole,
  speaker: z.enum(SPEAKERS),
  isCorrected: z.literal(true).optional(),
  spans: z.array(z.tuple([whole, whole]).readonly()).readonly(),
});

/** Names the request that a reply answered. `through` is its last message, which is by default the reply's parent. */
const REQUEST_STAMP = z.object({ terms: NUMBER, through: whole.optional(), usage: REPORTED_USAGE.optional() });

/** The schema of each lane's records. A record changes only through an erasure, or when a reply is respelled. */
export const LANES = {
  message: z.object({
    seq: whole,
    /** The seq of the message before it, or 0. */
    parent: whole,
    /** The number of the branch that it was added to, which will always pass through it. */
    branch: NUMBER,
    /** The hash of the path that it ends. */
    hash: z.string(),
    /** Present if it came in a resent history: the last message that this shared with the thread. */
    resentAfter: whole.optional(),
    request: REQUEST_STAMP.optional(),
    /** Present if it is a reply as its provider spelt it. Until a message follows it, its client's spelling may replace it. */
    fromProvider: z.literal(true).optional(),
    pinned: z.boolean().optional(),
    /** Where its large values belong. Each is a record of its own, and `message` has a placeholder for it. */
    pieces: z.array(keys).optional(),
    ...CONTENT.shape,
  }),
  /** A later text of the opening system message `seq`. */
  prompt: z.object({ seq: whole, ...CONTENT.shape }),
  runs: PATH.pick({ runs: true, earlier: true }),
  body: z.object({
    at: time,
    /** The name of a model that the body held as an object. */
    model: z.string().optional(),
    /** Absent where the body could be of several formats. */
    format: format.optional(),
    /** Where each of its `field` records belongs. `body` has `null` there. */
    fields: z.array(z.object({ field: NUMBER, keys })).optional(),
    body: object,
  }),
  /** A large field, which later bodies share while it stays the same. */
  field: z.object({ value: z.unknown() }),
  /** `seq` is the last message of the request. */
  usage: z.object({ at: time, seq: whole, usage: object }),
  /** It covers the messages from `from` to `to`, on the path that ends there. */
  summary: z.object({
    at: time,
    previous: pointer,
    from: whole,
    to: whole,
    /** The whole summary. Where it has several stretches, each is under a line with its handle. */
    text: z.string(),
    /** Each stretch, with the offset in `text` at which it starts. Without this, `text` is one stretch of level 0. */
    stretches: z.array(z.object({ from: whole, to: whole, level: whole, start: whole })).optional(),
    /** The checkpoint that applied when it was begun. */
    checkpoint: pointer,
    /** What the summary cost. Nothing reads these yet, but they could not be worked out later. */
    usage: object.optional(),
    cost: z.number().optional(),
    /** Present once an erasure has taken its text. */
    erased: z.literal(true).optional(),
  }),
  checkpoint: z.object({
    at: time,
    previous: pointer,
    /** How many snapshots the thread had then, and the branch that it was made on. Both are in the name of its ledger. */
    snapshots: whole.optional(),
    branch: pointer,
    ...CHECKPOINT.shape,
    /** The `digest` records that give its digest's text. Only format 1 has that text here, in `digest`. */
    storedDigest: z.object({ chain: z.array(NUMBER), chars: whole, canRecall: z.boolean() }).optional(),
  }),
  /** The digest of the checkpoint that ends at `through`, as its changes from the last of `bases`. See digests.ts. */
  digest: z.object({
    through: whole,
    bases: z.array(NUMBER),
    /** Absent once an erasure has taken it. */
    packed: z.object({ copied: z.string(), added: z.string() }).optional(),
  }),
  /** A compaction that an agent made for itself, after the message `seq`. The token counts are its own. */
  agentCompaction: z.object({
    seq: whole,
    at: time.optional(),
    trigger: z.enum(["auto", "manual"]).optional(),
    tokensBefore: whole.optional(),
    tokensAfter: whole.optional(),
    summary: z.string().optional(),
    /** Present once an erasure has taken its summary. */
    erased: z.literal(true).optional(),
  }),
  /** All that has been recalled under one checkpoint, by the seq of the user's message that each choice was made for. */
  recall: z.object({
    previous: pointer,
    checkpoint: pointer,
    choices: z.array(z.object({ seq: whole, tokens: whole, passages: z.array(PASSAGE) })),
  }),
  terms: z.object({
    settings: BRANCH_SETTINGS,
    epoch: whole,
    ...PLACE.pick({ prompts: true, body: true, checkpoint: true, recall: true, ceiling: true, thinking: true }).shape,
    fallbackBudget: z.number().optional(),
    /** It was an array of messages, with no body. */
    isBare: z.literal(true).optional(),
    hasTail: z.literal(true).optional(),
    /** The paths in its body of what was sent and not stored. */
    unstored: z.array(z.string()).optional(),
    /** Present for a resent history: each message that was not as it is stored, less its cache markers, by its seq. */
    spellings: z.record(z.string(), z.custom<Spelling>(isObject)).optional(),
  }),
  snapshot: z.object({
    id: z.string(),
    at: time,
    metadata: object.optional(),
    version: whole,
    lastSeq: whole,
    settings: SETTINGS,
    place: PLACE,
  }),
};

export type Lane = keyof typeof LANES;
export type RecordOf<L extends Lane> = z.infer<(typeof LANES)[L]>;
export type MessageRecord = RecordOf<"message">;
export type CheckpointRecord = RecordOf<"checkpoint">;
export type SummaryRecord = RecordOf<"summary">;
export type SnapshotRecord = RecordOf<"snapshot">;
export type Terms = RecordOf<"terms">;
export type RequestStamp = z.infer<typeof REQUEST_STAMP>;
export type Numbered<R> = R & { readonly number: number };
