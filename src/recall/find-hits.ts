import { oneLine } from "../core/text.js";
import { fuse, type MeaningHit } from "../search/fuse.js";
import { indexTerms, type Term } from "../search/index-terms.js";
import { hasSeq } from "../search/posting-lists.js";
import {
  byRank,
  type Ranked,
  rarestWeight,
  scoreMessages,
  scoreTogether,
  type TermWeights,
  weighTerms,
} from "../search/rank.js";
import type { Address, Candidate, Reader } from "./candidates.js";
import type { Hit } from "./choose.js";
import type { Question } from "./question.js";
import { isCloseInMeaning, makeRelevanceTest } from "./relevance.js";
import type { Shown } from "./source.js";
import type { Steps } from "./steps.js";

export interface HitsRequest {
  readonly question: Question;
  readonly shown: Shown;
  /** What an embedder found, the best first. */
  readonly byMeaning?: readonly MeaningHit[];
}

/** A term in more messages than this says little, so only its newest messages are searched. */
const MAX_POSTINGS = 128;
const MAX_BY_OWN_SCORE = 2;
const MAX_HITS = 8;

/** The best `count` of `ranked`, without sorting all of them. */
function takeBest(ranked: readonly Ranked[], count: number, order = byRank): Ranked[] {
  let best: Ranked[] = [];
  for (const one of ranked) {
    const last = best[count - 1];
    if (!last || order(one, last) < 0) best = [...best.slice(0, count - 1), one].sort(order);
  }
  return best;
}

export const isShown = ({ source, seq, sentence }: Candidate, shown: Shown): boolean =>
  source === 0 ? shown.isWhole(seq) || shown.has(oneLine(sentence.text), seq) : shown.has(oneLine(sentence.text));

const isSame = (a: Address, b: Address | undefined): boolean => a.source === b?.source && a.seq === b.seq;

/**
 * Fuses the matches by words and by meaning. Fused scores come from ranks, so they are rescaled to compare with word
 * scores.
 */
function withMeaning(byWords: Ranked[], byMeaning: readonly MeaningHit[], rarest: number): Ranked[] {
  const fused = fuse(byWords.sort(byRank), byMeaning);
  const scale = Math.max(byWords[0]?.score ?? 0, scoreTogether(rarest)) / (fused[0]?.score ?? 1);
  return fused.map((one) => ({ ...one, score: one.score * scale }));
}

/** The best messages for a question, loaded with their neighbours. Returns `undefined` if none matches well. */
export function* findHits(
  request: HitsRequest,
  reader: Reader,
): Steps<{ hits: Hit[]; weights: TermWeights } | undefined> {
  const { question, shown } = request;
  const { terms } = question;
  const matches = yield* reader.find(terms, MAX_POSTINGS);
  const [weights, rarest] = [weighTerms(terms, matches, MAX_POSTINGS), rarestWeight(matches)];
  const isRelevant = makeRelevanceTest(question, { weights, rarestWeight: rarest, recent: indexTerms(shown.recent) });
  const isHidden = ({ source, seq }: Address): boolean => source > 0 || !shown.isWhole(seq);
  const byMeaning = request.byMeaning?.filter(isHidden) ?? [];
  const isClose = isCloseInMeaning(question, byMeaning[0]?.closeness ?? 0);
  // Most user messages stop here, because even a text with all their terms would not be a good match.
  if (!isClose && !isRelevant(() => true)) return undefined;

  const byWords = scoreMessages(matches, weights, { commonFrom: MAX_POSTINGS, newest: MAX_HITS }).filter(isHidden);
  const best = takeBest(byMeaning.length > 0 ? withMeaning(byWords, byMeaning, rarest) : byWords, MAX_HITS);
  // A long output ranks low as a whole, though one of its lines may be exactly what was asked for.
  const byOwnScore = takeBest(byWords, MAX_BY_OWN_SCORE, (a, b) => b.ownScore - a.ownScore || byRank(a, b));
  // The first message to state something must not be crowded out by all the later ones that ask about it.
  const oldest = takeBest(byWords, 1, (a, b) => b.ownScore - a.ownScore || b.source - a.source || a.seq - b.seq);
  const ranked = [...best, ...byOwnScore, ...oldest].filter(
    (one, at, all) => all.findIndex((other) => isSame(one, other)) === at,
  );

  // A message is loaded only if the index shows that it has enough of the terms. A single sentence must then have them.
  const likely = ranked.filter(({ source, seq }) =>
    isRelevant((term) => hasSeq(matches[source]?.postings[terms.indexOf(term)] ?? [], seq)),
  );
  const toHit = (one: Ranked): Hit => ({
    ...one,
    matches: reader.match(one, weights),
    isNearest: isClose && isSame(one, byMeaning[0]),
  });
  yield* reader.load(likely);
  const tested = new Map(likely.map((one) => [one, toHit(one)]));
  const isWorthABlock = ([candidate, held]: [Candidate, ReadonlySet<Term>]): boolean =>
    isRelevant((term) => held.has(term)) && !isShown(candidate, shown);
  if (!isClose && ![...tested.values()].some((hit) => [...hit.matches].some(isWorthABlock))) return undefined;

  yield* reader.load(ranked.flatMap((one) => [one, reader.beside(one, -1), reader.beside(one, 1)]));
  return { hits: ranked.map((one) => tested.get(one) ?? toHit(one)), weights };
}
