// The budget for a user of `threadfold run` who gives none.
import { objectOf } from "../../core/json.js";
import { countTokens } from "../../fit/count-tokens.js";
import type { Envelope } from "../../formats/codec.js";
import { CODECS } from "../../formats/codecs.js";
import type { ModelCall } from "../../formats/endpoints/endpoint.js";
import { isSystemMessage } from "../../log/index.js";
import { knowsWindow } from "../../tokens/knows-window.js";
import { defaultBudget } from "../../tokens/models.js";

/**
 * Leaves about 65,000 tokens after an agent's prompt. docs/coding-agents.md has what recorded sessions cost at this
 * size.
 */
export const USUAL_BUDGET = 80_000;

/**
 * Agents get so many cache hits that a compaction must cut deeply to be worth rewriting the cache. At this share it
 * rewrites two thirds as many tokens as it frees. At `fit`'s default it would rewrite twice as many as it frees.
 */
export const CUT_TO = 0.4;

/** The least room beside the prompt and tools. The budget rises in steps, so that a small change does not move it. */
const LEAST_ROOM = 50_000;
const STEP = 20_000;

async function countPromptAndTools({ request, format, model }: ModelCall): Promise<number> {
  const { key, messages } = CODECS[format].history(request);
  const history: readonly unknown[] = Array.isArray(messages) ? messages : [];
  const end = history.findIndex((message) => !isSystemMessage(objectOf(message)));
  return (await countTokens({ ...request, [key]: history.slice(0, Math.max(0, end)) }, { format, model })).total;
}

/** The usual budget, but more beside a large prompt, and never more than the model takes. */
export async function chooseAgentBudget(call: ModelCall, envelope: Envelope, window?: number): Promise<number> {
  const wanted = Math.max(USUAL_BUDGET, Math.ceil(((await countPromptAndTools(call)) + LEAST_ROOM) / STEP) * STEP);
  const limits = { model: call.model ?? envelope.model, window, maxOutputTokens: envelope.maxOutputTokens };
  return (await knowsWindow(limits)) ? Math.min(wanted, await defaultBudget(limits)) : wanted;
}
