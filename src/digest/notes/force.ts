// Decides which of the user's sentences still apply after their turn. How the assistant responded to a sentence is
// better evidence than the sentence's own words.

import type { Force } from "./note.js";
import type { Reaction } from "./reception.js";
import type { AnalyzedSentence } from "./sentences.js";
import { distanceFromEnds, isPasted, QUOTED_WORD } from "./weights.js";

/** A longer sentence is unlikely to be a rule, because it was pasted or has no punctuation. */
const MAX_RULE_CHARS = 350;
/** A sentence further than this from the ends of its message is probably pasted too. */
const MAX_DEPTH = 8;

/**
 * If the assistant only acknowledged a message with at most this many sentences, each of them counts as a rule or a
 * fact.
 */
const MAX_ACKNOWLEDGED_SENTENCES = 3;

function judgeForce(
  sentence: AnalyzedSentence,
  { isAcknowledged, isAccepted, isPromised, startsWork }: Reaction,
): Force {
  const { has, isQuestion, text, terms, count, echo } = sentence;
  if (isPasted(text) && !isAcknowledged) return "none";
  if (has("lasting")) return "standing";
  if (isQuestion || text.length > MAX_RULE_CHARS || (distanceFromEnds(sentence) > MAX_DEPTH && !sentence.isListItem))
    return "none";
  if (has("once") && (startsWork || has("order"))) return "none";
  // The items of a task often say what to avoid in that task only.
  if (has("order") && startsWork && sentence.isListItem) return "likely";
  if (has("order") || has("preference") || (isPromised && echo >= 0.4)) return "standing";
  if (has("wish") && !startsWork && (has("universal") || QUOTED_WORD.test(text))) return "standing";
  if (isAcknowledged && count <= MAX_ACKNOWLEDGED_SENTENCES && terms.length > 1)
    return isAccepted ? "standing" : "likely";
  return has("rule") ? "likely" : "none";
}

/** The force of each sentence of a user's message. */
export function judgeForces(sentences: readonly AnalyzedSentence[], reception: Reaction): Force[] {
  const forces = sentences.map((sentence) => judgeForce(sentence, reception));
  // A rule may be announced in one sentence, and spelled out in a list or in the next or previous sentence.
  return sentences.map(({ parent = -1, text, isQuestion }, at) => {
    const beside = QUOTED_WORD.test(text) && !isQuestion && !reception.startsWork ? [at - 1, at + 1] : [];
    return [parent, ...beside].some((other) => forces[other] === "standing") ? "standing" : (forces[at] ?? "none");
  });
}
