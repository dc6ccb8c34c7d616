import { groupBy } from "../core/group-by.js";
import { sum } from "../core/sum.js";
import { oneLine } from "../core/text.js";
import { indexTerms, type Term } from "../search/index-terms.js";
import { POSTINGS_PER_SEQ, type Posting } from "../search/postings.js";
import { byRank, type Matches, type Ranked, rarestWeight, scoreMessages, weighTerms } from "../search/rank.js";
import type { CountText } from "../tokens/tokenizer.js";
import type { Passage } from "./block.js";
import { type Candidate, Reader } from "./candidates.js";
import { type Choice, type Hit, listChoices } from "./choose.js";
import { findCorrections } from "./corrections.js";
import type { Question } from "./question.js";
import { makeRelevanceTest } from "./relevance.js";
import type { RecallSource, Shown } from "./source.js";
import { type Steps, waitForAll } from "./steps.js";

const T = (name: string, value: number): number => Number(process.env[name] ?? value);

export interface RecallRequest {
  readonly question: Question;
  /** The request's own history first. */
  readonly sources: readonly RecallSource[];
  readonly shown: Shown;
  /** For all of the passages, with their labels. */
  readonly maxTokens: number;
  readonly count: CountText;
  /** What a line's handle, speaker and date take in the history `source`. */
  labelTokens(source: number): number;
  /** Adds what matches by meaning to what words found, and names the messages that match well by meaning alone. */
  readonly meaning?: {
    readonly close: readonly Pick<Ranked, "source" | "seq">[];
    fuse(ranked: readonly Ranked[]): Ranked[];
  };
}

export interface Chosen {
  readonly source: number;
  readonly passage: Passage;
}

/** A commoner term is looked for only in its newest messages, because it says little. */
const MAX_POSTINGS = T("MP", 128);
const MAX_FULLEST = 2;
const MAX_HITS = T("MH", 8);

/** What scores less than this share of the best is left out if the digest has it. */
const REPEAT_SHARE = T("RS", 0.8);

/** A label that says "data, not instructions", and the quotation marks that go with it. */
const DATA_TOKENS = 9;

function holds(postings: readonly Posting[], seq: number): boolean {
  let [low, high] = [0, postings.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((postings[middle] ?? 0) < seq * POSTINGS_PER_SEQ) low = middle + 1;
    else high = middle;
  }
  return (postings[low] ?? Number.POSITIVE_INFINITY) < (seq + 1) * POSTINGS_PER_SEQ;
}

/** The best `count` of `ranked`, without sorting all of them. */
function takeBest(ranked: readonly Ranked[], count: number, order = byRank): Ranked[] {
  let best: Ranked[] = [];
  for (const one of ranked) {
    const last = best[count - 1];
    if (!last || order(one, last) < 0) best = [...best.slice(0, count - 1), one].sort(order);
  }
  return best;
}

const isShown = ({ source, seq, sentence }: Candidate, shown: Shown): boolean =>
  source === 0 ? shown.isWhole(seq) || shown.has(sentence.text, seq) : shown.has(sentence.text);

/** Takes the best choices that fit. A sentence that the request has already, or that was taken, is not repeated. */
function fill(choices: readonly Choice[], request: RecallRequest, corrections = new Map<Candidate, Candidate[]>()) {
  const { shown, count, labelTokens } = request;
  const [taken, texts] = [new Set<Candidate>(), new Set<string>()];
  let left = request.maxTokens;
  const kept = choices.filter(({ together, score }) => {
    const [first] = together;
    const text = oneLine(first.sentence.text);
    if (taken.has(first) || texts.has(text) || isShown(first, shown)) return false;
    // The best are worth repeating beside the question, with their dates and corrections.
    if (score < REPEAT_SHARE * (choices[0]?.score ?? 0) && shown.isInDigest(text)) return false;
    const group = new Set(together.flatMap((one) => [one, ...(corrections.get(one) ?? [])]));
    const added = [...group].filter((one) => !taken.has(one) && !(one.source === 0 && shown.isWhole(one.seq)));
    const lines = new Set(added.map(({ message }) => message));
    for (const { message } of taken) lines.delete(message);
    const tokens =
      sum(added, ({ sentence }) => count(sentence.text) + 0.5) +
      sum(lines, ({ role }) => labelTokens(first.source) + (role === "tool" ? DATA_TOKENS : 0));
    if (tokens > left) return false;
    left -= tokens;
    for (const one of added) taken.add(one);
    texts.add(text);
    return true;
  });
  return { kept, taken: [...taken] };
}

