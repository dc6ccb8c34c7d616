import type { Exchange } from "../compaction/exchange.js";
import type { Cut, Slot } from "../compaction/slot.js";
import { groupBy } from "../core/group-by.js";
import { handleOf, parseHandle } from "../core/handles.js";
import { type Content, edit, type Part, type ResultPart, textPart } from "../core/message.js";
import { withJson } from "../formats/parts.js";
import type { Meter } from "../tokens/meter.js";
import type { StoredCut, StoredForm } from "./checkpoint-record.js";
import type { Route } from "./route.js";
import type { RequestSettings } from "./settings.js";

/**
 * Names each part of an exchange by its type and handle, which stay the same when the format changes. Repair can give
 * two parts the same handle, so repeats are numbered.
 */
function nameParts(exchange: Exchange): Map<string, Part> {
  const parts = new Map<string, Part>();
  const repeats = new Map<string, number>();
  for (const message of exchange.messages) {
    for (const part of message.parts) {
      const name = `${part.type} ${handleOf(message, part)}`;
      const count = repeats.get(name) ?? 0;
      repeats.set(name, count + 1);
      parts.set(count === 0 ? name : `${name} ${count}`, part);
    }
  }
  return parts;
}

/** Stores only what differs from the original, which is in the log already and may be very large. */
function storeForm(replacement: Part, original: Part): StoredForm {
  const blocks = original.type === "result" ? original.content : [];
  const storeBlock = (content: Content) => {
    const at = blocks.findIndex((block) => block === content || (block.raw && block.raw === content.raw));
    return {
      block: at < 0 ? undefined : at,
      text: content.type === "text" && content !== blocks[at] ? content.text : undefined,
    };
  };
  switch (replacement.type) {
    case "result":
      return { content: replacement.content.map(storeBlock) };
    case "call":
      return { arguments: replacement.arguments };
    case "opaque":
      return { raw: replacement.raw };
    case "text":
    case "reasoning":
      return { text: replacement.text };
    case "media":
      return {};
  }
}

function restoreContent({ content = [] }: StoredForm, original: ResultPart): Content[] {
  return content.flatMap(({ block: at, text }): Content | Content[] => {
    const block = at === undefined ? undefined : original.content[at];
    if (text === undefined) return block ?? [];
    return block?.type === "text" ? edit(block, { text }) : textPart(text);
  });
}

function restorePart(form: StoredForm, original: Part): Part {
  const { text, raw } = form;
  if (original.type === "result") return edit(original, { content: restoreContent(form, original) });
  if (original.type === "call") return edit(original, { arguments: form.arguments ?? original.arguments });
  if (original.type === "opaque") return raw ? withJson(original, raw) : original;
  if (text === undefined) return original;
  return original.type === "media" ? textPart(text) : edit(original, { text });
}

export function storeCuts(slot: Slot, meter: Meter): StoredCut[] {
  const stored = new Map<Cut, StoredCut & { tokens: number[] }>();
  const names = new Map([...nameParts(slot.exchange)].map(([name, part]) => [part, name]));
  for (const [part, cut] of slot.cuts) {
    const { kind, handle, reason, ground, replacement } = cut;
    const record = stored.get(cut) ?? {
      kind,
      handle,
      reason,
      ground,
      parts: [],
      tokens: [],
      form: replacement && storeForm(replacement, part),
    };
    record.parts.push(names.get(part) ?? "");
    record.tokens.push(meter.part(part));
    stored.set(cut, record);
  }
  return [...stored.values()];
}

export const storeCutsByMessage = (slot: Slot, meter: Meter): Map<number, StoredCut[]> =>
  groupBy(storeCuts(slot, meter), ({ handle }) => parseHandle(handle)?.from ?? 0);

const restored = new WeakSet<Cut>();

/**
 * Whether `cut` and its part's token count both came from a record, so that neither depends on the part's current
 * content.
 */
export const isRestored = (cut: Cut): boolean => restored.has(cut);

/**
 * Applies recorded cuts to the parts of `exchange` that still exist. Their recorded token counts are passed to `meter`.
 */
export function restoreCuts(exchange: Exchange, stored: readonly StoredCut[], meter?: Meter): Map<Part, Cut> {
  const cuts = new Map<Part, Cut>();
  const parts = nameParts(exchange);
  for (const { kind, handle, reason, ground, parts: names, tokens, form } of stored) {
    const removal: Cut = { kind, handle, reason, ground, replacement: undefined };
    for (const [at, name] of names.entries()) {
      const [part, count] = [parts.get(name), tokens?.[at]];
      if (!part) continue;
      const cut = form ? { ...removal, replacement: restorePart(form, part) } : removal;
      cuts.set(part, cut);
      if (!meter || count === undefined) continue;
      meter.remember(part, count);
      restored.add(cut);
    }
  }
  return cuts;
}

/** A recorded token count is valid for any request with the same key. */
export const countingKey = ({ destination: { codec, model } }: Route): string => `${codec.format} ${model ?? ""}`;

/** A recorded `maxToolOutputTokens` clip is valid for any request with the same key. */
export const clipKey = ({ route, policy }: Pick<RequestSettings, "route" | "policy">): string =>
  JSON.stringify([countingKey(route), policy.maxToolOutputTokens, policy.protectedTools, policy.toolKinds]);
