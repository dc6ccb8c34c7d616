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
  /** The next request would be cut, because of these tokens or because that is due already. */
  readonly willCompact: boolean;
  readonly budget: number;
  /** Of the request with the tokens added, and nothing more cut. */
  readonly tokensBefore: number;
  /** About what would be sent. */
  readonly tokensAfter: number;
  /** About what would go. The added tokens themselves have the thread's next seq. */
  readonly cuts: readonly CutEntry[];
}

const FILLER = "and then some more of what was said.\n";

/** Whatever is larger than this many rooms is clipped alike. */
const MAX_ROOMS = 1.5;

/** The user's message if the last reply is finished, and otherwise a tool's output. */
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
 * Whether `tokens` more would bring a compaction, and about what that would cut.
 *
 * @throws {ThreadfoldError} `invalid_config` if the thread has no budget.
 */
export async function predictImpact(thread: AnyThread, tokens: number): Promise<Impact> {
  if (!Number.isSafeInteger(tokens) || tokens < 0)
    throw unexpected(tokens, "The number of tokens", "Give a whole number, zero or more.");
  return withView(thread, (view) => estimateImpact(view, tokens), { needsBudget: true });
}
