// An agent that compacts for itself starts a new history. That is not an edit, so its earlier histories still count as
// part of the conversation.
import { oncePer } from "../core/once.js";
import type { Branch } from "./branch.js";
import { listBranches } from "./list-branches.js";
import type { Log } from "./log.js";
import { findBranchEnd } from "./places.js";
import type { Run } from "./records.js";

/** An agent's prompt, rules and summary come in fewer messages than this, even with the user's messages that Codex repeats. */
const MAX_OPENING = 500;
const PAGE_SIZE = 10;

/** The seq of the first reply on the path to each tip, which never changes. */
const firstReplies = oncePer((_: Log) => new Map<number, number>());

/** Histories are told apart by their first reply, because a new one may open with the same prompt and rules. */
async function findFirstReply(branch: Branch): Promise<number> {
  const seqs = await branch.seqs({}, MAX_OPENING);
  for (let from = 0; from < seqs.length; from += PAGE_SIZE) {
    const records = await branch.readWithoutPieces(seqs.slice(from, from + PAGE_SIZE));
    const reply = records.find((record) => branch.toMessage(record).role === "assistant");
    if (reply) return reply.seq;
  }
  return branch.tip;
}

/** The latest branch of every other history, newest first. Empty unless the thread's client compacts for itself. */
export async function listEarlierHistories(current: Branch): Promise<Branch[]> {
  if (!current.head.clientRestarts) return [];
  const known = firstReplies(current.log);
  const seen = new Set([await findFirstReply(current)]);
  const histories: Branch[] = [];
  for (const { tip } of await listBranches(current)) {
    if (seen.has(known.get(tip) ?? -1)) continue;
    const branch = current.at((await findBranchEnd(current, tip)).place);
    const reply = known.get(tip) ?? (await findFirstReply(branch));
    known.set(tip, reply);
    if (!seen.has(reply)) histories.push(branch);
    seen.add(reply);
  }
  return histories;
}

/** The seqs of `current` and of the histories before it. */
export async function listConversationRuns(current: Branch): Promise<Run[]> {
  const branches = [current, ...(await listEarlierHistories(current))];
  const all = (await Promise.all(branches.map((branch) => branch.runs()))).flat().sort(([a], [b]) => a - b);
  const merged: Run[] = [];
  for (const [from, to] of all) {
    const last = merged.at(-1);
    if (last && from <= last[1] + 1) merged[merged.length - 1] = [last[0], Math.max(last[1], to)];
    else merged.push([from, to]);
  }
  return merged;
}
