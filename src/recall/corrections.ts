// Code cannot tell whether a later sentence contradicts an earlier one, only that it is about the same thing. So both are
// quoted, in order, and the reader sees which came last.

import { sum } from "../core/sum.js";
import { cuesIn } from "../search/cues.js";
import { isFragment, type Term } from "../search/index-terms.js";
import { kindOfPosting, type Posting, seqOfPosting } from "../search/postings.js";
import { type Matches, rarestWeight, type TermWeights, weighTerms } from "../search/rank.js";
import { type Address, type Candidate, type Reader, weighMatch } from "./candidates.js";
import { type Sentence, termsIn } from "./sentences.js";
import type { Steps } from "./steps.js";

/**
 * How much of a statement a later sentence must repeat. `rarity` is the weight of what they share, where 1 is that of a
 * word which only one message has. It takes little with a cue such as "actually". With none, they must share most of the
 * shorter one's words, and one of the question's.
 */
const CUED = { rarity: 0.5, share: 0.12 };
const RESTATED = { rarity: 1.2, share: 0.5 };

/** "Sorry, make that Tuesday" shares no word with what it corrects, but is brief and is the speaker's next message. */
const FOLLOWS_AT = [1, 2];
const BRIEF_CHARS = 100;

const MAX_TERMS = 64;
const MAX_POSTINGS = 32;
const MAX_READ_EACH = 3;
const MAX_CORRECTIONS = 2;

const listWords = (sentence: Sentence): Term[] => [...termsIn(sentence)].filter((term) => !isFragment(term));

const isLater = (later: Address, earlier: Address): boolean =>
  later.source !== earlier.source || later.seq > earlier.seq;

/** A statement, with what a later sentence must share with it. */
interface Subject {
  readonly earlier: Candidate;
  readonly own: TermWeights;
  readonly least: { readonly cued: number; readonly restated: number };
}

/** The later messages that the index shows may correct it: those with most of its words, and then the newest. */
function findSimilar({ earlier, own, least }: Subject, terms: readonly Term[], matches: readonly Matches[]): Address[] {
  const found = matches.flatMap(({ line, postings }, source) => {
    const shared = new Map<Posting, number>();
    for (const [term, weight] of own)
      for (const posting of postings[terms.indexOf(term)] ?? [])
        if (isLater({ source, seq: seqOfPosting(posting) }, earlier))
          shared.set(posting, (shared.get(posting) ?? 0) + weight);
    return [...shared].flatMap(([posting, weight]) => {
      const [seq, kind] = [seqOfPosting(posting), kindOfPosting(posting)];
      const mayCorrect = kind === "correcting" ? weight >= least.cued : kind === "said" && weight >= least.restated;
      return mayCorrect && line.positionOf(seq) >= 0 ? { source, seq, weight } : [];
    });
  });
  return found.sort((a, b) => b.weight - a.weight || b.seq - a.seq).slice(0, MAX_READ_EACH);
}

/** A cue may be a sentence of its own: "Scratch that. It is pier 9." */
function withCue(candidate: Candidate, all: readonly Candidate[]): Candidate[] | undefined {
  const hasCue = ({ sentence }: Candidate): boolean => cuesIn(sentence.text)("correction");
  const [before, after] = [all[candidate.index - 1], all[candidate.index + 1]];
  if (hasCue(candidate))
    return after && candidate.sentence.text.length < BRIEF_CHARS / 2 ? [candidate, after] : [candidate];
  return before && before.sentence.text.length < BRIEF_CHARS / 2 && hasCue(before) ? [before, candidate] : undefined;
}

function findFollowOn(earlier: Candidate, reader: Reader): Candidate[] {
  return FOLLOWS_AT.flatMap((distance) => {
    const all = reader.sentences(reader.beside(earlier, distance));
    const [first] = all;
    const maySay = first && (first.message.role === "user" || first.message.role === earlier.message.role);
    return (maySay && first.sentence.text.length <= BRIEF_CHARS && withCue(first, all)) || [];
  });
}

/** `asked` are the question's terms. */
function findLater(
  { earlier, own, least }: Subject,
  similar: readonly Address[],
  asked: TermWeights,
  reader: Reader,
): Candidate[] {
  const isRestatement = ({ message, sentence }: Candidate, shared: ReadonlySet<Term>): boolean =>
    !sentence.isQuestion &&
    message.role === earlier.message.role &&
    weighMatch(shared, own) >= least.restated &&
    [...shared].some((term) => asked.has(term)) &&
    shared.size >= RESTATED.share * Math.min(own.size, listWords(sentence).length);
  return similar
    .flatMap((address) => [...reader.match(address, own)])
    .filter(
      ([{ sentence }, shared]) =>
        weighMatch(shared, own) >= Math.min(least.cued, least.restated) && sentence.text !== earlier.sentence.text,
    )
    .sort(([a], [b]) => b.source - a.source || a.seq - b.seq)
    .map(([later, shared]) => withCue(later, reader.sentences(later)) ?? (isRestatement(later, shared) ? [later] : []))
    .filter((group) => group.length > 0)
    .slice(-MAX_CORRECTIONS)
    .flat();
}

/** For each of `statements` that people made, the later sentences that may correct it. */
export function* findCorrections(
  statements: readonly Candidate[],
  asked: TermWeights,
  reader: Reader,
): Steps<Map<Candidate, Candidate[]>> {
  const said = statements.filter(({ message, sentence }) => message.role !== "tool" && !sentence.isQuestion);
  const terms = [...new Set(said.flatMap(({ sentence }) => listWords(sentence)))].slice(0, MAX_TERMS);
  const matches = yield* reader.find(terms, MAX_POSTINGS);
  const [weights, rarest] = [weighTerms(terms, matches, MAX_POSTINGS), rarestWeight(matches)];
  const searches = said.map((earlier) => {
    const own = new Map(listWords(earlier.sentence).map((term) => [term, weights.get(term) ?? 0]));
    const cued = Math.max(CUED.share * sum(own.values(), Number), CUED.rarity * rarest);
    const subject = { earlier, own, least: { cued, restated: RESTATED.rarity * rarest } };
    return { subject, similar: findSimilar(subject, terms, matches) };
  });
  const next = said.flatMap((earlier) => FOLLOWS_AT.map((distance) => reader.beside(earlier, distance)));
  yield* reader.load([...next, ...searches.flatMap(({ similar }) => similar)]);
  return new Map(
    searches.map(({ subject, similar }) => [
      subject.earlier,
      [...findFollowOn(subject.earlier, reader), ...findLater(subject, similar, asked, reader)],
    ]),
  );
}
