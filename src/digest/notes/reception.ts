import { head } from "../../core/text.js";
import { cuesIn } from "../../search/cues.js";
import { distinctTerms, type NotebookDraft } from "./draft.js";
import { agrees } from "./requests.js";
import type { AnalyzedSentence } from "./sentences.js";
import type { Utterance } from "./utterances.js";

/** How the assistant responded to a user's message. */
export interface Reaction {
  /** The assistant called a tool. */
  readonly startsWork: boolean;
  /** The assistant has called a tool, now or earlier, so this is an agent at work and not only a chat. */
  readonly isInWork: boolean;
  /** The assistant said little more than "OK", which is how it responds to a rule or a fact but not to a request. */
  readonly isAcknowledged: boolean;
  /** The assistant agreed, or repeated the user's words back. */
  readonly isAccepted: boolean;
  /** The assistant said that it would do so from now on. */
  readonly isPromised: boolean;
  /** The assistant said far more than the user did, which suggests that the user asked for something. */
  readonly isLong: boolean;
  /** The user's message contains a question. */
  readonly asks: boolean;
}

/**
 * An acknowledgement is a bare "OK" in any language, or a longer "Understood, I will…" that adds almost no new terms.
 */
const ACKNOWLEDGEMENT = { bareTokens: 5, tokens: 40, newTerms: 2 };

/** Only this much of the start of a reply is searched for a promise. */
const PROMISE_CHARS = 200;

/** A reply is long if it is `ratio` times as long as the user's message, and more than a few sentences. */
const LONG_REPLY = { ratio: 2, chars: 400 };

export function readReaction(
  said: Utterance,
  sentences: readonly AnalyzedSentence[],
  reply: Utterance | undefined,
  { count, state }: NotebookDraft,
): Reaction {
  const { text = "", isWork: startsWork = false } = reply ?? {};
  const asks = sentences.some(({ isQuestion }) => isQuestion);
  const start = head(text, 10 * ACKNOWLEDGEMENT.tokens);
  const replyHas = cuesIn(head(text, PROMISE_CHARS));
  const usersTerms = new Set(sentences.flatMap(({ terms }) => terms));
  const addsLittle = distinctTerms(start).filter((term) => !usersTerms.has(term)).length <= ACKNOWLEDGEMENT.newTerms;
  const repeats = replyHas("self") && sentences.some(({ echo, terms }) => echo >= 0.5 && terms.length > 1);
  const assents = addsLittle && (agrees(text) || repeats);
  // If an agent calls no tool and says little, the user told it something rather than asking it to act.
  const isBrief = count(start) <= (assents || state.hasWorked ? ACKNOWLEDGEMENT.tokens : ACKNOWLEDGEMENT.bareTokens);
  return {
    startsWork,
    isInWork: startsWork || state.hasWorked,
    asks,
    isAcknowledged: reply !== undefined && isBrief && !startsWork && !asks && !/[?？؟]/.test(text),
    // Neither "Sure" to a first message nor "OK, deleted" accepts a rule: one takes on a task, and the other ends one.
    isAccepted: assents && state.hasReplied && !replyHas("done"),
    isPromised: replyHas("lasting"),
    isLong: text.length > Math.max(LONG_REPLY.chars, LONG_REPLY.ratio * said.text.length),
  };
}
