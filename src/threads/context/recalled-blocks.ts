// From the choices that a branch has recorded to the blocks of its request.
import { groupBy } from "../../core/group-by.js";
import type { Branch } from "../../log/branch.js";
import { withText } from "../../log/read-text.js";
import { isIntact, listSurviving, type PassageRecord, type RecallChoice, readChoices } from "../../log/recalls.js";
import { type Quotation, type RecallBlock, writeBlock } from "../../recall/block.js";
import { type Finder, findersFor } from "../finder.js";
import type { BranchCache } from "./context-cache.js";

/** A choice, and what is left of it to send. */
export interface Recalled {
  readonly choice: RecallChoice;
  readonly block: RecallBlock | undefined;
}

/** Blocks of a thread's own passages. A choice is read anew after an erasure, so one that is here is never stale. */
const ownBlocks = new WeakMap<RecallChoice, Recalled>();

/** A passage that has been erased, deleted or edited away is left out. */
async function quote(
  branch: Branch | undefined,
  passages: readonly PassageRecord[],
): Promise<Map<PassageRecord, Quotation>> {
  const quotations = new Map<PassageRecord, Quotation>();
  if (!branch) return quotations;
  const seqs: number[] = [];
  for (const seq of new Set(passages.map((passage) => passage.seq))) if (await branch.has(seq)) seqs.push(seq);
  for (const record of await withText(branch.log, await branch.readWithoutPieces(seqs))) {
    const message = branch.toMessage(record);
    for (const passage of passages)
      if (passage.seq === record.seq && isIntact(passage, record))
        quotations.set(passage, { passage, message, at: record.at, thread: passage.thread?.id });
  }
  return quotations;
}

async function resolve(
  branch: Branch,
  choices: readonly RecallChoice[],
  others: Finder | undefined,
): Promise<Recalled[]> {
  const byThread = groupBy(
    choices.flatMap(({ passages }) => passages),
    ({ thread }) => thread?.life,
  );
  const found = await Promise.all(
    [...byThread.values()].map(async (passages) => {
      const thread = passages[0]?.thread;
      if (!thread) return quote(branch, passages);
      const other = await others?.openBranch(thread);
      return others?.skipIfGone(thread.id, () =>
        quote(other?.head.project === branch.head.project ? other : undefined, passages),
      );
    }),
  );
  const quotations = new Map(found.flatMap((one) => [...(one ?? [])]));
  return choices.map((choice) => {
    const left = listSurviving(choice.passages, (passage) => !quotations.has(passage)).flatMap(
      (passage) => quotations.get(passage) ?? [],
    );
    return { choice, block: left.length > 0 ? writeBlock(choice.seq, left) : undefined };
  });
}

export const recallNothing = (seq: number): Recalled => ({
  choice: { seq, tokens: 0, passages: [] },
  block: undefined,
});

export function rememberBlock(recalled: Recalled): void {
  if (recalled.choice.passages.every(({ thread }) => !thread)) ownBlocks.set(recalled.choice, recalled);
}

export const choicesKey = ({ checkpoint, recall }: Pick<Branch["place"], "checkpoint" | "recall">): string =>
  `${checkpoint} ${recall}`;

/** What `branch` has recalled. Passages from other threads are read for each request, since those may have changed. */
export async function loadRecalled(ofBranch: BranchCache, branch: Branch): Promise<Recalled[]> {
  const key = choicesKey(branch.place);
  if (ofBranch.choices?.key !== key) ofBranch.choices = { key, list: await readChoices(branch) };
  const { list } = ofBranch.choices;
  const scope = branch.head.settings.policy?.recall;
  if (scope === false) return list.map((choice) => ({ choice, block: undefined }));
  const unknown = list.filter((choice) => !ownBlocks.has(choice));
  const read =
    unknown.length > 0
      ? await resolve(branch, unknown, scope === "project" ? findersFor(branch).others : undefined)
      : [];
  for (const one of read) rememberBlock(one);
  return list.flatMap((choice) => ownBlocks.get(choice) ?? read.filter((one) => one.choice === choice));
}

/** The blocks that have lost passages since they were first sent, which rewrites the start of the request. */
export const listLosses = (recalled: readonly Recalled[]): unknown[] =>
  recalled.flatMap(({ choice: { seq, passages }, block }) => {
    const left = block?.lines.length ?? 0;
    return left < passages.length ? [{ seq, left }] : [];
  });
