// The stored format of a thread. What a release has written must open in every later one: see docs/stores.md.
// A write drops any field of the head that it does not know, so a new one there, or a new value of an enum, raises the version.
import * as z from "zod";
import type { Policy } from "../../compaction/policy.js";
import { isObject, type JsonObject } from "../../core/json.js";
import { FORMATS } from "../../formats/codec.js";
import { CHECKPOINT } from "../../request/checkpoint-record.js";
import { REPORTED_USAGE } from "../../request/drift.js";
import { THINKING_BINDING } from "../../request/thinking.js";

const whole = z.int().min(0);
/** Milliseconds since 1970, as far as a `Date` reaches. */
const time = z.number().min(-8.64e15).max(8.64e15);
const format = z.enum(FORMATS);
/** Passed on as it is, so its keys keep their order. */
const object = z.custom<JsonObject>(isObject);

/** The number of a record in its lane, from 1. */
const pointer = z.int().positive().optional();

const SETTINGS = z.object({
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

/** The live messages: the seqs from `from` to the newest, and before them those of a chain of `rewind` records. */
const BRANCH = z.object({
  from: whole,
  before: pointer,
  count: whole,
  /** The `chain` of the last. */
  chain: z.string(),
});

/** Everything that decides the context, beside the records that it points to. A snapshot is a copy of this. */
export const POSITION = z.object({
  settings: SETTINGS,
  branch: BRANCH,
  body: pointer,
  checkpoint: pointer,
  /** The newest summary of live messages. It may not have entered the context yet. */
  summary: pointer,
  /** The last message that is in the workspace's daily log, and the number of its turn. */
  archived: z.object({ seq: whole, turn: whole }).optional(),
  anchor: REPORTED_USAGE.optional(),
  /** What `recover` has lowered the budget to. */
  ceiling: whole.optional(),
  /** For models that bind thinking: only that after the seq `after` was produced under the present `prefix`. */
  thinking: THINKING_BINDING.optional(),
});

/** The one part of a thread that is rewritten. Its size does not grow with the log. */
export const HEAD = z.object({
  formatVersion: whole,
  id: z.string(),
  project: z.string(),
  /** Tells this thread's records from those of an earlier thread with its id. */
  life: z.string(),
  revision: z.string(),
  createdAt: time,
  updatedAt: time,
  order: whole,
  expiresAt: time.optional(),
  /** The number of the newest record in each lane. That of `message` is the thread's version. */
  counts: z.record(z.string(), whole),
  ...POSITION.shape,
  /** Keeps processes from summarizing at once, or too soon after a failure: before the version `retryAt`. */
  summarizing: z.object({ until: time.optional(), failures: whole, retryAt: whole }).optional(),
  /** The checkpoint and ceiling from before `recover` began on the request at `version`, to go back to if it fails. */
  recovery: z
    .object({ version: whole, checkpoint: pointer, ceiling: whole.optional(), hasFailed: z.boolean().optional() })
    .optional(),
  /** The snapshot from which it was imported. Of the seqs up to that one's version, it has only those that were live. */
  origin: pointer,
});

/** Each lane is a numbered list of records, which are never changed. */
export const LANES = {
  message: z.object({
    seq: whole,
    at: time,
    /** Absent for a plain message from before the thread had a format. */
    format: format.optional(),
    /** A hash of the live messages up to this one, by which a resent history is matched without reading the log. */
    chain: z.string(),
    pinned: z.boolean().optional(),
    metadata: object.optional(),
    message: object,
  }),
  /** The run of messages that a rewind ended, and the record of the run before it. */
  rewind: z.object({ at: time, from: whole, to: whole, before: pointer }),
  body: z.object({
    at: time,
    /** The name of a model that the body held as an object. */
    model: z.string().optional(),
    /** Absent where the body could be of several formats. */
    format: format.optional(),
    body: object,
  }),
  /** `seq` is the last message of the request. */
  usage: z.object({ at: time, seq: whole, usage: object }),
  /** It covers the live messages from `from` to `to`. */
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
  }),
  checkpoint: z.object({
    at: time,
    previous: pointer,
    /** How many snapshots the thread had then. It is in the name of its ledger. */
    snapshots: whole.optional(),
    ...CHECKPOINT.shape,
  }),
  snapshot: z.object({ id: z.string(), at: time, metadata: object.optional(), version: whole, position: POSITION }),
};

export type Lane = keyof typeof LANES;
export type RecordOf<L extends Lane> = z.infer<(typeof LANES)[L]>;

export type Head = z.infer<typeof HEAD>;
export type Position = z.infer<typeof POSITION>;
export type Settings = z.infer<typeof SETTINGS>;
export type Anchor = z.infer<typeof REPORTED_USAGE>;
export type MessageRecord = RecordOf<"message">;
export type Checkpoint = RecordOf<"checkpoint">;
export type SummaryRecord = RecordOf<"summary">;
export type SnapshotRecord = RecordOf<"snapshot">;

/** The number of a record that is found by name. */
export const NUMBER = z.int().positive();

/** One value of a metric. `latest` is the latest time of it and all those recorded before it. */
export const POINT = z.object({ at: time, value: z.number(), latest: time });

/** How many messages have ever been appended, which is the newest seq. */
export const versionOf = (head: Head): number => head.counts.message ?? 0;

/** Every field is there, if only as `undefined`, so that spreading it replaces them all. */
export function positionOf(head: Position): Position {
  const { settings, branch, body, checkpoint, summary, archived, anchor, ceiling, thinking } = head;
  return { settings, branch, body, checkpoint, summary, archived, anchor, ceiling, thinking };
}

/** The head as it stood at a snapshot. Records never change, so whatever reads a thread can read this one. */
export const headAt = (head: Head, { version, position }: SnapshotRecord): Head => ({
  ...head,
  ...positionOf(position),
  counts: { ...head.counts, message: version },
});
