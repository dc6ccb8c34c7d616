// Removes what was derived from erased messages: summaries, digests, clipped outputs and answers of the recall tool.
import { parseHandle, type Span } from "../core/handles.js";
import { isResult, type Message } from "../core/message.js";
import type { StoredCut } from "../request/checkpoint-record.js";
import { recallAnswersIn } from "../search/recall-answer.js";
import { RECALL_TOOL_NAME } from "../search/recall-tool-name.js";
import type { CheckpointRecord, SummaryRecord } from "./records.js";

/** A model may have put the content in other words, so all of the text goes. */
export const eraseSummary = (record: SummaryRecord): SummaryRecord => ({
  ...record,
  text: "",
  stretches: undefined,
  erased: true,
});

/**
 * Removes a checkpoint's digest and its clipped copies of erased messages, because they hold fragments that a search
 * for the text would miss. Messages that were folded or pruned stay that way.
 */
export function eraseCheckpoint(record: CheckpointRecord, isErased: (seq: number) => boolean): CheckpointRecord {
  const { digest, storedDigest, slots, erased } = record;
  const digestChars = storedDigest?.chars ?? digest?.text.length;
  const quotesErased = ({ kind, handle, form }: StoredCut): boolean =>
    kind === "clip" && form !== undefined && isErased(parseHandle(handle)?.from ?? 0);
  return {
    ...record,
    digest: undefined,
    storedDigest: undefined,
    erased: digestChars === undefined ? erased : { digestChars },
    slots: slots.map((slot) => ({ ...slot, cuts: slot.cuts?.filter((cut) => !quotesErased(cut)) })),
  };
}

/** The recall tool heads a page with its handle, and starts the line of each search hit with one. */
const RECALL_ANSWER = new RegExp(`^\\[${RECALL_TOOL_NAME}: (?:(\\S+), a record|\\d[\\d,]* messages?, best)`);

function findQuotedSpans(answer: string): Span[] {
  const [heading, pageHandle] = RECALL_ANSWER.exec(answer) ?? [];
  if (!heading) return [];
  return (pageHandle ? [pageHandle] : (answer.match(/^#\d+/gm) ?? [])).flatMap((one) => parseHandle(one) ?? []);
}

/** The indexes of the parts of `message` in which the recall tool quoted one of `seqs`. */
export function findQuotingAnswers({ parts }: Message, seqs: ReadonlySet<number>): number[] {
  return parts.flatMap((part, index) => {
    const spans = isResult(part) ? recallAnswersIn(part).flatMap(findQuotedSpans) : [];
    return spans.some(({ from, to }) => [...seqs].some((seq) => from <= seq && seq <= to)) ? [index] : [];
  });
}
