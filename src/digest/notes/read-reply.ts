import { head } from "../../core/text.js";
import { extractTerms } from "../../search/terms.js";
import { analyzeSentences, idsOf, type NotebookDraft } from "./draft.js";
import { findAsked, findLead } from "./pairs.js";
import { agrees, isNudge, resumes, withRequest } from "./requests.js";
import { splitProse } from "./sentences.js";
import type { Utterance } from "./utterances.js";
import { ECHO_CHARS, replyWeight } from "./weights.js";

/** A reply's lead is always quoted with this many sentences of the request that it answers. */
const REQUEST_SENTENCES = 2;

/**
 * A user's answer that a tool reports is weighted like the user's own words. Only the first sentences of the answer and
 * of its question are quoted.
 */
const REPORTED_ANSWER = { weight: 5, sentences: 6 };

/** Takes notes on an assistant's message, given what was said before and after it. */
export function readReply(
  draft: NotebookDraft,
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
  const sentences = analyzeSentences(
    prose,
    new Set(previous?.kind === "user" ? extractTerms(head(previous.text, ECHO_CHARS)) : []),
  );
  const lead = endsTurn ? findLead(sentences, state.hasWorked) : [];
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
  if (said.isAsked) [state.lastReply, state.asked] = [ids, ids.slice(0, REPORTED_ANSWER.sentences)];
  if (!endsTurn) return;

  draft.endTurn("answered", idsAt(lead));
  // After "Shall I go on?" and "Yes", the request's outcome is still to come.
  const goesOn = resumes(answer) || (isAgreed && sentences[lead.at(-1) ?? 0]?.isQuestion === true);
  if (!goesOn) state.waiting = [];
  state.lastReply = ids;
  state.asked =
    answer === ""
      ? []
      : idsAt(findAsked(sentences, answer, (isAgreed && state.hasWorked) || isNudge(answer, draft.count)));
}

/** Takes notes on a user's answer that a tool reported. The answer and its question are only ever quoted together. */
export function readReportedAnswer(draft: NotebookDraft, said: Utterance): void {
  const { state } = draft;
  const text = said.text.trim();
  // A harness may send the whole plan back after the answer.
  const [answer = ""] = text.split(/\n#{1,3} /, 1);
  const prose = splitProse(answer);
  const isCut = prose.endsInGap || prose.sentences.length > REPORTED_ANSWER.sentences || answer.length < text.length;
  const sentences = analyzeSentences(prose).slice(0, REPORTED_ANSWER.sentences);
  const ids = idsOf(draft.add(said, sentences, isCut, () => ({ weight: REPORTED_ANSWER.weight, needs: state.asked })));
  for (const id of [...state.asked, ...ids]) draft.change(id, ({ needs }) => ({ needs: [...needs, ...ids] }));
  state.requests = withRequest(state.requests, { isNudge: true, ids: [...ids, ...state.lastReply] });
  state.lastReply = [];
  state.asked = [];
}
