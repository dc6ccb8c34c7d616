// The records of format 1 that format 2 stores differently. All the others are read as they are.
import * as z from "zod";
import { objectOf } from "../../core/json.js";
import { REPORTED_USAGE } from "../../request/drift.js";
import { hashText, identityText } from "../path-hash.js";
import {
  EMPTY_PATH,
  HEAD,
  type Head,
  LANES,
  NUMBER,
  newestSeq,
  PLACE,
  type Place,
  SETTINGS,
  THREAD_FORMAT,
} from "../records.js";
import { whole } from "../schemas/values.js";

/** A `rewind` record: seqs that follow one another on a path, and the `rewind` record of the run before them. */
export const OLD_RUN = z.object({ from: whole, to: whole, before: NUMBER.optional() });

/** What a head or a snapshot had in place of a `Place`. */
const POSITION = PLACE.pick({
  body: true,
  checkpoint: true,
  summary: true,
  archived: true,
  ceiling: true,
  thinking: true,
}).extend({
  settings: SETTINGS,
  /** The last run of its path, which ends at the seq that was the newest. It is empty just after a rewind. */
  branch: OLD_RUN.omit({ to: true }).extend({ count: whole, chain: z.string() }),
  anchor: REPORTED_USAGE.optional(),
});

const OLD_HEAD = HEAD.omit({ salt: true, version: true, epoch: true, place: true }).extend({
  ...POSITION.shape,
  recovery: PLACE.shape.recovery.unwrap().omit({ seq: true }).extend({ version: whole }).optional(),
  /** The snapshot that it was imported from. */
  origin: NUMBER.optional(),
});

export const OLD_MESSAGE = LANES.message
  .omit({ parent: true, branch: true, hash: true })
  .extend({ chain: z.string() })
  // Here, so that a message which cannot be hashed counts as damaged.
  .transform(({ chain, ...content }) => ({ chain, content, identity: identityText(content) }));

export const OLD_SNAPSHOT = LANES.snapshot
  .omit({ lastSeq: true, settings: true, place: true })
  .extend({ position: POSITION });

export type OldRun = z.infer<typeof OLD_RUN>;
export type Position = z.infer<typeof POSITION>;
export type OldHead = z.infer<typeof OLD_HEAD>;
export type OldMessage = z.infer<typeof OLD_MESSAGE>;
export type OldSnapshot = z.infer<typeof OLD_SNAPSHOT>;

export interface OldThread {
  readonly head: OldHead;
  /** The head as it is stored. */
  readonly text: string;
}

/** `value` is `text` decoded. Returns `undefined` for a head of another format, and throws for a damaged one. */
export const parseOldThread = (value: unknown, text: string): OldThread | undefined =>
  objectOf(value).formatVersion === 1 ? { head: OLD_HEAD.parse(value), text } : undefined;

/** A message's `chain` is the hash of its parent's chain and its own content. A first message follows `""`. */
export const followsChain = ({ chain, identity }: OldMessage, parentChain: string): boolean =>
  hashText("", parentChain + identity) === chain;

/** The head of a thread that is not migrated yet. It has all that a listing shows, and no path. */
export function withoutPath({ head }: OldThread): Head {
  const place = { path: { ...EMPTY_PATH, count: head.branch.count }, updatedAt: head.updatedAt };
  return HEAD.parse({ ...head, formatVersion: THREAD_FORMAT, salt: "", version: newestSeq(head), epoch: 0, place });
}

/** A binding past the newest message was made for a request with a tail, whose reply must lose its thinking too. */
export const upgradeThinking = (thinking: Place["thinking"], lastSeq: number): Place["thinking"] =>
  thinking && thinking.after > lastSeq ? { after: lastSeq, prefix: "" } : thinking;
