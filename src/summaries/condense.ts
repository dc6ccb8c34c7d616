import { clipText } from "../clip/clip-text.js";
import { formatCount } from "../core/text.js";
import { chooseGroup, highestLevel } from "./levels.js";
import { condensingPrompt, type Wording } from "./prompt.js";
import { joinStretches, renderStretch, type Stretch } from "./stretches.js";
import type { SummarizerClient } from "./summarizer-client.js";

/** Condensed notes may be this much over their target. Beyond that they are clipped to it. */
const TARGET_SLACK = 1.5;

interface Condensing extends Wording {
  /** The most tokens in all stretches together. */
  readonly totalTokens: number;
  /** How many times longer than asked the summarizer writes, at least 1. It is asked for that much less. */
  readonly overshoot: number;
}

interface Condensed {
  readonly stretches: readonly Stretch[];
  /** Why they are still over the limit, if they are. */
  readonly failure?: { readonly cause: unknown };
}

/** One call's work. Returns `undefined` if the stretches fit, and the same list if the call must be made again. */
async function condenseOnce(
  stretches: readonly Stretch[],
  client: SummarizerClient,
  options: Condensing,
): Promise<readonly Stretch[] | undefined> {
  const { count, notesTokens } = client;
  const { totalTokens, overshoot } = options;
  if (count(joinStretches(stretches).text) <= totalTokens) return undefined;
  const sized = stretches.map((stretch) => ({ level: stretch.level, tokens: count(renderStretch(stretch)) + 1 }));
  const maxInputTokens = client.inputTokensBeside(condensingPrompt("", notesTokens, options));
  const group = chooseGroup(sized, { totalTokens, notesTokens }, maxInputTokens);
  if (!group) return undefined;

  const { start, end, targetTokens, freeTokens } = group;
  const members = stretches.slice(start, end);
  const { from, to, text: source } = joinStretches(members);
  const sourceTokens = count(source);
  if (sourceTokens > maxInputTokens)
    throw new Error(`its window of ${formatCount(client.window)} tokens is too small for the notes`);
  const notes = await client.ask(condensingPrompt(source, targetTokens / overshoot, options), targetTokens);
  if (notes === undefined) return stretches;

  // Merged notes that do not quite fit can be shortened by the next call. Notes that were shortened alone must fit.
  const availableTokens = members.length > 1 ? Number.POSITIVE_INFINITY : Math.max(targetTokens, freeTokens);
  const isTooLong = count(notes) > Math.min(availableTokens, TARGET_SLACK * targetTokens);
  const text = isTooLong ? clipText(notes, { maxTokens: targetTokens, count, isPlain: true }).text : notes;
  // Each call must leave fewer stretches or fewer tokens, so that the calls come to an end.
  if (members.length === 1 && count(text) >= sourceTokens) throw new Error("it made the notes no shorter");
  return stretches.toSpliced(start, members.length, { from, to, level: highestLevel(members) + 1, text });
}

/** Condenses adjacent stretches until they all fit. It never throws: a failed call leaves its stretches as they were. */
export async function condense(
  given: readonly Stretch[],
  client: SummarizerClient,
  options: Condensing,
): Promise<Condensed> {
  let stretches = given;
  try {
    for (;;) {
      const next = await condenseOnce(stretches, client, options);
      if (!next) return { stretches };
      stretches = next;
    }
  } catch (cause) {
    return { stretches, failure: { cause } };
  }
}
