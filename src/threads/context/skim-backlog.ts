// Planning every compaction of a long import would take minutes. So all but its end is skimmed, a batch at a time.
import { startsReply } from "../../compaction/exchange.js";
import { addUntilDue } from "../../compaction/planner.js";
import { estimateWork } from "../../compaction/skim.js";
import { sum } from "../../core/sum.js";
import { measure } from "../../core/values.js";
import type { Branch } from "../../log/branch.js";
import type { MessageRecord } from "../../log/records.js";
import { type PlannedHistory, replayCheckpoint } from "../../request/checkpoint.js";
import type { Checkpoint } from "../../request/checkpoint-record.js";
import { prepareRecords } from "./prepare-messages.js";
import type { ResolvedOptions } from "./thread-settings.js";

/** A shorter branch is always planned in full, and so gives the same request as `fit`. */
const MIN_BRANCH_MESSAGES = 5000;

/** The end that is always planned in full is about this many rooms long. */
const PLANNED_ROOMS = 4;
const CHARS_PER_TOKEN = 4;

/** Fewer messages are quick enough to plan. */
const MIN_BATCH_MESSAGES = 256;

/** These limit a batch's memory, and how long it blocks the event loop. */
const MAX_BATCH_MESSAGES = 2048;
const MAX_BATCH_CHARS = 4_000_000;
const MESSAGES_AT_ONCE = 64;

const NO_LIMIT = Number.POSITIVE_INFINITY;

/** Reads the first of `seqs`, until they have `chars` characters. */
async function readUpTo(branch: Branch, seqs: readonly number[], chars: number): Promise<MessageRecord[]> {
  const records: MessageRecord[] = [];
  for (let left = chars; left > 0 && records.length < seqs.length; ) {
    const page = await branch.read(seqs.slice(records.length, records.length + MESSAGES_AT_ONCE));
    records.push(...page);
    left -= sum(page, ({ message }) => measure(message, "message", NO_LIMIT));
  }
  return records;
}

/** The last seq that may be skimmed, or 0 if all that follows `checkpoint` is to be planned. */
export async function findSkimEnd(branch: Branch, checkpoint: Checkpoint | undefined, room: number): Promise<number> {
  if (branch.count < MIN_BRANCH_MESSAGES) return 0;
  const backlog = await branch.seqs({ after: checkpoint?.through });
  if (backlog.length < MIN_BATCH_MESSAGES) return 0;
  const planned = await readUpTo(branch, backlog.toReversed(), PLANNED_ROOMS * room * CHARS_PER_TOKEN);
  return backlog.at(-planned.length - 1) ?? 0;
}

/**
 * Returns the context after `checkpoint` with the next batch added uncut, up to the seq `end` at most. Returns
 * `undefined` if there is too little left to skim.
 */
export async function readBatchToSkim(
  options: ResolvedOptions,
  checkpoint: Checkpoint | undefined,
  end: number,
): Promise<PlannedHistory | undefined> {
  const { branch } = options;
  const seqs = await branch.seqs({ after: checkpoint?.through, through: end }, MAX_BATCH_MESSAGES);
  if (seqs.length < MIN_BATCH_MESSAGES) return undefined;
  const [needed, later] = [await branch.read(checkpoint?.needs ?? []), await readUpTo(branch, seqs, MAX_BATCH_CHARS)];
  const history = await prepareRecords(options, [...needed, ...later], checkpoint);
  const { exchanges, settings } = history;
  const start = replayCheckpoint(checkpoint, history);
  // The last reply may go on in the next batch, so this one ends with the request for it.
  const added = exchanges.findLastIndex((next, at) => startsReply(next, exchanges[at - 1] ?? next));
  if (added <= start.added) return undefined;
  estimateWork(exchanges.slice(start.added), settings.meter);
  const policy = { ...settings.policy, maxToolOutputTokens: NO_LIMIT };
  const endless = { ...settings, policy, room: NO_LIMIT, limits: {} };
  return { history, plan: addUntilDue(start.plan, exchanges.slice(0, added), start.added, endless).state, added };
}
