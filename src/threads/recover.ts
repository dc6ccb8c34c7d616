import { hasCode } from "../core/errors.js";
import { readRefusal } from "../formats/provider-errors.js";
import { type Ask, buildContext, previewContext } from "./context.js";
import { untilWon } from "./log.js";
import type { Window } from "./window.js";

/** The gentlest step. A compaction cuts well below its budget, so each step about halves the request. */
const SHRINK = 0.8;

/** Where the provider gives both its count and its limit, the new budget is this share of what they imply. */
const MARGIN = 0.9;

async function unlessTooLarge<T>(work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (hasCode(error, "cannot_fit")) return undefined;
    throw error;
  }
}

/** Lowers the budget after an overflow. `ask` is that of the request which the provider refused. */
export async function recoverFrom(error: unknown, window: Window, ask: Ask): Promise<boolean> {
  const refusal = readRefusal(error);
  if (refusal.kind !== "overflow") return false;
  const { log } = window;
  const head = await log.head();
  const refused = head.branch.count > 0 ? await unlessTooLarge(() => previewContext(window, head, ask)) : undefined;
  const { inputTokens, limitTokens } = refusal;
  const implied = limitTokens ? (MARGIN * limitTokens) / (inputTokens || (refused?.tokens ?? 1)) : SHRINK;
  for (const share of refused ? new Set([Math.min(implied, SHRINK), SHRINK]) : []) {
    const ceiling = Math.floor((refused?.tokens ?? 0) * share);
    const build = async () => buildContext(window, await log.head(), { ...ask, ceiling });
    if (await unlessTooLarge(() => untilWon(log.id, build))) return true;
  }
  // Cutting did not help, so the thread is not left with a budget that nothing fits in.
  await log.commit((draft) => {
    if (draft.head.ceiling !== undefined) draft.set({ ceiling: undefined });
  });
  return false;
}
