import { findSizeCap } from "../clip/size-cap.js";
import { handleOf, rangeHandle } from "../core/handles.js";
import { matchCalls } from "../core/match-calls.js";
import {
  edit,
  findProgram,
  isCall,
  isFromUser,
  isMedia,
  isReasoning,
  isResult,
  isText,
  type Message,
  type Part,
  textOf,
  textPart,
} from "../core/message.js";
import { sum } from "../core/sum.js";
import { head, plural } from "../core/text.js";
import type { Output } from "../tools/outputs.js";
import { clipPart, isClippable, smallestForm } from "./clip-part.js";
import { seqRange } from "./exchange.js";
import type { PlanSettings } from "./settings.js";
import { type Cut, listOutputs, type Slot, shown, withCuts, withoutParts } from "./slot.js";

/** A user's text is never clipped to fewer characters than this. */
const USER_KEEP_CHARS = 200;

/** The tokens of a part that is clipped down to its marker, not counting the part's own overhead. */
const MARKER_TOKENS = 24;

/** Outputs are clipped to this before anything that the user or the model wrote is touched. */
const USEFUL_OUTPUT_TOKENS = 200;

interface SizedPart {
  readonly part: Part;
  readonly handle: string;
  readonly size: number;
  /** The fewest tokens that the part can be clipped to. */
  readonly floor: number;
  readonly isUsers: boolean;
  readonly keepChars?: number;
}

function sizeParts(slot: Slot, { meter }: PlanSettings): SizedPart[] {
  const marker = Math.max(MARKER_TOKENS, meter.text("\n[… 1,000,000 characters clipped from #1000.1]\n"));
  return slot.exchange.messages.flatMap((message) =>
    message.parts.flatMap((part) => {
      const current = shown(slot, part);
      if (!current) return [];
      const size = meter.part(current);
      const keepChars = isFromUser(message) && isText(part) ? USER_KEEP_CHARS : undefined;
      const least: Part = isCall(part)
        ? { ...part, arguments: "" }
        : isResult(part)
          ? { ...part, content: [] }
          : textPart(isText(part) ? head(part.text, keepChars ?? 0) : "");
      const stub = smallestForm(part);
      const floor =
        isClippable(part) && size > marker
          ? Math.min(size, stub ? meter.part(stub) : meter.part(least) + marker)
          : size;
      return [{ part, handle: handleOf(message, part), size, floor, isUsers: message.role === "user", keepChars }];
    }),
  );
}

/**
 * Groups the parts that can be removed together: a call with its results and its reasoning item, or a single part of a
 * user message.
 */
function groupRemovable({ exchange }: Slot, items: readonly SizedPart[]): SizedPart[][] {
  const owners = new Map<Part, Part>(matchCalls(exchange.messages));
  for (const [at, { parts }] of exchange.messages.entries()) {
    const [only, next] = [parts.length === 1 ? parts[0] : undefined, exchange.messages[at + 1]?.parts[0]];
    if (only && isReasoning(only) && next && isCall(next)) owners.set(only, next);
  }
  const needed = new Set(items.flatMap(({ part }) => (part.needs ?? []).map(({ id }) => id)));
  // The user's request is usually in their first text or their last, so those two stay.
  const words = items.filter(({ keepChars }) => keepChars !== undefined);
  const units = new Map<Part, SizedPart[]>();
  for (const item of items) {
    const key = owners.get(item.part) ?? item.part;
    const mayGo = isCall(key)
      ? !needed.has(key.id) && !findProgram(key)
      : item.isUsers && !isResult(key) && isClippable(key) && item !== words[0] && item !== words.at(-1);
    if (mayGo) units.set(key, [...(units.get(key) ?? []), item]);
  }
  return [...units.values()];
}

/** Removes the middle of an exchange that has so many parts that they would not fit even as markers. */
function removeMiddle(
  slot: Slot,
  items: readonly SizedPart[],
  maxTokens: number,
): { cuts: Map<Part, Cut>; note?: string } {
  const cuts = new Map<Part, Cut>();
  const sumFloors = (unit: readonly SizedPart[]): number => sum(unit, (item) => item.floor);
  if (sumFloors(items) <= maxTokens) return { cuts };
  // Keep the first call, which carries Gemini's signature, and the last result, which ends the request.
  const middle = groupRemovable(slot, items).slice(1, -1);
  let spare = maxTokens / 2 - (sumFloors(items) - sum(middle, sumFloors));
  const firstGone = middle.findIndex((unit) => {
    spare -= sumFloors(unit);
    return spare < 0;
  });
  const gone = firstGone < 0 ? [] : middle.slice(firstGone);
  if (gone.length === 0) return { cuts };
  const { from, to } = seqRange(slot.exchange);
  const handle = rangeHandle(from, to);
  const what =
    slot.exchange.kind === "user" ? plural(gone.length, "part") : `${plural(gone.length, "call")} with results`;
  const cut: Cut = { kind: "clip", handle, reason: `too many to fit (${what} removed)`, replacement: undefined };
  for (const { part } of gone.flat()) cuts.set(part, cut);
  return { cuts, note: `[… ${what} clipped from ${handle}]` };
}

