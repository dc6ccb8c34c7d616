import { sum } from "../../core/sum.js";
import { head } from "../../core/text.js";
import { extractTerms } from "../../search/terms.js";
import { analyzeSentences, idsOf, type NotebookDraft } from "./draft.js";
import { judgeForces } from "./force.js";
import type { Note } from "./note.js";
import { needsItsQuestion } from "./pairs.js";
import { readReaction } from "./reception.js";
import { agreesTo, isNudge, resumes, withRequest } from "./requests.js";
import type { AnalyzedSentence } from "./sentences.js";
import { splitProse } from "./sentences.js";
import type { Utterance } from "./utterances.js";
import { ECHO_CHARS, isRequest, userWeight } from "./weights.js";

/** The share of the room for the first request. */
const OPENING_SHARE = 0.04;
const MIN_OPENING_TOKENS = 75;

/**
 * A phone call opens with "hello", and the name and booking come next. So a few short messages after a short first one
 * count as part of the first request.
 */
const OPENING_FOLLOW_UPS = { count: 3, chars: 160, totalChars: 300 };

/** A message that is entirely an answer to a question is worth as much as a request for work. */
const ANSWER_WEIGHT = 2.5;

/** Caps the waiting notes of one turn, because the user can send any number of messages with no reply. */
const MAX_WAITING = 300;

function extendOpening(draft: NotebookDraft, notes: readonly Note[], { text }: Utterance, room: number): void {
  const { opening, userMessages, hasReplied } = draft.state;
  if (userMessages > OPENING_FOLLOW_UPS.count) return;
  const known = draft.withIds(opening);
  const isFirst = known.length === 0 || !hasReplied;
  const chars = sum(known, (note) => note.text.length) + text.length;
  if (!isFirst && (text.length > OPENING_FOLLOW_UPS.chars || chars > OPENING_FOLLOW_UPS.totalChars)) return;
  let left = Math.max(MIN_OPENING_TOKENS, room * OPENING_SHARE) - sum(known, ({ tokens }) => tokens);
  const end = notes.findIndex(({ tokens }) => {
    left -= tokens;
    return left < 0 && isFirst;
  });
  draft.state.opening = [...opening, ...idsOf(notes.slice(0, end < 0 ? undefined : Math.max(1, end)))];
}

/**
 * Text that may have been pasted is quoted separately, and never as an instruction. Its first sentences weigh the most.
 */
function readPasted(draft: NotebookDraft, said: Utterance): Note[] {
  const prose = splitProse(said.pasted ?? "");
  const paste: Utterance = { ...said, kind: "harness", label: "pasted or quoted in the user's message" };
  return draft.add(paste, analyzeSentences(prose), prose.endsInGap, ({ index }) => ({ weight: 1 / (1 + index / 10) }));
}

function trackRequest(draft: NotebookDraft, said: Utterance, notes: readonly Note[], isAgreeing: boolean): void {
  const { state } = draft;
  // A harness nudges with the same words each time, apart from a number.
  const wording = (some: readonly Note[]): string => some.map(({ text }) => text.replace(/\d{1,9}/g, "")).join(" ");
  const isRepeat = state.requests.some(({ ids }) => wording(draft.withIds(ids)) === wording(notes));
  const ids = [...idsOf(notes), ...(isAgreeing ? state.lastReply : [])];
  state.requests = withRequest(state.requests, { isNudge: isRepeat || isNudge(said.text, draft.count), ids });
}

/** Takes notes on a message in the user's role, given what was said before and after it. */
export function readUser(
  draft: NotebookDraft,
  said: Utterance,
  { previous, next }: { readonly previous?: Utterance; readonly next?: Utterance },
  room: number,
): void {
  const { state } = draft;
  const reply = next?.kind === "assistant" ? next : undefined;
  const prose = splitProse(said.text);
  const sentences = analyzeSentences(prose, new Set(extractTerms(head(reply?.text ?? "", ECHO_CHARS))));
  const reception = readReaction(said, sentences, reply, draft);
  const wasAsked = state.asked.length > 0;
  const isAgreeing = agreesTo(said.text, wasAsked && reception.startsWork, draft.count);
  const isAnswer = (sentence: AnalyzedSentence): boolean =>
    wasAsked && needsItsQuestion(sentence, said.text, isAgreeing, draft.count);
  // A slash command's prompt, like a nudge, applies to one task only.
  const isScripted =
    said.kind !== "user" ||
    (previous?.kind === "harness" && previous.text.includes("</command-message>")) ||
    (reception.startsWork && resumes(said.text));
  const forces = isScripted ? [] : judgeForces(sentences, reception);

  const notes = draft.add(said, sentences, prose.endsInGap, (sentence) => {
    const force = forces[sentence.index] ?? "none";
    const weight = userWeight(sentence, reception, force);
    if (!isAnswer(sentence)) return { weight, force };
    // In a chat, many messages begin with "Yeah" and go on to something else.
    const isWhole = reception.startsWork || sentence.count === 1;
    return { weight: isWhole ? Math.max(weight, ANSWER_WEIGHT) : weight / 2, force, needs: state.asked };
  });
  const asking = sentences.filter(
    (one) =>
      forces[one.index] !== "standing" &&
      isRequest(one, reception) &&
      (reception.startsWork || reception.isLong || !isAnswer(one)),
  );
  if (state.isUnderWay && !resumes(said.text)) {
    draft.endTurn("interrupted", []);
    state.waiting = [];
  }
  state.waiting = [...state.waiting, ...asking.flatMap(({ index }) => notes[index]?.id ?? [])].slice(0, MAX_WAITING);
  extendOpening(draft, notes, said, room);
  trackRequest(draft, said, [...notes, ...readPasted(draft, said)], isAgreeing);
  state.userMessages++;
  state.isUnderWay = false;
  state.lastReply = [];
  state.asked = [];
}
