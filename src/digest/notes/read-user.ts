import { sum } from "../../core/sum.js";
import { head } from "../../core/text.js";
import { termsOf } from "../../search/terms.js";
import { type Draft, idsOf, place } from "./draft.js";
import type { Note } from "./note.js";
import { leansOnQuestion } from "./pairs.js";
import { agrees, isNudge, resumes, withRequest } from "./requests.js";
import { splitProse } from "./sentences.js";
import type { Utterance } from "./utterances.js";
import { ECHO_CHARS, isRequest, type Placed, type Reception, standingScores, userWeight } from "./weights.js";

/** The first request keeps this share of the room. */
const OPENING_SHARE = 0.04;
const MIN_OPENING_TOKENS = 75;

/** A call opens with "hello", and the name and the booking follow. So short messages after a short start are part of it. */
const SEQUELS = { count: 3, chars: 160, totalChars: 300 };

/** "OK" in any language, and "Understood, I will…" where it begins with a word of assent or repeats the user's. */
const ACKNOWLEDGEMENT_TOKENS = { bare: 7, full: 35 };

/** A reply is long if it is this many times the message, and more than a few sentences. */
const LONG_REPLY = { ratio: 2, chars: 400 };

/** A whole answer to a question is worth as much as a request for work. */
const ANSWER_WEIGHT = 2.5;

/** Of one turn, so that the user can send any number of messages with no reply. */
const MAX_WAITING = 300;

function receptionOf(
  said: Utterance,
  sentences: readonly Placed[],
  reply: Utterance | undefined,
  { count }: Draft,
): Reception {
  const asks = sentences.some(({ isQuestion }) => isQuestion);
  const { text = "", isWork: startsWork = false } = reply ?? {};
  const tokens = count(head(text, 10 * ACKNOWLEDGEMENT_TOKENS.full));
  const isTakenUp = agrees(text) || sentences.some(({ echo, terms }) => echo >= 0.5 && terms.length > 1);
  const isBrief = tokens <= ACKNOWLEDGEMENT_TOKENS[isTakenUp ? "full" : "bare"];
  return {
    startsWork,
    asks,
    isAcknowledged: reply !== undefined && isBrief && !startsWork && !asks && !/[?？؟]/.test(text),
    isLong: text.length > Math.max(LONG_REPLY.chars, LONG_REPLY.ratio * said.text.length),
  };
}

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

/** Takes notes on a message in the user's role. `next` is what was said after it. */
export function readUser(draft: Draft, said: Utterance, next: Utterance | undefined, room: number): void {
  const { state } = draft;
  const reply = next?.kind === "assistant" ? next : undefined;
  const prose = splitProse(said.text);
  const sentences = place(prose, new Set(termsOf(head(reply?.text ?? "", ECHO_CHARS))));
  const reception = receptionOf(said, sentences, reply, draft);
  const standing = said.kind === "user" ? standingScores(sentences, reception) : [];
  const isAgreeing = agrees(said.text);
  const isAnswer = (sentence: Placed): boolean =>
    state.asked.length > 0 && leansOnQuestion(sentence, said.text, isAgreeing, draft.count);

  const notes = draft.add(said, sentences, prose.endsInGap, (sentence) => {
    const score = standing[sentence.index] ?? 0;
    const weight = userWeight(sentence, reception, score);
    if (!isAnswer(sentence) || (score > 0 && !isAgreeing)) return { weight, isStanding: score > 0 };
    // In a chat, many a message begins with "Yeah" and goes on to something else.
    const isWhole = reception.startsWork || sentence.count === 1;
    return {
      weight: isWhole ? Math.max(weight, ANSWER_WEIGHT) : weight / 2,
      isStanding: score > 0,
      needs: state.asked,
    };
  });
  const ids = idsOf(notes);
  const asking = sentences.filter(
    (one) => !standing[one.index] && isRequest(one, reception) && (reception.startsWork || !isAnswer(one)),
  );

  if (state.isUnderWay && !resumes(said.text)) {
    draft.endTurn("interrupted", ids.slice(0, 1));
    state.waiting = [];
  }
  state.waiting = [...state.waiting, ...asking.flatMap(({ index }) => ids[index] ?? [])].slice(0, MAX_WAITING);
  extendOpening(draft, notes, said, room);
  // A harness nudges in the same words each time.
  const isRepeat = state.requests.some((request) => draft.withIds(request.ids.slice(0, 1))[0]?.text === notes[0]?.text);
  if (isAgreeing || !isRepeat)
    state.requests = withRequest(state.requests, {
      isNudge: isNudge(said.text, draft.count),
      ids: isAgreeing ? [...ids, ...state.lastReply] : ids,
    });
  state.userMessages++;
  state.isUnderWay = false;
  state.lastReply = [];
  state.asked = [];
}
