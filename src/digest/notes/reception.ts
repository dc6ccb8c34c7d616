import { head } from "../../core/text.js";
import { cuesIn } from "../../search/cues.js";
import { type Draft, distinctTerms } from "./draft.js";
import { agrees } from "./requests.js";
import type { Placed } from "./sentences.js";
import type { Utterance } from "./utterances.js";

/** How the assistant met a user's message. */
export interface Reception {
  /** It called a tool. */
  readonly startsWork: boolean;
  /** It has called one, now or earlier, so this is an agent's work and not only talk. */
  readonly isInWork: boolean;
  /** It said little more than "OK", which is how a rule or a fact is taken, and a request is not. */
  readonly isAcknowledged: boolean;
  /** What it said was a word of assent, or the user's own words back. */
  readonly isAccepted: boolean;
  /** It said that it would do so from now on. */
  readonly isPromised: boolean;
  /** It said far more than the user did, so it was asked for something. */
  readonly isLong: boolean;
  /** Some sentence of the message is a question. */
  readonly asks: boolean;
}

/** "OK" in any language is bare. "Understood, I will…" may be longer, if it says next to nothing of its own. */
const ACKNOWLEDGEMENT = { bareTokens: 5, tokens: 40, newTerms: 2 };

/** A promise comes at the start of a reply. */
const PROMISE_CHARS = 200;

/** A reply is long if it is this many times the message, and more than a few sentences. */
const LONG_REPLY = { ratio: 2, chars: 400 };

export function receptionOf(
  said: Utterance,
  sentences: readonly Placed[],
  reply: Utterance | undefined,
  { count, state }: Draft,
): Reception {
  const { text = "", isWork: startsWork = false } = reply ?? {};
  const asks = sentences.some(({ isQuestion }) => isQuestion);
  const start = head(text, 10 * ACKNOWLEDGEMENT.tokens);
  const replyHas = cuesIn(head(text, PROMISE_CHARS));
  const usersTerms = new Set(sentences.flatMap(({ terms }) => terms));
  const addsLittle = distinctTerms(start).filter((term) => !usersTerms.has(term)).length <= ACKNOWLEDGEMENT.newTerms;
  const repeats = replyHas("self") && sentences.some(({ echo, terms }) => echo >= 0.5 && terms.length > 1);
  const assents = addsLittle && (agrees(text) || repeats);
  // An agent that calls no tool and says little has been told something, and not asked to do it.
  const isBrief = count(start) <= (assents || state.hasWorked ? ACKNOWLEDGEMENT.tokens : ACKNOWLEDGEMENT.bareTokens);
  return {
    startsWork,
    isInWork: startsWork || state.hasWorked,
    asks,
    isAcknowledged: reply !== undefined && isBrief && !startsWork && !asks && !/[?？؟]/.test(text),
    // "Sure" to a first message takes on a task, and "OK, deleted" ends one.
    isAccepted: assents && state.hasReplied && !replyHas("done"),
    isPromised: replyHas("lasting"),
    isLong: text.length > Math.max(LONG_REPLY.chars, LONG_REPLY.ratio * said.text.length),
  };
}
