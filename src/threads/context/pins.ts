import { type Exchange, loggedIn, seqRange, toExchanges } from "../../compaction/exchange.js";
import type { Message } from "../../core/message.js";
import { sum } from "../../core/sum.js";
import type { Branch } from "../../log/branch.js";
import type { Checkpoint } from "../../request/checkpoint-record.js";
import { isFoldedIn } from "../../request/neighbours.js";
import { loadPageCounts } from "../../tokens/document-pages.js";
import type { Meter } from "../../tokens/meter.js";

/** The exchange of `seq` and at least a whole one on each side, which repair needs to see. */
async function readAround(branch: Branch, seq: number, through: number): Promise<Exchange[]> {
  const [before, after]: [Message[], Message[]] = [[], []];
  for await (const message of branch.messagesBack(seq)) {
    before.unshift(message);
    if (message.role !== "system" && message.role !== "tool" && toExchanges(before).length > 2) break;
  }
  for await (const page of branch.pages({ after: seq, through, firstPage: 4 })) {
    after.push(...page.map((record) => branch.toMessage(record)));
    if (toExchanges(after).length > 3) return toExchanges([...before, ...after]).slice(0, -1);
  }
  return toExchanges([...before, ...after]);
}

function unfold(checkpoint: Checkpoint, around: readonly Exchange[], seq: number, meter: Meter): Checkpoint {
  const exchange = around.find(({ messages }) => messages.some((message) => message.seq === seq));
  if (!exchange) return checkpoint;
  const { from, to } = seqRange(exchange);
  const folded = checkpoint.folded.flatMap((run) => {
    if (seq < run.from || seq > run.to) return [run];
    const tokens = Math.max(0, run.tokens - sum(exchange.messages, meter.message));
    const sides = [
      { from: run.from, to: from - 1 },
      { from: to + 1, to: run.to },
    ].filter((side) => side.from <= side.to);
    return sides.map((side, at) => ({ ...side, tokens: at === 0 ? tokens : 0 }));
  });
  const needs = new Set([...checkpoint.needs, ...around.flatMap(loggedIn).map((message) => message.seq)]);
  return { ...checkpoint, folded, needs: [...needs].sort((a, b) => a - b) };
}

/** The pinned messages of `branch` that the checkpoint has cut or folded. They were pinned after it was made. */
export async function findLatePins(branch: Branch, { folded, slots, pinned }: Checkpoint): Promise<number[]> {
  const late: number[] = [];
  for (const seq of branch.head.settings.policy?.pinned ?? []) {
    const isCut = isFoldedIn(folded, seq) || slots.some(({ seqs, cuts }) => cuts && seqs.includes(seq));
    // A folded range also spans the seqs of other branches.
    if (isCut && !pinned?.includes(seq) && (await branch.has(seq))) late.push(seq);
  }
  return late;
}

/** `checkpoint` with the exchanges of `pinned` whole again. The next compaction records that. */
export async function restorePinned(
  branch: Branch,
  checkpoint: Checkpoint,
  pinned: readonly number[],
  meter: Meter,
): Promise<Checkpoint> {
  const slots = checkpoint.slots.map((slot) =>
    pinned.some((seq) => slot.seqs.includes(seq)) ? { ...slot, cuts: undefined } : slot,
  );
  let changed: Checkpoint = { ...checkpoint, slots };
  for (const seq of pinned) {
    if (!isFoldedIn(changed.folded, seq)) continue;
    const around = await readAround(branch, seq, checkpoint.through);
    await loadPageCounts(around.flatMap(({ messages }) => messages));
    changed = unfold(changed, around, seq, meter);
  }
  return changed;
}
