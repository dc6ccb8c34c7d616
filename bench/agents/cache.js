// A prompt cache that never expires. It shares no code with the product.
import { createHash } from "node:crypto";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { textIn } from "../../test/support/texts.js";

/** Anthropic looks for a hit this many blocks back from each marker. */
const LOOKBACK_BLOCKS = 20;

/** Claude's tokenizer is not public. On code, its newer models count about this many tokens for each of o200k's. */
const CLAUDE_RATIO = 1.6;

const asBlocks = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));

const BLOCKS = {
  anthropic: ({ tools = [], system, messages }) => [
    ...tools.filter((tool) => !tool.defer_loading),
    // Claude Code's billing line is no part of the prompt.
    ...asBlocks(system).filter(({ text }) => !text.startsWith("x-anthropic-billing-header:")),
    ...messages.flatMap(({ role, content }) => asBlocks(content).map((block) => ({ role, ...block }))),
  ],
  "openai-responses": ({ tools = [], instructions = "", input }) => [
    { tools, instructions },
    ...input.map(({ id, internal_chat_message_metadata_passthrough, ...item }) => item),
  ],
};

/** Returns a function that counts a request's tokens, and how many of them an earlier request left in the cache. */
export function createCache() {
  const [written, counts] = [new Set(), new Map()];
  return (format, body) => {
    let [hash, tokens] = [body.model, 0];
    const prefixes = BLOCKS[format](body).map(({ cache_control, ...block }) => {
      const text = JSON.stringify(block);
      if (!counts.has(text)) counts.set(text, countTokens(textIn(block)));
      hash = createHash("sha256").update(hash).update(text).digest("hex");
      tokens += Math.round(counts.get(text) * (format === "anthropic" ? CLAUDE_RATIO : 1));
      // OpenAI caches every start of a request, and Anthropic only those that end at a marker.
      return { hash, tokens, isMarked: format !== "anthropic" || cache_control !== undefined };
    });
    const isInReach = (at) => prefixes.slice(at, at + LOOKBACK_BLOCKS).some(({ isMarked }) => isMarked);
    const hit = prefixes.findLast((prefix, at) => written.has(prefix.hash) && isInReach(at));
    for (const prefix of prefixes) if (prefix.isMarked) written.add(prefix.hash);
    return { tokens, cached: hit?.tokens ?? 0 };
  };
}
