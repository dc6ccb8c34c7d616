import { sum } from "../../core/sum.js";
import { head } from "../../core/text.js";
import { termsOf } from "../../search/terms.js";
import { type Draft, idsOf, place } from "./draft.js";
import { forcesOf } from "./force.js";
import type { Note } from "./note.js";
import { leansOnQuestion } from "./pairs.js";
import { receptionOf } from "./reception.js";
import { agreesTo, isNudge, resumes, withRequest } from "./requests.js";
import type { Placed } from "./sentences.js";
import { splitProse } from "./sentences.js";
import type { Utterance } from "./utterances.js";
import { ECHO_CHARS, isRequest, userWeight } from "./weights.js";

/** The first request keeps this share of the room. */
const OPENING_SHARE = 0.04;
const MIN_OPENING_TOKENS = 75;

/** A call opens with "hello", and the name and the booking follow. So short messages after a short start are part of it. */
const SEQUELS = { count: 3, chars: 160, totalChars: 300 };

/** A whole answer to a question is worth as much as a request for work. */
const ANSWER_WEIGHT = 2.5;

/** Of one turn, so that the user can send any number of messages with no reply. */
const MAX_WAITING = 300;

function extendOpening(draft: Draft, notes: readonly Note[], { text }: Utterance, room: number): void {
  const { opening, userMessages, hasReplied } = draft.state;
  if (userMessages > SEQUELS.count) return;
  const known = draft.withIds(opening);
  const isFirst = known.length === 0 || !hasReplied;
  const chars = sum(known, (note) => note.text.length) + text.length;
  if (!isFirst && (text.length > SEQUELS.chars || chars > SEQUELS.totalChars)) return;
  let left = Math.max(MIN_OPENING_TOKENS, room * OPENING_SHARE) - sum(known, ({ tokens }) => tokens);
  const end = notes.findIndex(({ tokens }) => {
    left -= tokens;
    return left < 0 && isFirst;
  });
  draft.state.opening = [...opening, ...idsOf(notes.slice(0, end < 0 ? undefined : Math.max(1, end)))];
}

/** What may have been pasted is quoted apart, as nobody's instruction. Its start says the most. */
function readPasted(draft: Draft, said: Utterance): Note[] {
  const prose = splitProse(said.pasted ?? "");
  const paste: Utterance = { ...said, kind: "harness", label: "pasted or quoted in the user's message" };
  return draft.add(paste, place(prose), prose.endsInGap, ({ index }) => ({ weight: 1 / (1 + index / 10) }));
}

function trackRequest(draft: Draft, said: Utterance, notes: readonly Note[], isAgreeing: boolean): void {
  const { state } = draft;
  // A harness nudges in the same words each time, but for a count.
  const wording = (some: readonly Note[]): string => some.map(({ text }) => text.replace(/\d{1,9}/g, "")).join(" ");
  const isRepeat = state.requests.some(({ ids }) => wording(draft.withIds(ids)) === wording(notes));
  const ids = [...idsOf(notes), ...(isAgreeing ? state.lastReply : [])];
  state.requests = withRequest(state.requests, { isNudge: isRepeat || isNudge(said.text, draft.count), ids });
}

/** Takes notes on a message in the user's role, between what was said before and after it. */
export function readUser(
  draft: Draft,
  said: Utterance,
  { previous, next }: { readonly previous?: Utterance; readonly next?: Utterance },
  room: number,
): void {
  const { state } = draft;
  const reply = next?.kind === "assistant" ? next : undefined;
  const prose = splitProse(said.text);
  const sentences = place(prose, new Set(termsOf(head(reply?.text ?? "", ECHO_CHARS))));
  const reception = receptionOf(said, sentences, reply, draft);
  const wasAsked = state.asked.length > 0;
  const isAgreeing = agreesTo(said.text, wasAsked && reception.startsWork, draft.count);
  const isAnswer = (sentence: Placed): boolean =>
    wasAsked && leansOnQuestion(sentence, said.text, isAgreeing, draft.count);
  // The prompt behind a slash command, and a nudge, are for one task.
  const isScripted =
    said.kind !== "user" ||
    (previous?.kind === "harness" && previous.text.includes("</command-message>")) ||
    (reception.startsWork && resumes(said.text));
  const forces = isScripted ? [] : forcesOf(sentences, reception);

  const notes = draft.add(said, sentences, prose.endsInGap, (sentence) => {
    const force = forces[sentence.index] ?? "none";
    const weight = userWeight(sentence, reception, force);
    if (!isAnswer(sentence)) return { weight, force };
    // In a chat, many a message begins with "Yeah" and goes on to something else.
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
