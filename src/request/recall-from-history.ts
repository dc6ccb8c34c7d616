// Automatic recall for `fit`, as a pure function of the history.
import { listUnanswered, withRecalled } from "../compaction/recalled.js";
import type { PlanState } from "../compaction/state.js";
import type { Message } from "../core/message.js";
import { writeBlock } from "../recall/block.js";
import { readQuestion } from "../recall/question.js";
import { type Chosen, recallPassages } from "../recall/recall-passages.js";
import type { RecallSource } from "../recall/source.js";
import { runNow } from "../recall/steps.js";
import type { HistoryIndex } from "../search/history-index.js";
import { SeqLine } from "../search/seq-line.js";
import type { PreparedHistory } from "./prepare.js";
import { findBlockRoom, findHiddenEnd, findShown, MAX_BLOCKS_IN_TURN } from "./recall-room.js";

/** The tokens of a passage's label, which is its handle and speaker. */
const LABEL_TOKENS = 6;

/**
 * Adds a block of recalled passages for each unanswered user message that has a match. With `mustFit`, a block may use
 * only the room that is still free.
 */
export function recallFromHistory(
  start: PlanState,
  { entries, settings }: PreparedHistory,
  index: HistoryIndex,
  mustFit: boolean,
): PlanState {
  let plan = start;
  const read = (seqs: readonly number[]): Message[] => seqs.flatMap((seq) => entries[seq - 1]?.original ?? []);
  for (const { slot, ask } of listUnanswered(plan)) {
    if (plan.recalled.length - start.recalled.length === MAX_BLOCKS_IN_TURN) break;
    const through = findHiddenEnd(plan, ask.seq);
    const question = through > 0 && readQuestion(ask, slot.answers);
    if (!question) continue;
    const source: RecallSource = {
      line: new SeqLine([[1, through]]),
      find: (terms, limit) => index.find(entries, { terms, through, limit }),
      read,
    };
    const { maxTokens, fits } = findBlockRoom(settings, mustFit ? settings.room - plan.tokens : undefined);
    const toBlock = (chosen: readonly Chosen[]) => {
      const quotations = chosen.flatMap(({ passage }) => read([passage.seq]).map((message) => ({ passage, message })));
      return [writeBlock(ask.seq, quotations)].find(fits);
    };
    const request = {
      question,
      sources: [source],
      shown: findShown(plan, slot),
      maxTokens,
      count: settings.meter.text,
    };
    const block = runNow(recallPassages({ ...request, labelTokens: () => LABEL_TOKENS }, toBlock));
    if (block) plan = withRecalled(plan, [...plan.recalled, block], settings);
  }
  return plan;
}
