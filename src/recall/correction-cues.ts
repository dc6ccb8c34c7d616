import { cuesIn } from "../search/cues.js";
import type { Candidate } from "./candidates.js";

/**
 * Cue words that almost always mark a correction. Others, such as "changed" and "forget", are common in any
 * conversation.
 */
const STRONG_CUE =
  /(?:^|[,:;–—-] |\b(?:wait|oh|no|but|it[’']s|is) )actually\b|\bactually[,.]|\b(?:correction|scratch that|instead|i meant|no longer|make that|my mistake|i was wrong)\b/i;

/** Words that mark a correction only at the start of the very next message. */
const OBJECTION =
  /^(?:(?:oh|ah|um),? )?(?:(?:no|nope|not|wait|sorry|oops|typo|wrong|nein|moment|non|não|nee|nie|нет|لا|아니|hayır|không)(?!\p{L}| (?:to|problem|worries|way|yet|really)\b)|(?:that|this|it)(?:['’]s| is| was) (?:wrong|not|incorrect)|不对|不是|いや|違)/iu;

/** A message this short is about one thing, so all of it is quoted. */
const BRIEF_MESSAGE_CHARS = 200;

/** A cue this short is only the start of the correction: "Scratch that. It is pier 9." */
const BARE_CUE_CHARS = 50;

export const hasStrongCue = ({ sentence }: Candidate): boolean => STRONG_CUE.test(sentence.text);

const hasCue = (one: Candidate): boolean => hasStrongCue(one) || cuesIn(one.sentence.text)("correction");

const isBrief = (all: readonly Candidate[]): boolean =>
  all.every(({ sentence }) => sentence.part === all[0]?.sentence.part && sentence.end <= BRIEF_MESSAGE_CHARS);

/**
 * The sentences of the correction that `candidate` is part of, if it or a neighbour has a cue. `all` is its whole
 * message.
 */
export function findCuedAround(candidate: Candidate, all: readonly Candidate[]): Candidate[] {
  const { index } = candidate;
  const cued = (isBrief(all) ? all : all.slice(Math.max(0, index - 1), index + 2)).find(hasCue);
  if (!cued || isBrief(all)) return cued ? [...all] : [];
  const end = cued.index + (cued.sentence.text.length < BARE_CUE_CHARS ? 1 : 0);
  return all.slice(Math.min(index, cued.index), Math.max(index, end) + 1);
}

/** The opening sentences of the message `all`, if they correct whatever came before. */
export function findCuedOpening(all: readonly Candidate[], isNext: boolean): Candidate[] {
  const [first] = all;
  if (!first) return [];
  if (isNext && first.message.role === "user" && OBJECTION.test(first.sentence.text))
    return all.slice(0, isBrief(all) ? undefined : 2);
  const isSure = isBrief(all) ? isNext || all.some(hasStrongCue) : isNext && all.slice(0, 2).some(hasStrongCue);
  return isSure ? findCuedAround(first, all) : [];
}
