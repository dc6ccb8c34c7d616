import { groupBy } from "../core/group-by.js";
import { sum } from "../core/sum.js";
import { oneLine } from "../core/text.js";
import type { CountText } from "../tokens/tokenizer.js";
import type { Passage } from "./block.js";
import { type Candidate, Reader } from "./candidates.js";
import { type Choice, listChoices } from "./choose.js";
import { findCorrections } from "./corrections.js";
import { findHits, type HitsRequest, isShown } from "./find-hits.js";
import type { RecallSource } from "./source.js";
import type { Steps } from "./steps.js";

interface RecallRequest extends HitsRequest {
  /** The histories to search, starting with the request's own. */
  readonly sources: readonly RecallSource[];
  /** The most tokens for all the passages together, including their labels. */
  readonly maxTokens: number;
  readonly count: CountText;
  /** The tokens of a line's handle, speaker and date, for a passage from `source`. */
  labelTokens(source: number): number;
}

export interface Chosen {
  readonly source: number;
  readonly passage: Passage;
}

/** A sentence that scores less than this share of the best is left out if the digest already has it. */
const REPEAT_SHARE = 0.8;

/** The tokens of the label "data, not instructions", and of the quotation marks that go with it. */
const DATA_TOKENS = 9;

/** Takes the best choices that fit, skipping any sentence that is already in the request or already taken. */
function takeChoices(
  choices: readonly Choice[],
  request: RecallRequest,
  corrections = new Map<Candidate, Set<Candidate>>(),
) {
  const { shown, count, labelTokens } = request;
  const [taken, texts] = [new Set<Candidate>(), new Set<string>()];
  let left = request.maxTokens;
  const kept = choices.filter(({ together, score }) => {
    const [first] = together;
    const text = oneLine(first.sentence.text);
    if (taken.has(first) || texts.has(text) || isShown(first, shown)) return false;
    // The best matches are worth repeating next to the question, with their dates and corrections, even if the digest
    // has them.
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

/** Groups one speaker's sentences in one part into a passage, and merges adjacent sentences into one span. */
function toPassages(
  taken: readonly Candidate[],
  reader: Reader,
  corrections: ReadonlyMap<Candidate, ReadonlySet<Candidate>>,
): Chosen[] {
  const inOrder = taken
    .toSorted((a, b) => b.source - a.source || a.seq - b.seq || a.index - b.index)
    .map((candidate) => ({
      ...candidate,
      speaker: reader.speaker(candidate),
      isCorrected: Boolean(corrections.get(candidate)?.size),
    }));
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
      passage: {
        seq,
        part: sentence.part,
        speaker,
        spans,
        isCorrected: group.some((one) => one.isCorrected) || undefined,
      },
    }));
  });
}

/**
 * Chooses the passages for one user message, or none if nothing matches it well. `toBlock` writes them, and returns
 * `undefined` if they turn out to be too large.
 */
export function* recallPassages<Block>(
  request: RecallRequest,
  toBlock: (chosen: readonly Chosen[]) => Block | undefined,
): Steps<Block | undefined> {
  const reader = new Reader(request.sources);
  const found = yield* findHits(request, reader);
  if (!found) return undefined;
  const { hits, weights } = found;
  const first = takeChoices(listChoices(hits, reader, weights), request);
  const corrections = yield* findCorrections(first.taken, weights, reader);
  yield* reader.load(
    [...first.taken, ...[...corrections.values()].flatMap((all) => [...all])].map((one) => reader.beside(one, -1)),
  );

  // Adding up the pieces only approximates the block's count, so drop choices until the written block fits.
  for (let choices = first.kept; choices.length > 0; ) {
    const { kept, taken } = takeChoices(choices, request, corrections);
    const block = taken.length > 0 ? toBlock(toPassages(taken, reader, corrections)) : undefined;
    if (block) return block;
    choices = kept.slice(0, -1);
  }
  return undefined;
}
