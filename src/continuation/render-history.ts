import { hasCode, ThreadfoldError } from "../core/errors.js";
import { checkOptions, options } from "../core/options.js";
import { createTagEscaper, openingTag } from "../core/tags.js";
import { formatCount } from "../core/text.js";
import { DIGEST_TAG } from "../digest/frame.js";
import { fit } from "../fit/fit.js";
import { model, tokens } from "../fit/options.js";
import type { Memory } from "../threads/index.js";
import { meterFor } from "../tokens/load-meter.js";
import type { CountText } from "../tokens/tokenizer.js";
import { type Discussion, readDiscussion } from "./discussion.js";
import { followUpLine } from "./turn.js";

export interface RenderOptions {
  /** The most tokens that the text may hold. Defaults to no limit. */
  readonly budget?: number;
  /** The model whose way of counting tokens applies. Defaults to OpenAI's o200k tokenizer. */
  readonly model?: string;
}

const OPTIONS = options({ budget: tokens.optional(), model });

/** These tags are escaped wherever they appear in a turn, so they are names that code is unlikely to contain. */
const BLOCK_TAG = "discussion_history";
const TURN_TAG = "discussion_turn";
const BLOCK_TAGS = [BLOCK_TAG, TURN_TAG];

export const HISTORY_TAGS = [...BLOCK_TAGS, DIGEST_TAG];

const TURN_END = `</${TURN_TAG}>`;
const CLOSING = `</${BLOCK_TAG}> That is the discussion so far. Carry on from where it left off, and do not repeat it.`;

/** A turn as `fit` sees it. The digest has only the first two fields. */
interface TurnMessage {
  readonly role: string;
  readonly content: string;
  /** The turn's tags. They go in `name` because `fit` counts a name but never cuts it. */
  readonly name?: string;
  readonly heading?: string;
}

async function fitted(
  pieces: readonly TurnMessage[],
  maxTokens: number,
  counter: CountText,
): Promise<readonly TurnMessage[]> {
  return (await fit(pieces, { budget: Math.max(1, maxTokens), counter, format: "openai-chat" })).request;
}

/**
 * Renders a discussion that has already been read. `outerTags` are the tags of the surrounding prompt, which are
 * escaped too.
 */
export async function renderDiscussion(
  discussion: Discussion,
  { budget, model }: RenderOptions,
  outerTags: readonly string[] = [],
): Promise<string> {
  const { id, tool, turns, maxTurns, names } = discussion;
  if (turns.length === 0) return "";
  const [inTurn, inDigest] = [
    createTagEscaper(...HISTORY_TAGS, ...outerTags),
    createTagEscaper(...BLOCK_TAGS, ...outerTags),
  ];
  const pieces = turns.map(({ role, content, tool, files = [], followUp }, at): TurnMessage => {
    const heading = openingTag(TURN_TAG, {
      number: at + 1,
      speaker: names[role],
      tool,
      files: files.join(", ") || undefined,
    });
    const text = followUp ? `${content}\n${followUpLine(followUp)}` : content;
    return { role, content: text, name: heading + TURN_END, heading };
  });
  const header = openingTag(BLOCK_TAG, { id, tool, at: `turn ${turns.length} of ${maxTurns}` });
  const write = (shown: readonly TurnMessage[]): string => {
    const texts = shown.map(({ content, heading }) =>
      heading ? `${heading}\n${inTurn(content)}\n${TURN_END}` : inDigest(content),
    );
    return [header, ...texts, CLOSING].join("\n").toWellFormed();
  };

  let text = write(pieces);
  if (budget === undefined) return text;
  const { text: count } = await meterFor(model, "openai-chat");
  let maxTokens = budget - count(write([]));
  // Escaping can add tokens that `fit` did not count. If so, fit again with a smaller budget.
  for (let size = count(text); size > budget; ) {
    try {
      text = write(await fitted(pieces, maxTokens, count));
    } catch (cause) {
      if (!hasCode(cause, "cannot_fit")) throw cause;
      const message = `A budget of ${formatCount(budget)} tokens is too small for the discussion's header and its newest turns, even when they are clipped. Raise the budget.`;
      throw new ThreadfoldError("cannot_fit", message, { cause });
    }
    size = count(text);
    maxTokens = Math.floor(maxTokens * Math.min(0.95, budget / size));
  }
  return text;
}

/**
 * Returns the discussion as one block of text for the next prompt, or `""` if it has no turns. With a `budget`, older
 * turns are folded into a digest.
 *
 * @throws {ThreadfoldError} `not_found` if there is no such discussion, or `cannot_fit` if the budget is too small for
 * the header and the newest turns.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { addTurn, renderHistory, startDiscussion } from "threadfold/continuation";
 *
 * const memory = await openMemory();
 * const id = await startDiscussion(memory, { tool: "review", names: { user: "Claude" } });
 * await addTurn(memory, id, { role: "user", content: "Is this lock safe?" });
 * console.log(await renderHistory(memory, id, { budget: 4000 }));
 * ```
 * ```text
 * <discussion_history id="…" tool="review" at="turn 1 of 5">
 * <discussion_turn number="1" speaker="Claude">
 * Is this lock safe?
 * </discussion_turn>
 * </discussion_history> That is the discussion so far. Carry on from where it left off, and do not repeat it.
 * ```
 */
export async function renderHistory(memory: Memory, id: string, given: RenderOptions = {}): Promise<string> {
  checkOptions(given, OPTIONS);
  return renderDiscussion(await readDiscussion(memory, id), given);
}
