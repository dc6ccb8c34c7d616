// Code cannot tell whether a later sentence contradicts an earlier one, only that it is about the same thing. So both are
// quoted, in order, and the reader sees which came last.
import { sum } from "../core/sum.js";
import { cuesIn } from "../digest/notes/cues.js";
import { indexTerms, isFragment, type Term } from "../search/index-terms.js";
import { kindOfPosting, seqOfPosting } from "../search/postings.js";
import { type Matches, rarestWeight, type TermWeights, weighTerms } from "../search/rank.js";
import { type Address, type Candidate, type Reader, weighMatch } from "./candidates.js";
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

const listWords = (text: string): Term[] => [...indexTerms(text)].filter((term) => !isFragment(term));

const isLater = (later: Address, earlier: Address): boolean =>
  later.source !== earlier.source || later.seq > earlier.seq;

/** The later messages of people that have most of `own`, the newest first among equals. */
function findSimilar(
  earlier: Candidate,
  own: TermWeights,
  terms: readonly Term[],
  matches: readonly Matches[],
  least: number,
) {
  const found = matches.flatMap(({ line, postings }, source) => {
    const shared = new Map<number, number>();
    for (const [term, weight] of own)
      for (const posting of postings[terms.indexOf(term)] ?? []) {
        const [seq, kind] = [seqOfPosting(posting), kindOfPosting(posting)];
        if ((kind === "user" || kind === "assistant") && isLater({ source, seq }, earlier))
          shared.set(seq, (shared.get(seq) ?? 0) + weight);
      }
    return [...shared].flatMap(([seq, weight]) =>
      weight >= least && line.positionOf(seq) >= 0 ? { source, seq, weight } : [],
    );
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

/** For each of `statements` that people made, the later sentences that may correct it. `asked` are the question's terms. */
export function* findCorrections(
  statements: readonly Candidate[],
  asked: TermWeights,
  reader: Reader,
): Steps<Map<Candidate, Candidate[]>> {
  const said = statements
    .filter(({ message, sentence }) => message.role !== "tool" && !sentence.isQuestion)
    .map((earlier) => ({ earlier, own: listWords(earlier.sentence.text) }));
  const terms = [...new Set(said.flatMap(({ own }) => own))].slice(0, MAX_TERMS);
  const matches = yield* reader.find(terms, MAX_POSTINGS);
  const [weights, rarest] = [weighTerms(terms, matches, MAX_POSTINGS), rarestWeight(matches)];

  const searches = said.map(({ earlier, own: ownTerms }) => {
    const own = new Map(ownTerms.map((term) => [term, weights.get(term) ?? 0]));
    const least = Math.max(CUED.share * sum(own.values(), Number), CUED.rarity * rarest);
    return { earlier, own, least, similar: findSimilar(earlier, own, terms, matches, least) };
  });
  yield* reader.load(
    searches.flatMap(({ earlier, similar }) => [
      ...similar,
      ...FOLLOWS_AT.map((distance) => reader.beside(earlier, distance)),
    ]),
  );

  return new Map(
    searches.map(({ earlier, own, least, similar }) => {
      const later = similar
        .flatMap((address) => [...reader.match(address, own)])
        .sort(([a], [b]) => b.source - a.source || a.seq - b.seq)
        .flatMap(([candidate, shared]) => {
          const [weight, { text, isQuestion }] = [weighMatch(shared, own), candidate.sentence];
          if (weight < least || text === earlier.sentence.text) return [];
          const isRestated =
            !isQuestion &&
            candidate.message.role === earlier.message.role &&
            weight >= RESTATED.rarity * rarest &&
            shared.size >= RESTATED.share * Math.min(own.size, listWords(text).length) &&
            [...shared].some((term) => asked.has(term));
          const group = withCue(candidate, reader.sentences(candidate)) ?? (isRestated ? [candidate] : undefined);
          return group ? [group] : [];
        });
      return [earlier, [...findFollowOn(earlier, reader), ...later.slice(-MAX_CORRECTIONS).flat()]];
    }),
  );
}
