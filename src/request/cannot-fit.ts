import { isPinned } from "../compaction/keep.js";
import { findExceededLimit } from "../compaction/media-limits.js";
import type { PlanSettings } from "../compaction/settings.js";
import { tokensOf } from "../compaction/slot.js";
import type { PlanState } from "../compaction/state.js";
import { ThreadfoldError } from "../core/errors.js";
import { handleOf } from "../core/handles.js";
import { isFromUser } from "../core/message.js";
import { formatCount } from "../core/text.js";

export function promptTooLarge(fixedTokens: number, budget: number): ThreadfoldError {
  return new ThreadfoldError(
    "cannot_fit",
    `The system prompt and tools take ${formatCount(fixedTokens)} tokens, but the budget is ${formatCount(budget)}. ` +
      "Raise the budget, shorten the prompt or send fewer tools.",
  );
}

export function tailTooLarge(tailTokens: number, room: number): ThreadfoldError {
  return new ThreadfoldError(
    "cannot_fit",
    `The tail takes ${formatCount(tailTokens)} tokens, but the budget leaves ${formatCount(room)} after the system prompt and tools. Shorten the tail or raise the budget.`,
  );
}

function explainCause(state: PlanState, settings: PlanSettings): string {
  const { meter, policy, room } = settings;
  const pinned = state.slots.filter((slot) => isPinned(slot, policy));
  if (tokensOf(pinned) > room / 2)
    return `Pinned messages take ${formatCount(tokensOf(pinned))}. Raise the budget or pin less.`;
  const parts = state.slots.flatMap(({ messages }) =>
    messages.flatMap((message) => message.parts.map((part) => ({ message, part }))),
  );
  const [largest] = parts.sort((a, b) => meter.part(b.part) - meter.part(a.part));
  if (!largest) return "Raise the budget.";
  const { message, part } = largest;
  const what =
    part.type === "opaque"
      ? `the provider's own ${part.label}, which cannot be edited`
      : part.signature !== undefined
        ? "a signed block, which cannot be edited"
        : isFromUser(message)
          ? "the latest user message"
          : "part of the newest exchange";
  return `The largest piece is ${handleOf(message, part)}, ${what}, at ${formatCount(meter.part(part))} tokens. Raise the budget.`;
}

/** The error for a context that is still too large after every allowed cut. It names what takes the space. */
export function contextTooLarge(state: PlanState, settings: PlanSettings, budget: number): ThreadfoldError {
  const limit = findExceededLimit(state.load, state.tokens, settings);
  const message =
    state.tokens <= settings.room && limit
      ? `The request has images or files that cannot be cut, and ${limit}. Pin fewer messages, or send fewer files.`
      : `What must be kept takes ${formatCount(state.tokens)} tokens, but the budget of ${formatCount(budget)} leaves ` +
        `${formatCount(settings.room)} after the system prompt and tools. ${explainCause(state, settings)}`;
  return new ThreadfoldError("cannot_fit", message);
}
