import { decay } from "../decay.js";
import type { Passage } from "./passages.js";

/** A passage worth less than this is skipped, because the room is better spent on more of the newest exchanges. */
const MIN_VALUE_PER_TOKEN = 0.001;

/** The value of the passage's lines that the model cannot already see, divided by the passage's tokens. */
function valuePerToken({ worths, position, roughTokens }: Passage, seen: ReadonlySet<number>, now: number): number {
  let unseen = 0;
  for (const { key, worth } of worths) if (!seen.has(key)) unseen += worth;
  return (unseen * decay("excerpt", now - position)) / roughTokens;
}

interface PassageChoice {
  readonly maxTokens: number;
  readonly now: number;
  /** The keys of the lines that the model can see. The lines of each chosen passage are added to this set. */
  readonly seen: Set<number>;
  /** The tokens that choosing `passage` would add. It is called only for a passage that is about to be chosen. */
  costOf(passage: Passage): number;
  onChosen?(passage: Passage): void;
}

/** Repeatedly takes the passage with the most unseen value per token, until the tokens are spent. */
export function choosePassages(
  passages: readonly Passage[],
  { maxTokens, now, seen, costOf, onChosen }: PassageChoice,
): Passage[] {
  const queue = passages
    .map((passage) => ({ passage, value: valuePerToken(passage, seen, now) }))
    .sort((a, b) => a.value - b.value);
  const chosen: Passage[] = [];
  let left = maxTokens;
  for (let next = queue.pop(); next && next.value >= MIN_VALUE_PER_TOKEN; next = queue.pop()) {
    const { passage } = next;
    if (passage.roughTokens > 1.3 * left) continue;
    // Values only fall as more is chosen, so one that has not fallen is still the best.
    const value = valuePerToken(passage, seen, now);
    if (value < next.value) {
      if (value >= MIN_VALUE_PER_TOKEN)
        queue.splice(queue.findLastIndex((other) => other.value <= value) + 1, 0, { passage, value });
      continue;
    }
    const cost = costOf(passage);
    if (cost > left) continue;
    left -= cost;
    chosen.push(passage);
    onChosen?.(passage);
    for (const { key } of passage.worths) seen.add(key);
  }
  return chosen;
}
