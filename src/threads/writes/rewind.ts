import { type Run, runsBack } from "../log/branch.js";
import type { Draft } from "../log/draft.js";
import type { Log } from "../log/log.js";
import { versionOf } from "../log/records.js";
import { summaryAt } from "../log/summaries.js";

/** The newest checkpoint that decided about nothing after `seq`. */
async function checkpointAt(log: Log, newest: number | undefined, seq: number): Promise<number | undefined> {
  let number = seq === 0 ? undefined : newest;
  while (number !== undefined) {
    const { through, previous } = await log.readOne("checkpoint", number);
    if (through <= seq) break;
    number = previous;
  }
  return number;
}

/** Abandons the live messages after `seq`. They stay in the log, and the checkpoint from before them applies again. */
export async function rewindTo(log: Log, draft: Draft, seq: number): Promise<void> {
  const { head } = draft;
  let abandoned = 0;
  let last: Run | undefined;
  for await (const { from, to, before } of runsBack(log, head)) {
    abandoned += Math.max(0, to - Math.max(from - 1, seq));
    if (from > seq) continue;
    last = { from, to: Math.min(to, seq), before };
    break;
  }
  if (abandoned === 0) return;

  const chain = last ? (await log.readOne("message", last.to)).chain : "";
  const before = last && draft.add("rewind", { at: Date.now(), ...last });
  const checkpoint = await checkpointAt(log, head.checkpoint, seq);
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
