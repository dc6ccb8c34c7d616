import { rangeHandle } from "../core/handles.js";
import { type Message, mapParts, type Part } from "../core/message.js";
import { oncePer } from "../core/once.js";
import { sum } from "../core/sum.js";
import type { Meter } from "../tokens/meter.js";
import { type Output, outputsIn, type ToolPolicy } from "../tools/outputs.js";
import { type Exchange, seqRange } from "./exchange.js";

export const PRUNE_REASONS = ["duplicate", "superseded", "unimportant"] as const;

/** Why an output may be replaced by a stub. */
export type PruneReason = (typeof PRUNE_REASONS)[number];

/** What was done to one part, and why. */
export interface Cut {
  readonly kind: "clip" | "prune";
  readonly handle: string;
  readonly reason: string;
  /** Why the output was pruned. Present only if it was replaced by a stub. */
  readonly ground?: PruneReason;
  /** What is sent instead, or `undefined` if the part is removed. */
  readonly replacement: Part | undefined;
}

/** An exchange in the context, with the cuts that have been made in it. */
export interface Slot {
  readonly exchange: Exchange;
  /** Keyed by the exchange's original parts, so that a second cut starts from the whole text again. */
  readonly cuts: ReadonlyMap<Part, Cut>;
  readonly messages: readonly Message[];
  readonly tokens: number;
  /** The tokens in the conversation up to the end of this exchange. Age is measured in these tokens. */
  readonly position: number;
  /** The command that the previous reply wrote in its text, for agents that get their outputs back as user messages. */
  readonly answers?: string;
}

/** Maps each slot that stays to its form: the slot itself, or a copy with more cuts. */
export type Kept = Map<Slot, Slot>;

const NO_CUTS: ReadonlyMap<Part, Cut> = new Map();

export function toSlot(exchange: Exchange, start: number, answers: string | undefined, meter: Meter): Slot {
  const tokens = sum(exchange.messages, meter.message);
  return {
    exchange,
    cuts: NO_CUTS,
    messages: exchange.messages,
    tokens,
    position: start + tokens,
    answers,
  };
}

/** `part` as the model now sees it. */
export function shown({ cuts }: Slot, part: Part): Part | undefined {
  return cuts.has(part) ? cuts.get(part)?.replacement : part;
}

export function withCuts(slot: Slot, added: ReadonlyMap<Part, Cut>, meter: Meter): Slot {
  if (added.size === 0) return slot;
  const cut = { ...slot, cuts: new Map([...slot.cuts, ...added]) };
  const messages = slot.exchange.messages
    .map((message) => mapParts(message, (part) => shown(cut, part)))
    .filter((message) => message.parts.length > 0);
  return { ...cut, messages, tokens: sum(messages, meter.message) };
}

/** Removes the parts that `isLeftOut` picks from `slot`, and records that as a single cut. */
export function withoutParts(
  slot: Slot,
  isLeftOut: (part: Part, message: Message) => boolean,
  reason: string,
  meter: Meter,
): Slot {
  const { from, to } = seqRange(slot.exchange);
  const cut: Cut = { kind: "clip", handle: rangeHandle(from, to), reason, replacement: undefined };
  const parts = slot.exchange.messages.flatMap((message) => message.parts.filter((part) => isLeftOut(part, message)));
  return withCuts(slot, new Map(parts.map((part) => [part, cut])), meter);
}

export const tokensOf = (slots: Iterable<Slot>): number => sum(slots, (slot) => slot.tokens);

/** The original outputs of a slot, whatever has been cut from it. */
export const listOutputs = oncePer((slot: Slot, policy: ToolPolicy): readonly Output[] =>
  outputsIn(slot.exchange.messages, policy),
);
