// What automatic recall chose for a branch. Passages are recorded by reference, so they go when their source does.
import type { Branch } from "./branch.js";
import type { Draft } from "./draft.js";
import type { MessageRecord, RecordOf } from "./records.js";

/** The choice for one message of the user's. With no passages, it says that nothing matched. */
export type RecallChoice = RecordOf<"recall">["choices"][number];
export type PassageRecord = RecallChoice["passages"][number];

/** The choices that were made under the branch's checkpoint. After a rewind, newer ones are passed over. */
export async function readChoices({ log, place }: Branch): Promise<readonly RecallChoice[]> {
  const wanted = place.checkpoint ?? 0;
  for await (const { checkpoint = 0, choices } of log.back("recall", place.recall))
    if (checkpoint <= wanted) return checkpoint === wanted ? choices : [];
  return [];
}

/** Makes `choices` all that is recalled at the draft's place, under its checkpoint. */
export function writeChoices(draft: Draft, choices: readonly RecallChoice[]): void {
  const { recall: previous, checkpoint } = draft.place;
  draft.setPlace({ recall: draft.add("recall", { previous, checkpoint, choices: [...choices] }) });
}

/** Whether the passage's offsets still hold. Once something has been erased from its message, it is left out. */
export const isIntact = ({ epoch }: PassageRecord, { erased = 0 }: Pick<MessageRecord, "erased">): boolean =>
  erased <= epoch;

/**
 * Drops the lost passages. A corrected passage is also dropped if any later one is lost, because that may have been its
 * correction.
 */
export function listSurviving(
  passages: readonly PassageRecord[],
  isLost: (passage: PassageRecord) => boolean,
): PassageRecord[] {
  const lastLost = passages.findLastIndex(isLost);
  return passages.filter((passage, at) => !isLost(passage) && !(passage.isCorrected && at < lastLost));
}

/** `choices` as a copy of the branch with these `records` can use them: with no passage that is erased or another thread's. */
export function copyChoices(choices: readonly RecallChoice[], records: readonly MessageRecord[]): RecallChoice[] {
  const bySeq = new Map(records.map((record) => [record.seq, record]));
  const isLost = (passage: PassageRecord): boolean => {
    const record = bySeq.get(passage.seq);
    return passage.thread !== undefined || !record || !isIntact(passage, record);
  };
  return choices
    .filter(({ seq }) => bySeq.has(seq))
    .map((choice) => ({
      ...choice,
      passages: listSurviving(choice.passages, isLost).map((passage) => ({ ...passage, epoch: 0 })),
    }));
}
