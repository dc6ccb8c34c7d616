import type { DigestSettings } from "../input.js";
import { findCorrections } from "./corrections.js";
import { analyzeSentences, NotebookDraft } from "./draft.js";
import type { Notebook } from "./note.js";
import { readReply, readReportedAnswer } from "./read-reply.js";
import { readUser } from "./read-user.js";
import { splitProse } from "./sentences.js";
import { markWorkPreambles, type Utterance } from "./utterances.js";

/** A harness that has compacted the conversation itself sends its summary in the user's role. */
const HARNESS_SUMMARY =
  /^\s{0,20}(?:this session is being continued|another language model started|<folded_history>|<(?:conversation[_-])?summary>)/i;
const HARNESS_SUMMARY_WEIGHT = 1.5;

/** A sentence that is corrected again and again keeps links to only this many early corrections, plus the latest. */
const MAX_NEEDS = 8;

function readHarnessSummary(draft: NotebookDraft, said: Utterance): void {
  const prose = splitProse(said.text);
  draft.add({ ...said, label: "the harness's summary" }, analyzeSentences(prose), prose.endsInGap, () => ({
    weight: HARNESS_SUMMARY_WEIGHT,
  }));
}

function linkCorrections(draft: NotebookDraft, firstNewId: number): void {
  for (const { earlier, later } of findCorrections(draft.notes, firstNewId))
    draft.change(earlier.id, ({ needs }) => ({ needs: [...needs.slice(0, MAX_NEEDS), later.id] }));
}

/** Adds notes on `utterances`, each weighed against its neighbours. The utterances `around` them are only context. */
export function takeNotes(
  book: Notebook,
  utterances: readonly Utterance[],
  around: { readonly before?: Utterance; readonly after: readonly Utterance[] },
  { meter, policy, room }: DigestSettings,
): Notebook {
  const draft = new NotebookDraft(book, meter.text);
  const all = markWorkPreambles([...utterances, ...around.after]);
  for (const [at, said] of all.slice(0, utterances.length).entries()) {
    const [previous = around.before, next] = [all[at - 1], all[at + 1]];
    if (said.kind === "assistant") readReply(draft, policy.excerpts ? said : { ...said, text: "" }, previous, next);
    else if (said.kind === "answer") readReportedAnswer(draft, said);
    else if (said.kind === "user") readUser(draft, said, { previous, next }, room);
    else if (HARNESS_SUMMARY.test(said.text) && !said.isWork) readHarnessSummary(draft, said);
    // If no user has typed anything, the harness sets the task.
    else if (draft.state.nextId === 0 && next?.kind === "assistant") readUser(draft, said, { next }, room);
  }
  if (draft.state.nextId > book.nextId) linkCorrections(draft, book.nextId);
  return { ...draft.state, notes: draft.notes };
}
