import { head } from "../../core/text.js";
import { termsOf } from "../../search/terms.js";
import { type Draft, idsOf, place } from "./draft.js";
import { askedIn, leadOf } from "./pairs.js";
import { agrees, isNudge, resumes, withRequest } from "./requests.js";
import { splitProse } from "./sentences.js";
import type { Utterance } from "./utterances.js";
import { ECHO_CHARS, replyWeight } from "./weights.js";

/** A reply's lead is never without this many sentences of what it answers. */
const REQUEST_SENTENCES = 2;

/** What a tool says that the user answered ranks with the user's own words. Only its start is quoted, and its question's. */
const REPORTED = { weight: 5, sentences: 6 };

/** Takes notes on the assistant's words, between what was said before and after them. */
export function readReply(
  draft: Draft,
  said: Utterance,
  previous: Utterance | undefined,
  next: Utterance | undefined,
): void {
  const { state } = draft;
  const { isWork = false } = said;
  const endsTurn = !isWork && next?.kind !== "assistant";
  const answer = next?.kind === "user" ? next.text : "";
  const isAgreed = said.isAsked === true || agrees(answer);
  state.hasWorked ||= isWork;
  state.hasReplied = true;
  state.isUnderWay = !endsTurn;

  const prose = splitProse(said.text);
  const sentences = place(prose, new Set(previous?.kind === "user" ? termsOf(head(previous.text, ECHO_CHARS)) : []));
  const lead = endsTurn ? leadOf(sentences, state.hasWorked) : [];
  const where = {
    endsTurn: endsTurn || said.isAsked === true,
    isInWork: state.hasWorked,
    followsFailure: previous?.hasFailed === true,
    isAgreed,
  };
  const ids = idsOf(
    draft.add(said, sentences, prose.endsInGap, (sentence) => ({
      weight: replyWeight(sentence, where),
      needs: lead.includes(sentence.index) ? state.waiting.slice(0, REQUEST_SENTENCES) : [],
    })),
  );
  const idsAt = (indexes: readonly number[]): number[] => indexes.flatMap((at) => ids[at] ?? []);
  if (said.isAsked) [state.lastReply, state.asked] = [ids, ids.slice(0, REPORTED.sentences)];
  if (!endsTurn) return;

  draft.endTurn("answered", idsAt(lead));
  // After "Shall I go on?" and "Yes", the request's outcome is still to come.
  const goesOn = resumes(answer) || (isAgreed && sentences[lead.at(-1) ?? 0]?.isQuestion === true);
  if (!goesOn) state.waiting = [];
  state.lastReply = ids;
  state.asked =
    answer === ""
      ? []
      : idsAt(askedIn(sentences, answer, (isAgreed && state.hasWorked) || isNudge(answer, draft.count)));
}

/** Takes notes on what a tool says that the user answered. It stays with the question, and the question with it. */
export function readReportedAnswer(draft: Draft, said: Utterance): void {
  const { state } = draft;
  const text = said.text.trim();
  // A harness may send the whole plan back after the answer.
  const [answer = ""] = text.split(/\n#{1,3} /, 1);
  const prose = splitProse(answer);
  const isCut = prose.endsInGap || prose.sentences.length > REPORTED.sentences || answer.length < text.length;
  const sentences = place(prose).slice(0, REPORTED.sentences);
  const ids = idsOf(draft.add(said, sentences, isCut, () => ({ weight: REPORTED.weight, needs: state.asked })));
  for (const id of [...state.asked, ...ids]) draft.change(id, ({ needs }) => ({ needs: [...needs, ...ids] }));
  state.requests = withRequest(state.requests, { isNudge: true, ids: [...ids, ...state.lastReply] });
  state.lastReply = [];
  state.asked = [];
}
