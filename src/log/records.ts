// The stored format of a thread. What a release has written must open in every later one: see docs/stores.md.
// A write drops any field of the head that it does not know, so a new one there, or a new value of an enum, raises the version.

import * as z from "zod";
import type { Policy } from "../compaction/policy.js";
import { isObject, type JsonObject } from "../core/json.js";
import { FORMATS } from "../formats/codec.js";
import type { Spelling } from "../formats/spelling.js";
import { SPEAKERS } from "../recall/sentences.js";
import { CHECKPOINT, CUT } from "../request/checkpoint-record.js";
import { REPORTED_USAGE } from "../request/drift.js";
import { THINKING_BINDING } from "../request/thinking.js";

export const THREAD_FORMAT = 2;

const whole = z.int().min(0);
/** Milliseconds since 1970, as far as a `Date` reaches. */
const time = z.number().min(-8.64e15).max(8.64e15);
const format = z.enum(FORMATS);
/** Passed on as it is, so its keys keep their order. */
const object = z.custom<JsonObject>(isObject);
/** The keys that lead to a value inside a message or a body. */
const keys = z.array(z.string());

/** The number of a record in its lane, from 1. */
export const NUMBER = z.int().positive();
const pointer = NUMBER.optional();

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
const RUN = z.tuple([whole, whole]);

/** The messages from a first one to a tip: the newest runs of their seqs, and the `runs` record of those before. */
const PATH = z.object({
  runs: z.array(RUN),
  earlier: pointer,
  count: whole,
  /** How many of them are the opening system messages. */
  promptLength: whole,
  hash: z.string(),
});

/** A place in the tree, with all that was decided there. */
export const PLACE = z.object({
  path: PATH,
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

/** The part of a thread that every write replaces. Its size does not grow with the log. */
export const HEAD = z.object({
  formatVersion: whole,
  id: z.string(),
  project: z.string(),
  /** The thread that it is searched and deleted with, which lists it in a `child` record. */
  parent: z.object({ id: z.string(), life: z.string() }).optional(),
  /** Tells this thread's records from those of an earlier thread with its id. */
  life: z.string(),
  /** Goes into every hash of its messages, so that none can be looked up or compared with another thread's. */
  salt: z.string(),
  revision: z.string(),
  version: whole,
  /** How many erasures there have been. A process drops all that it read in an earlier epoch. */
  epoch: whole,
  createdAt: time,
  updatedAt: time,
  order: whole,
  expiresAt: time.optional(),
  /** The number of the newest record in each lane, and of the newest branch and update. */
  counts: z.record(z.string(), whole),
  settings: SETTINGS,
  /** The end of the current branch. */
  place: PLACE,
  /** The last body that was given to the thread as a whole, and not with one history. */
  sharedBody: pointer,
  /** What `update` last gave each branch setting, and the number of that update, for branches that were left before it. */
  updated: z.object({ settings: BRANCH_SETTINGS, numbers: z.record(z.string(), NUMBER) }).optional(),
  /** Keeps processes from summarizing at once, or too soon after a failure: before the version `retryAt`. */
  summarizing: z.object({ until: time.optional(), failures: whole, retryAt: whole }).optional(),
  /** Present for a chat that `chatStore` has saved: a salted hash of the first message of its user's. */
  chatOpening: z.string().optional(),
  /** Present if its client compacts for itself, so that a history with a new start is no edit. */
  clientRestarts: z.literal(true).optional(),
  /** Present if it was imported: the newest copy of its log that it has seen, whose live branch ended at `tip`. */
  imported: z
    .object({
      session: z.string().optional(),
      part: z.string().optional(),
      updatedAt: time,
      records: whole,
      tip: whole,
    })
    .optional(),
  /** Present if it began as a copy of the branch that ends at `tip`. Of the seqs up to `through`, it has only those. */
  copied: z.object({ tip: whole, through: whole }).optional(),
});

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

/** Each lane is a numbered list of records, which only an erasure changes, or the respelling of a reply. */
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
    /** What it cost. Nothing reads these, but they cannot be worked out later. */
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

/** The cuts that `maxToolOutputTokens` made in one large message, under the settings that `key` names. It is a cache. */
export const CLIP = z.object({ key: z.string(), cuts: z.array(CUT) });

/** How erased content is recognised when a client sends it again. Each key is a salted hash. */
export const ERASURES = z.object({
  /** The hash that a path is stored under, by the one that it has with its last message erased. */
  paths: z.record(z.string(), z.string()),
  /** Where the erased form of an opening system message is, by the message as it was. */
  prompts: z.record(z.string(), z.tuple([z.enum(["message", "prompt"]), NUMBER])),
  /** The body that has the erased form of a field, by the field as it was. */
  fields: z.record(z.string(), NUMBER),
});

/** One value of a metric. `latest` is the latest time of it and all those recorded before it. */
export const POINT = z.object({ at: time, value: z.number(), latest: time });

export type Lane = keyof typeof LANES;
export type RecordOf<L extends Lane> = z.infer<(typeof LANES)[L]>;

export type Head = z.infer<typeof HEAD>;
export type Identity = Pick<Head, "id" | "life">;
export type Path = z.infer<typeof PATH>;
export type Run = z.infer<typeof RUN>;
export type Place = z.infer<typeof PLACE>;
export type SavedPlace = z.infer<typeof SAVED_PLACE>;
export type Settings = z.infer<typeof SETTINGS>;
export type Erasures = z.infer<typeof ERASURES>;
export type MessageRecord = RecordOf<"message">;
export type CheckpointRecord = RecordOf<"checkpoint">;
export type SummaryRecord = RecordOf<"summary">;
export type SnapshotRecord = RecordOf<"snapshot">;
export type Terms = RecordOf<"terms">;
export type RequestStamp = z.infer<typeof REQUEST_STAMP>;
export type Numbered<R> = R & { readonly number: number };

export const EMPTY_PATH: Path = { runs: [], count: 0, promptLength: 0, hash: "" };

/** The newest seq of the thread, on any branch. */
export const newestSeq = ({ counts }: Pick<Head, "counts">): number => counts.message ?? 0;

/** The seq of the last message at `place`, or 0. */
export const tipAt = ({ path }: Pick<Place, "path">): number => path.runs.at(-1)?.[1] ?? 0;