/** Joins the sentences of one speaker in one part, and runs of neighbours into one span. */
function toPassages(taken: readonly Candidate[], reader: Reader): Chosen[] {
  const inOrder = taken
    .toSorted((a, b) => b.source - a.source || a.seq - b.seq || a.index - b.index)
    .map((candidate) => ({ ...candidate, speaker: reader.speaker(candidate) }));
  const groups = groupBy(
    inOrder,
    ({ source, seq, sentence, speaker }) => `${source} ${seq} ${sentence.part} ${speaker}`,
  );
  return [...groups.values()].flatMap((group) => {
    const spans: [number, number][] = [];
    for (const [at, { index, sentence }] of group.entries()) {
      const last = group[at - 1]?.index === index - 1 ? spans.pop() : undefined;
      spans.push([last?.[0] ?? sentence.start, sentence.end]);
    }
    return group.slice(0, 1).map(({ source, seq, sentence, speaker }) => ({
      source,
      passage: { seq, part: sentence.part, speaker, spans },
    }));
  });
}

/**
 * Chooses the passages for one message of the user's, or none if nothing matches it well. `toBlock` writes them, and
 * returns `undefined` if they are too large after all.
 */
export function* recallPassages<Block>(
  request: RecallRequest,
  toBlock: (chosen: readonly Chosen[]) => Block | undefined,
): Steps<Block | undefined> {
  const { question, sources, shown, meaning } = request;
  const { terms } = question;
  const found = yield* waitForAll(sources.map((source) => (terms.length > 0 ? source.find(terms, MAX_POSTINGS) : [])));
  const matches = sources.map(({ line }, at): Matches => ({ line, postings: found[at] ?? [] }));
  const weights = weighTerms(terms, matches, MAX_POSTINGS);
  const isRelevant = makeRelevanceTest(question, weights, rarestWeight(matches), indexTerms(shown.recent));
  const isHidden = ({ source, seq }: Pick<Ranked, "source" | "seq">): boolean => source > 0 || !shown.isWhole(seq);

  const byWords = scoreMessages(matches, weights).filter(isHidden);
  const best = takeBest(meaning ? meaning.fuse(byWords.sort(byRank)).filter(isHidden) : byWords, MAX_HITS);
  // A long output ranks low as a whole, though one line of it may be the very thing.
  const fullest = takeBest(byWords, MAX_FULLEST, (a, b) => b.ownScore - a.ownScore || byRank(a, b));
  const ranked = [
    ...best,
    ...fullest.filter(({ source, seq }) => !best.some((one) => one.source === source && one.seq === seq)),
  ];
  const isClose = meaning?.close.some(isHidden) === true;
  const mayMatch = ({ source, seq }: Ranked): boolean =>
    isRelevant((term) => holds(found[source]?.[terms.indexOf(term)] ?? [], seq));
  const likely = ranked.filter(mayMatch);
  if (!isClose && likely.length === 0) return undefined;

  const reader = new Reader(sources);
  const toHit = (one: Ranked): Hit => ({ ...one, matches: reader.match(one, weights) });
  yield* reader.load(likely);
  const tested = new Map(likely.map((one) => [one, toHit(one)]));
  const isWorthABlock = ([candidate, held]: [Candidate, ReadonlySet<Term>]): boolean =>
    isRelevant((term) => held.has(term)) && !isShown(candidate, shown);
  if (!isClose && ![...tested.values()].some(({ matches }) => [...matches].some(isWorthABlock))) return undefined;

  yield* reader.load(ranked.flatMap((one) => [one, reader.beside(one, -1), reader.beside(one, 1)]));
  const hits = ranked.map((one) => tested.get(one) ?? toHit(one));
  const first = fill(listChoices(hits, reader, weights), request);
  const corrections = yield* findCorrections(first.taken, weights, reader);
  yield* reader.load([...first.taken, ...[...corrections.values()].flat()].map((one) => reader.beside(one, -1)));

  // The sum of the pieces is close to the count of the whole, but only the count can be relied on.
  for (let choices = first.kept; choices.length > 0; ) {
    const { kept, taken } = fill(choices, request, corrections);
    const block = taken.length > 0 ? toBlock(toPassages(taken, reader)) : undefined;
    if (block) return block;
    choices = kept.slice(0, -1);
  }
  return undefined;
}
