// Pages of the log, and the state of each message in a request: whole, clipped, pruned or folded.

import { parseHandle } from "../../core/handles.js";
import { renderLine } from "../../formats/render.js";
import { makeStateLookup } from "../../insight/states.js";
import { type CompactionEntry, recordedTrail } from "../../insight/trail.js";
import type { View } from "../../insight/view.js";
import { type Branch, findBranchEnd, hasMessage, type MessageRecord } from "../../log/index.js";
import { countPages, takePage } from "./paging.js";

/** A message on one line. */
export function toLine(branch: Branch, record: MessageRecord) {
  const message = branch.toMessage(record);
  return { seq: record.seq, role: message.role, at: record.at, excerpt: renderLine(message) };
}

/** One page of a branch: `page`, or the one that has `seq`, or the last. It needs no view, so it is always quick. */
export async function logPage(branch: Branch, wanted: { readonly page?: number; readonly seq?: number }) {
  const seqs = await branch.seqs();
  const { seq = Number.POSITIVE_INFINITY } = wanted;
  const { page, pages, rows } = takePage(seqs, wanted.page ?? countPages(seqs.findLastIndex((one) => one <= seq) + 1));
  return { page, pages, rows: (await branch.read(rows)).map((record) => toLine(branch, record)) };
}

/** The tip of a branch that has the message `seq`, if the thread has it. */
export async function findTip(current: Branch, seq: number): Promise<number | undefined> {
  return (await hasMessage(current, seq)) ? current.at((await findBranchEnd(current, seq)).place).tip : undefined;
}

/** The longest trail that has been read for each view, which serves every later page of its log. */
const trails = new WeakMap<View, { readonly since: number; readonly trail: readonly CompactionEntry[] }>();

async function trailSince(view: View, since: number): Promise<readonly CompactionEntry[]> {
  const known = trails.get(view);
  if (known && known.since <= since) return known.trail;
  const trail = await recordedTrail(view.branch, since);
  trails.set(view, { since, trail });
  return trail;
}

/** The state of each of `seqs` in the request, with the reason. Later messages and other branches are left out. */
export async function listStandings(view: View, seqs: readonly number[]) {
  const after = Math.min(...seqs) - 1;
  const findStatus = makeStateLookup(view, [...(await trailSince(view, after)), ...view.due]);
  const runs = await view.branch.runs({ after });
  const lines = view.planned.plan.recalled.flatMap(({ lines }) => lines);
  const recalled = new Set(lines.map(({ thread, handle }) => thread ?? parseHandle(handle)?.from));
  return seqs
    .filter((seq) => runs.some(([from, to]) => from <= seq && seq <= to))
    .sort((a, b) => a - b)
    .map((seq) => ({ seq, ...findStatus(seq), ...(recalled.has(seq) && { isRecalled: true }) }));
}
