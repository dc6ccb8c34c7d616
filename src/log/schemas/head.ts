import * as z from "zod";
import { BRANCH_SETTINGS, PLACE, SETTINGS } from "./place.js";
import { NUMBER, pointer, time, whole } from "./values.js";

export const THREAD_FORMAT = 2;

/** The part of a thread that every write replaces. Its size does not grow with the log. */
export const HEAD = z.object({
  formatVersion: whole,
  id: z.string(),
  project: z.string(),
  /**
   * The parent thread, which lists this one in a `child` record. Searching or deleting the parent includes this thread.
   */
  parent: z.object({ id: z.string(), life: z.string() }).optional(),
  /**
   * A random prefix of the thread's record names. It keeps them apart from those of a deleted thread with the same id.
   */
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
  /**
   * Stops two processes from summarizing at once. After a failure, no summary is tried before the version `retryAt`.
   */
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

export type Head = z.infer<typeof HEAD>;
export type Identity = Pick<Head, "id" | "life">;

/** The newest seq of the thread, on any branch. */
export const newestSeq = ({ counts }: Pick<Head, "counts">): number => counts.message ?? 0;
