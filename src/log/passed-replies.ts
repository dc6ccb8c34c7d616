// The proxy stores each reply as it passes through. The reply is also noted under its request's path hash, so that it
// is recognised when the client resends it.
import * as z from "zod";
import type { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import type { Log } from "./log.js";
import { NUMBER } from "./records.js";

/** The most replies to remember for one request. Retries produce several. */
const MAX_REPLIES = 8;

const PASSED_REPLY = z.object({
  /** Its first and last seqs. */
  from: NUMBER,
  to: NUMBER,
  /** The hash of the path that it ends, as it was stored. */
  hash: z.string(),
  /** Salted hashes of its gist, and of each message's outline. They still match once its words have been erased. */
  gist: z.tuple([z.string(), z.string()]),
  outlines: z.array(z.string()),
  /** How many snapshots the thread had then. */
  snapshots: z.int().min(0),
});

const PASSED_REPLIES = z.object({ replies: z.array(PASSED_REPLY) });

export type PassedReply = z.infer<typeof PASSED_REPLY>;

const repliesName = (requestHash: string): string => `replies/${requestHash}`;

/** The replies to each of the requests whose paths have `hashes`, newest first. */
export async function readPassedReplies(log: Log, hashes: readonly string[]): Promise<PassedReply[][]> {
  const records = await log.cached(hashes.map(repliesName), PASSED_REPLIES);
  return records.map((record) => record?.replies ?? []);
}

export function notePassedReplies(draft: Draft, requestHash: string, replies: readonly PassedReply[]): void {
  draft.takeNumber("reply");
  draft.records.set(repliesName(requestHash), encode({ replies: replies.slice(0, MAX_REPLIES) }));
}