function withNote(part: Part, note: string): Part {
  if (isResult(part))
    return edit(part, {
      content: [textPart(`${textOf(part.content)}\n${note}`), ...part.content.filter((inner) => !isText(inner))],
    });
  return isText(part) ? edit(part, { text: `${part.text}\n${note}` }) : textPart(note);
}

/** Brings one exchange within `maxTokens`, or as near as it can go. Its largest outputs are clipped first. */
export function squeeze(slot: Slot, maxTokens: number, reason: string, settings: PlanSettings): Slot {
  if (slot.tokens <= maxTokens) return slot;
  const { meter, policy } = settings;
  const all = sizeParts(slot, settings);
  const { cuts, note } = removeMiddle(slot, all, maxTokens);
  const items = all.filter(({ part }) => !cuts.has(part));
  const unclipped = slot.tokens - sum(all, (item) => item.size);
  const available = maxTokens - unclipped - (note ? meter.text(note) + 2 : 0);

  const outputs = new Map<Part, Output>(listOutputs(slot, policy).map((output) => [output.result, output]));
  const outputsOnly = items.map((item) => {
    const isClippedFirst = isResult(item.part)
      ? !outputs.get(item.part)?.isProtected
      : item.part.type === "opaque" && !item.isUsers;
    return {
      ...item,
      floor: isClippedFirst ? Math.min(item.size, Math.max(item.floor, USEFUL_OUTPUT_TOKENS)) : item.size,
    };
  });
  const pieces = sum(outputsOnly, (item) => item.floor) <= available ? outputsOnly : items;
  const level = findSizeCap(pieces, available);
  for (const { part, handle, size, floor, keepChars } of pieces) {
    if (size <= Math.max(level, floor)) continue;
    const isPlain = outputs.get(part)?.activity.kind === "read";
    const cut = clipPart(part, { maxTokens: Math.max(level, floor), handle, reason, meter, isPlain, keepChars });
    if (cut.replacement && meter.part(cut.replacement) < size) cuts.set(part, cut);
  }

  const noteCarrier =
    note &&
    (items.findLast(({ part }) => isResult(part) && isClippable(part)) ??
      items.find(({ keepChars }) => keepChars) ??
      items.findLast(({ part }) => isMedia(part)));
  if (noteCarrier) {
    const current = cuts.get(noteCarrier.part)?.replacement ?? shown(slot, noteCarrier.part) ?? noteCarrier.part;
    cuts.set(noteCarrier.part, {
      kind: "clip",
      handle: noteCarrier.handle,
      reason,
      ...cuts.get(noteCarrier.part),
      replacement: withNote(current, note),
    });
  }
  return withCuts(slot, cuts, meter);
}

/** Clips each of a slot's unprotected outputs that is over `maxTokens`. */
export function clipOutputs(slot: Slot, maxTokens: number, reason: string, { meter, policy }: PlanSettings): Slot {
  if (slot.tokens <= maxTokens) return slot;
  const cuts = new Map<Part, Cut>();
  for (const { result, handle, activity, isProtected } of listOutputs(slot, policy)) {
    const current = shown(slot, result);
    const limit = maxTokens + meter.part({ ...result, content: [textPart("")] });
    if (isProtected || !current || meter.part(current) <= limit) continue;
    const cut = clipPart(result, { maxTokens: limit, handle, reason, meter, isPlain: activity.kind === "read" });
    if (cut.replacement && meter.part(cut.replacement) < meter.part(current)) cuts.set(result, cut);
  }
  return withCuts(slot, cuts, meter);
}

/** Keeps only the user's own text, in an exchange where it came along with tool results. */
export function onlyUserWords(slot: Slot, { meter }: PlanSettings): Slot {
  const isLeftOut = (part: Part, message: Message): boolean => !isFromUser(message) || isResult(part);
  return withoutParts(slot, isLeftOut, "only the user's words in it fit", meter);
}
