// Which of the user's sentences outlast their turn. How the assistant took a sentence says more than its words do.

import type { Force } from "./note.js";
import type { Reception } from "./reception.js";
import type { Placed } from "./sentences.js";
import { distanceFromEnds, isPasted, QUOTED_WORD } from "./weights.js";

/** A longer sentence is pasted, or has no punctuation. So is one that lies further than this inside a message. */
const MAX_RULE_CHARS = 350;
const MAX_DEPTH = 8;

/** Of a message that was only acknowledged, every sentence is the point if there are no more than this. */
const MAX_ACKNOWLEDGED_SENTENCES = 3;

function forceOf(sentence: Placed, { isAcknowledged, isAccepted, isPromised, startsWork }: Reception): Force {
  const { has, isQuestion, text, terms, count, echo } = sentence;
  if (isPasted(text) && !isAcknowledged) return "none";
  if (has("lasting")) return "standing";
  if (isQuestion || text.length > MAX_RULE_CHARS || (distanceFromEnds(sentence) > MAX_DEPTH && !sentence.isListItem))
    return "none";
  if (has("once") && (startsWork || has("order"))) return "none";
  // The items of a task often say what to avoid in it.
  if (has("order") && startsWork && sentence.isListItem) return "likely";
  if (has("order") || has("preference") || (isPromised && echo >= 0.4)) return "standing";
  if (has("wish") && !startsWork && (has("universal") || QUOTED_WORD.test(text))) return "standing";
  if (isAcknowledged && count <= MAX_ACKNOWLEDGED_SENTENCES && terms.length > 1)
    return isAccepted ? "standing" : "likely";
  return has("rule") ? "likely" : "none";
}

/** The force of each sentence of a user's message. */
export function forcesOf(sentences: readonly Placed[], reception: Reception): Force[] {
  const forces = sentences.map((sentence) => forceOf(sentence, reception));
  // A rule may be announced in one sentence, and spelt out in a list or in the sentence beside it.
  return sentences.map(({ parent = -1, text, isQuestion }, at) => {
    const beside = QUOTED_WORD.test(text) && !isQuestion && !reception.startsWork ? [at - 1, at + 1] : [];
    return [parent, ...beside].some((other) => forces[other] === "standing") ? "standing" : (forces[at] ?? "none");
  });
}
