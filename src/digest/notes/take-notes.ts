import type { DigestSettings } from "../input.js";
import { findCorrections } from "./corrections.js";
import { Draft, place } from "./draft.js";
import type { Notebook } from "./note.js";
import { rarityAmong } from "./rarity.js";
import { readReply, readReportedAnswer } from "./read-reply.js";
import { readUser } from "./read-user.js";
import { splitProse } from "./sentences.js";
import type { Utterance } from "./utterances.js";

/** A harness that has compacted the conversation itself sends its summary in the user's role. */
const HARNESS_SUMMARY = /^\s{0,20}(?:this session is being continued|<folded_history>|<(?:conversation[_-])?summary>)/i;
const HARNESS_SUMMARY_WEIGHT = 1.5;

/** A sentence that is taken up again and again needs only the first of these, and the latest. */
const MAX_NEEDS = 12;

function readHarnessSummary(draft: Draft, said: Utterance): void {
  const prose = splitProse(said.text);
  draft.add({ ...said, label: "the harness's summary" }, place(prose), prose.endsInGap, () => ({
    weight: HARNESS_SUMMARY_WEIGHT,
  }));
}

function linkCorrections(draft: Draft, firstNewId: number): void {
  const { notes } = draft;
  for (const { earlier, later, hasCue } of findCorrections(notes, firstNewId, rarityAmong(notes))) {
    draft.change(earlier.id, ({ needs }) => ({ needs: [...needs.slice(0, MAX_NEEDS), later.id] }));
    // What takes a rule back stands beside it.
    if (hasCue && earlier.isStanding) draft.change(later.id, () => ({ isStanding: true }));
  }
}

/** Adds notes on `utterances`, each weighed with its neighbours. Those `around` them are only looked at. */
export function takeNotes(
  book: Notebook,
  utterances: readonly Utterance[],
  around: { readonly before?: Utterance; readonly after?: Utterance },
  { meter, policy, room }: DigestSettings,
): Notebook {
  const draft = new Draft(book, meter.text);
  for (const [at, said] of utterances.entries()) {
    const [previous = around.before, next = around.after] = [utterances[at - 1], utterances[at + 1]];
    if (said.kind === "assistant") readReply(draft, policy.excerpts ? said : { ...said, text: "" }, previous, next);
    else if (said.kind === "answer") readReportedAnswer(draft, said);
    else if (said.kind === "user") readUser(draft, said, next, room);
    else if (HARNESS_SUMMARY.test(said.text) && !said.isWork) readHarnessSummary(draft, said);
    // Where nobody types, the harness sets the task.
    else if (draft.state.nextId === 0 && next?.kind === "assistant") readUser(draft, said, next, room);
  }
  if (draft.state.nextId > book.nextId) linkCorrections(draft, book.nextId);
  return { ...draft.state, notes: draft.notes };
}
