import { isFragment, type Term } from "../search/index-terms.js";
import { kindOfPosting, type Posting, seqOfPosting } from "../search/postings.js";
import { type Matches, rarestWeight, type TermWeights, weighTerms } from "../search/rank.js";
import { type Address, type Candidate, type Reader, weighMatch } from "./candidates.js";
import { findCuedAround, findCuedOpening, hasStrongCue } from "./correction-cues.js";
import { type Sentence, termsIn } from "./sentences.js";
import type { Steps } from "./steps.js";

/**
 * The total weight of the words that a later sentence must share with a statement, where 1 is a word that only one
 * message has. It needs least with a strong cue such as "actually", more with a weak one such as "changed", and most
 * with no cue.
 */
const LEAST_RARITY = { cued: 0.45, weaklyCued: 0.8, restated: 1.2 };

/**
 * With no cue, the two must also share this much of the shorter one's words. It takes less if the user asked about a
 * shared word.
 */
const RESTATED_SHARE = { ifAsked: 0.5, otherwise: 0.8 };

/**
 * How many messages or sentences later a correction can come. "Sorry, make that Tuesday" shares no word with what it
 * corrects, but it comes next, or is brief and comes soon.
 */
const FOLLOWS = { next: 2, soon: 4, inMessage: 3 };

/** A correction may itself be corrected, up to this many times. */
const MAX_CHAIN = 4;

const MAX_TERMS = 96;
const MAX_POSTINGS = 32;
const MAX_READ_EACH = 6;
const MAX_CORRECTIONS = 3;

const listWords = (sentence: Sentence): Term[] => [...termsIn(sentence)].filter((term) => !isFragment(term));

/** A statement, with the weights of its words. */
interface Subject {
  readonly earlier: Candidate;
  readonly own: TermWeights;
  /** The weight of a word that only one message has. */
  readonly rarest: number;
}

/**
 * Uses the index to find later messages that may correct the statement: those with most of its words first, then the
 * newest.
 */
function findSimilar(
  { earlier, own, rarest }: Subject,
  terms: readonly Term[],
  matches: readonly Matches[],
): Address[] {
  const found = matches.flatMap(({ line, postings }, source) => {
    // Seqs cannot order messages from different threads. Only their dates can, and the block shows those.
    const after = source === earlier.source ? earlier.seq : 0;
    const shared = new Map<Posting, number>();
    for (const [term, weight] of own)
      for (const posting of postings[terms.indexOf(term)] ?? [])
        if (seqOfPosting(posting) > after) shared.set(posting, (shared.get(posting) ?? 0) + weight);
    return [...shared].flatMap(([posting, weight]) => {
      const [seq, kind] = [seqOfPosting(posting), kindOfPosting(posting)];
      const mayCorrect =
        kind === "correcting"
          ? weight >= LEAST_RARITY.cued * rarest
          : kind === "said" && weight >= LEAST_RARITY.restated * rarest;
      return mayCorrect && line.positionOf(seq) >= 0 ? { source, seq, weight } : [];
    });
  });
  return found.sort((a, b) => b.weight - a.weight || b.seq - a.seq).slice(0, MAX_READ_EACH);
}

/** Finds the sentences in the `similar` messages that correct the statement. `asked` has the question's terms. */
function findLater(
  { earlier, own, rarest }: Subject,
  similar: readonly Address[],
  asked: TermWeights,
  reader: Reader,
): Candidate[] {
  const isAsked = (shared: ReadonlySet<Term>): boolean => [...shared].some((term) => asked.has(term));
  const isRestatement = ({ message, sentence }: Candidate, shared: ReadonlySet<Term>): boolean =>
    !sentence.isQuestion &&
    !earlier.sentence.isQuestion &&
    (message.role === "user" || message.role === earlier.message.role) &&
    weighMatch(shared, own) >= LEAST_RARITY.restated * rarest &&
    shared.size >=
      RESTATED_SHARE[isAsked(shared) ? "ifAsked" : "otherwise"] * Math.min(own.size, listWords(sentence).length);
  const groups = similar
    .flatMap((address) => [...reader.match(address, own)])
    .flatMap(([later, shared]) => {
      if (weighMatch(shared, own) < LEAST_RARITY.cued * rarest || later.sentence.text === earlier.sentence.text)
        return [];
      const [cued, isRestated] = [findCuedAround(later, reader.sentences(later)), isRestatement(later, shared)];
      const group = cued.length > 0 || !isRestated ? cued : [later];
      const isSure = (isRestated && isAsked(shared)) || group.some(hasStrongCue);
      return isSure || (group.length > 0 && weighMatch(shared, own) >= LEAST_RARITY.weaklyCued * rarest)
        ? { later, group, isSure }
        : [];
    });
  return groups
    .sort((a, b) => Number(b.isSure) - Number(a.isSure) || a.later.source - b.later.source || b.later.seq - a.later.seq)
    .filter(({ isSure }, at) => isSure || at === 0)
    .slice(0, MAX_CORRECTIONS)
    .flatMap(({ group }) => group);
}

const listNext = (earlier: Candidate, reader: Reader): Address[] =>
  Array.from({ length: FOLLOWS.soon }, (_, at) => reader.beside(earlier, at + 1));

/** Finds the sentences that correct `earlier` just by following it. The messages after it must have been loaded. */
function findFollowOn(earlier: Candidate, reader: Reader): Candidate[] {
  const own = reader.sentences(earlier);
  const rest =
    earlier.message.role === "tool" ? [] : own.slice(earlier.index + 1, earlier.index + 1 + FOLLOWS.inMessage);
  const cued = rest.find(hasStrongCue);
  const next = listNext(earlier, reader).flatMap((address, at) => {
    const role = reader.role(address);
    return role === "user" || (role === "assistant" && earlier.message.role === role)
      ? findCuedOpening(reader.sentences(address), at < FOLLOWS.next)
      : [];
  });
  return [...(cued ? findCuedAround(cued, own) : []), ...next];
}

/** For each of `statements`, the later sentences that may correct it. */
export function* findCorrections(
  statements: readonly Candidate[],
  asked: TermWeights,
  reader: Reader,
): Steps<Map<Candidate, Set<Candidate>>> {
  const terms = [...new Set(statements.flatMap(({ sentence }) => listWords(sentence)))].slice(0, MAX_TERMS);
  const matches = yield* reader.find(terms, MAX_POSTINGS);
  const [weights, rarest] = [weighTerms(terms, matches, MAX_POSTINGS), rarestWeight(matches)];
  const searches = statements.map((earlier) => {
    const own = new Map(listWords(earlier.sentence).map((term) => [term, weights.get(term) ?? 0]));
    const subject = { earlier, own, rarest };
    return { subject, similar: findSimilar(subject, terms, matches) };
  });
  yield* reader.load(searches.flatMap(({ similar }) => similar));
  const found = new Map(
    searches.map(({ subject, similar }) => [subject.earlier, new Set(findLater(subject, similar, asked, reader))]),
  );

  let open = [...found].flatMap(([earlier, all]) => [earlier, ...all].map((from) => ({ from, all })));
  for (let step = 0; step < MAX_CHAIN && open.length > 0; step++) {
    yield* reader.load(open.flatMap(({ from }) => listNext(from, reader)));
    open = open.flatMap(({ from, all }) => {
      const added = findFollowOn(from, reader).filter((one) => !all.has(one));
      for (const one of added) all.add(one);
      return added.map((one) => ({ from: one, all }));
    });
  }
  return found;
}
