// How a summary's limit is shared among its stretches, and which of them are condensed when they no longer fit.
import { sum } from "../core/sum.js";

const DEFAULT_LIMIT = { leastTokens: 1024, shareOfRoom: 0.07 };

/** The digest gives a summary up to 60% of itself, and is seldom under a quarter of the room. It clips the excess. */
const MAX_SHARE_OF_ROOM = 0.15;

/**
 * A stretch's share of the limit, by its position. The oldest covers the most messages, so it gets the most. These
 * shares let four stretches fit, which is the fewest with which 64 compactions rewrite no text more than log2(64)
 * times. A thread's first summary is the `only` stretch.
 */
const SHARES = { only: 0.6, oldest: 0.4, later: 0.2 };

type Position = keyof typeof SHARES;

/** A stretch's heading and the blank line after it, for seqs of up to six digits. */
const HEADING_TOKENS = 10;

/** About twenty words. Shorter notes are useless. */
export const MIN_NOTES_TOKENS = 50;

/** Notes that are condensed further than this in one call lose too much, while there may be room to keep it. */
const MAX_CONDENSING_RATIO = 8;

export const defaultMaxTokens = (room: number): number =>
  Math.max(DEFAULT_LIMIT.leastTokens, Math.floor(room * DEFAULT_LIMIT.shareOfRoom));

/** The most tokens in all stretches together, headings included. */
export const totalLimit = (maxTokens: number, room: number): number =>
  Math.min(maxTokens, Math.max(MIN_NOTES_TOKENS, Math.floor(room * MAX_SHARE_OF_ROOM)));

interface Limits {
  readonly totalTokens: number;
  /** The longest notes that one call may be asked for. */
  readonly notesTokens: number;
}

/** How long the notes of a stretch should be. */
export function targetTokens(position: Position, { totalTokens, notesTokens }: Limits): number {
  const share = Math.max(MIN_NOTES_TOKENS, Math.floor(totalTokens * SHARES[position]) - HEADING_TOKENS);
  return Math.min(share, totalTokens, notesTokens);
}

interface SizedStretch {
  readonly level: number;
  /** With its heading. */
  readonly tokens: number;
}

/** The stretches from `start` up to `end`, which one call is to condense into one. */
interface Group {
  readonly start: number;
  readonly end: number;
  readonly targetTokens: number;
  /** What the other stretches leave for its notes. */
  readonly freeTokens: number;
}

const totalTokensIn = (stretches: readonly SizedStretch[]): number => sum(stretches, ({ tokens }) => tokens);

export const highestLevel = (stretches: readonly Pick<SizedStretch, "level">[]): number =>
  stretches.reduce((highest, { level }) => Math.max(highest, level), 0);

/**
 * Chooses what to condense next, or `undefined` if everything fits. It takes the shortest run before the newest stretch
 * that makes room, widened to the older stretches of no higher level. So an old stretch is rewritten only when the later
 * ones have been rewritten as often, as in Bentley and Saxe's binomial transform.
 */
export function chooseGroup(
  stretches: readonly SizedStretch[],
  limits: Limits,
  maxInputTokens: number,
): Group | undefined {
  const [total, newest] = [totalTokensIn(stretches), stretches.length - 1];
  if (total <= limits.totalTokens) return undefined;
  const tokensBetween = (start: number, end: number): number => totalTokensIn(stretches.slice(start, end));
  const group = (start: number, end: number): Group => ({
    start,
    end,
    targetTokens: targetTokens(start > 0 ? "later" : end > newest ? "only" : "oldest", limits),
    freeTokens: limits.totalTokens - HEADING_TOKENS - (total - tokensBetween(start, end)),
  });
  /** As much of the start of a run as one call can take. The rest waits for the next call. */
  const withinOneCall = ({ start, end, targetTokens }: Group): Group => {
    const most = Math.min(
      maxInputTokens,
      Math.max(MAX_CONDENSING_RATIO * targetTokens, tokensBetween(start, start + 2)),
    );
    let last = start + 1;
    while (last < end && tokensBetween(start, last + 1) <= most) last++;
    return group(start, last);
  };

  // If the newest reply was far too long, shorten it and leave the older stretches alone.
  const newestAlone = group(newest, newest + 1);
  if (tokensBetween(newest, newest + 1) > 2 * newestAlone.targetTokens + HEADING_TOKENS) return newestAlone;
  for (let start = newest - 1; start >= 0; start--) {
    const before = stretches[start - 1];
    if (before && before.level <= highestLevel(stretches.slice(start, newest))) continue;
    const run = group(start, newest);
    if (run.targetTokens <= run.freeTokens) return withinOneCall(run);
  }
  return withinOneCall(group(0, newest + 1));
}
