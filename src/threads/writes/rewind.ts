import { type Run, runsBack } from "../log/branch.js";
import type { Draft } from "../log/draft.js";
import type { Log } from "../log/log.js";
import { type Head, versionOf } from "../log/records.js";
import { summaryAt } from "../log/summaries.js";

/** The newest checkpoint that decided about nothing after `seq`. */
export async function checkpointAt(log: Log, head: Head, seq: number): Promise<number | undefined> {
  if (seq > 0)
    for await (const { through, number } of log.back("checkpoint", head.checkpoint)) if (through <= seq) return number;
  return undefined;
}

/** Records a run of live messages that has ended, unless it is empty. Gives the `before` of the run that follows it. */
export const endRun = (draft: Draft, run: Run): number | undefined =>
  run.from <= run.to ? draft.add("rewind", { at: Date.now(), ...run }) : run.before;

/** How many live messages come after `seq`, and the run that the rest end with. */
export async function splitAt(log: Log, head: Head, seq: number): Promise<{ after: number; last?: Run }> {
  let after = 0;
  for await (const { from, to, before } of runsBack(log, head)) {
    after += Math.max(0, to - Math.max(from - 1, seq));
    if (from <= seq) return { after, last: { from, to: Math.min(to, seq), before } };
  }
  return { after };
}

/** Abandons the live messages after `seq`. They stay in the log, and the checkpoint from before them applies again. */
export async function rewindTo(log: Log, draft: Draft, seq: number): Promise<void> {
  const { head } = draft;
  const { after: abandoned, last } = await splitAt(log, head, seq);
  if (abandoned === 0) return;

  const chain = last ? (await log.readOne("message", last.to)).chain : "";
  const before = last && endRun(draft, last);
  const checkpoint = await checkpointAt(log, head, seq);
  const { anchor } = head;
  draft.set({
    branch: { from: versionOf(head) + 1, before, count: head.branch.count - abandoned, chain },
    checkpoint,
    recovery: undefined,
    summary: (await summaryAt(log, head, seq))?.number,
    anchor: anchor && anchor.seq <= seq && checkpoint === head.checkpoint ? { ...anchor, reply: undefined } : undefined,
  });
  draft.touch();
}
