import { compact, withSlots } from "../compaction/compact.js";
import type { Exchange } from "../compaction/exchange.js";
import { newestIn } from "../compaction/keep.js";
import { admit } from "../compaction/planner.js";
import type { PlanSettings } from "../compaction/settings.js";
import type { PlanState } from "../compaction/state.js";
import { type Message, textPart } from "../core/message.js";
import { unexpected } from "../formats/expect.js";
import { newestSeq } from "../log/index.js";
import type { AnyThread } from "../threads/index.js";
import { type CutEntry, cutsBetween, cutsInState, reasonToFold } from "./trail.js";
import { tokensBeforeDue, type View, withView } from "./view.js";

export interface Impact {
  /**
   * Whether the next request would be compacted, because of the added tokens or because a compaction is already due.
   */
  readonly willCompact: boolean;
  /** The thread's budget. */
  readonly budget: number;
  /** The tokens of the request with the addition, before any new cuts. */
  readonly tokensBefore: number;
  /** An estimate of the tokens that would be sent. */
  readonly tokensAfter: number;
  /** An estimate of what would be cut. A cut to the addition itself has the thread's next seq as its handle. */
  readonly cuts: readonly CutEntry[];
}

const FILLER = "and then some more of what was said.\n";

/** An addition larger than this many times the room is clipped to the same size, so the filler can stop there. */
const MAX_ROOMS = 1.5;

/**
 * Makes filler text to represent the added tokens: a user message if the last reply is finished, and otherwise a tool
 * output.
 */
function makeFiller({ slots }: PlanState, seq: number, tokens: number, { meter, room }: PlanSettings): Exchange {
  const lineTokens = meter.text(FILLER.repeat(100)) / 100;
  const content = [textPart(FILLER.repeat(Math.ceil(Math.min(tokens, MAX_ROOMS * room) / lineTokens)))];
  const isUsers = (newestIn(slots)?.messages.at(-1)?.role ?? "assistant") === "assistant";
  const message: Message = isUsers
    ? { seq, role: "user", parts: content }
    : { seq, role: "tool", parts: [{ type: "result", id: "", content, isError: false }] };
  return { kind: isUsers ? "user" : "reply", messages: [message] };
}

async function estimateImpact(view: View, given: number): Promise<Impact> {
  const { branch, due, planned } = view;
  const { plan } = planned;
  const { budget, tokensAfter: reported } = planned.report;
  const exchange = makeFiller(plan, newestSeq(branch.head) + 1, given, planned.history.settings);
  const slot = admit(exchange, { position: plan.slots.at(-1)?.position ?? 0 }, planned.history.settings);
  // The policy may clip an output as it arrives.
  const tokens = slot.cuts.size > 0 ? slot.tokens : given;
  const drift = Math.max(0, reported - planned.tokens);
  const dueCuts = due.flatMap(({ cuts }) => cuts);
  const terms = { budget, tokensBefore: tokensBeforeDue(view) + tokens };
  const uncut = planned.tokens + drift + tokens;
  if (uncut <= budget) return { willCompact: due.length > 0, ...terms, tokensAfter: uncut, cuts: dueCuts };

  const { before, settings } = await planned.startCut();
  const room = Math.max(1, settings.room - drift);
  const grown = withSlots(before, [...before.slots, slot], settings);
  const after = compact({ ...grown, tokens: Math.max(grown.tokens, room + 1) }, { ...settings, room });
  const reason = reasonToFold({ cause: "overflow", tokensBefore: before.tokens + tokens, room });
  return {
    willCompact: true,
    ...terms,
    tokensAfter: planned.tokens - before.tokens + after.tokens,
    cuts: [...dueCuts, ...cutsBetween(cutsInState(before), cutsInState(after), reason)],
  };
}

/**
 * Predicts whether adding `tokens` more tokens would cause a compaction. Returns the answer, with estimates of the
 * request's size and of what would be cut. It changes nothing.
 *
 * @throws {ThreadfoldError} `invalid_input` if `tokens` is not a whole number, `invalid_config` if the thread has no
 * budget, or `cannot_fit` if no request can meet the budget.
 *
 * @example
 * ```ts
 * import { openMemory } from "threadfold";
 * import { predictImpact } from "threadfold/insight";
 *
 * const memory = await openMemory();
 * const thread = await memory.createThread({ budget: 8000 });
 * for (let day = 1; day <= 30; day++)
 *   await thread.append([
 *     { role: "user", content: `What about day ${day}?` },
 *     { role: "assistant", content: `Day ${day} is planned.` },
 *   ]);
 * console.log((await predictImpact(thread, 1000)).willCompact, (await predictImpact(thread, 7500)).willCompact);
 * ```
 * ```text
 * false true
 * ```
 */
export async function predictImpact(thread: AnyThread, tokens: number): Promise<Impact> {
  if (!Number.isSafeInteger(tokens) || tokens < 0)
    throw unexpected(tokens, "The number of tokens", "Give a whole number, zero or more.");
  return withView(thread, (view) => estimateImpact(view, tokens), { needsBudget: true });
}
