// Requests are not stored, but their terms are: the settings, body, checkpoint and other inputs that a request was
// built from, apart from its messages. Terms seldom change, so most requests share one record, and each reply points to
// its request's.
import type { Branch } from "./branch.js";
import { pickBranchSettings } from "./branch-settings.js";
import type { Draft } from "./draft.js";
import { encode } from "./encoding.js";
import { hashText } from "./path-hash.js";
import { cutPath, findBranchEnd } from "./places.js";
import type { Head, RequestStamp, Terms } from "./records.js";

/** The part of a request's terms that the head does not hold. */
export type CallTerms = Pick<Terms, "thinking" | "isBare" | "hasTail" | "fallbackBudget" | "unstored" | "spellings">;

function termsAt({ place, settings, epoch }: Head, call: CallTerms): Terms {
  const { prompts, body, checkpoint, recall, ceiling } = place;
  return { settings: pickBranchSettings(settings), epoch, prompts, body, checkpoint, recall, ceiling, ...call };
}

const hashTerms = (head: Head, call: CallTerms): string => hashText(head.salt, encode(termsAt(head, call)));

export const hasTerms = (head: Head, call: CallTerms): boolean => head.place.terms?.hash === hashTerms(head, call);

/** Records the terms of a request that was built from `built`, once what it decided is at the draft's place. */
export function recordTerms(draft: Draft, built: Branch, call: CallTerms): void {
  const { terms, checkpoint, recall, body } = draft.place;
  // Another writer may have changed the settings or the prompt meanwhile.
  const head = { ...built.head, place: { ...built.place, terms, checkpoint, recall, body } };
  if (!hasTerms(head, call))
    draft.setPlace({ terms: { number: draft.add("terms", termsAt(head, call)), hash: hashTerms(head, call) } });
}

/** The branch as it stood for the request that ended at `seq`. */
export async function branchUnder(current: Branch, seq: number, terms: Terms, usage: RequestStamp["usage"]) {
  const end = current.at((await findBranchEnd(current, seq)).place);
  const { settings, prompts, body, checkpoint, recall, ceiling, thinking } = terms;
  const { updatedAt, summary } = end.place;
  const path = await cutPath(end, seq);
  return current.at(
    { path, updatedAt, summary, prompts, body, checkpoint, recall, ceiling, thinking, usage },
    { ...current.head.settings, ...pickBranchSettings(settings) },
  );
}
