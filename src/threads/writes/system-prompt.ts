import { ThreadfoldError } from "../../core/errors.js";
import { textOf } from "../../core/message.js";
import { sum } from "../../core/sum.js";
import { quoted } from "../../core/text.js";
import { codecFor } from "../../formats/codecs.js";
import { readMessage } from "../../formats/request.js";
import { addMessages } from "../../log/add-messages.js";
import { modelIn } from "../../log/bodies.js";
import { Branch } from "../../log/branch.js";
import type { Draft } from "../../log/draft.js";
import { type Incoming, readBatch } from "../../log/incoming.js";
import type { Log } from "../../log/log.js";
import type { Hashable } from "../../log/path-hash.js";
import { recogniseErasedPrompt, replacePrompts } from "../../log/prompts.js";
import { loadPageCounts } from "../../tokens/document-pages.js";
import { meterFor } from "../../tokens/load-meter.js";

const read = (one: Hashable) => readMessage(codecFor(one.format), one.message, 1, "message");

/**
 * Gives the draft's branch these opening system messages. The last usage is adjusted by the difference in tokens, so
 * that it still applies.
 */
export async function changePrompts(log: Log, draft: Draft, prompts: readonly Incoming[]): Promise<void> {
  const replaced = await replacePrompts(log, draft, prompts);
  const { usage, body } = draft.place;
  if (!usage || replaced.length === 0) return;
  const { model = modelIn(await log.body(body)), format = "openai-chat" } = draft.head.settings;
  const meter = await meterFor(model, format);
  const pairs = replaced.map(([old, fresh]) => [read(old), read(fresh)] as const);
  await loadPageCounts(pairs.flat());
  const added = sum(pairs, ([old, fresh]) => meter.message(fresh) - meter.message(old));
  // If most of what the provider counted is gone, our error in counting it would outweigh the rest.
  const inputTokens = usage.inputTokens + added;
  draft.setPlace({ usage: inputTokens > usage.inputTokens / 2 ? { ...usage, inputTokens } : undefined });
}

/** Makes `text` the first message of the current branch. A message that it replaces keeps its role, seq and metadata. */
export function setSystemPrompt(log: Log, text: string): Promise<void> {
  return log.commit(async (draft) => {
    const [old] = await new Branch(log, draft.head).records(1);
    if (old && draft.place.path.promptLength === 0)
      throw new ThreadfoldError(
        "invalid_input",
        `The thread ${quoted(log.id)} does not start with a system message, so there is none to replace. Put the prompt in the body, if the format has a field for it, or append a system message.`,
      );
    if (old && textOf(read(old).parts) === text) return;
    const { messages } = readBatch({ role: old?.message.role ?? "system", content: text }, undefined);
    const prompts = await Promise.all(
      messages.map((one) => recogniseErasedPrompt(log, draft.head, { ...one, metadata: old?.metadata })),
    );
    if (old) await changePrompts(log, draft, prompts);
    else addMessages(draft, prompts, await log.erasures(draft.head));
  });
}
