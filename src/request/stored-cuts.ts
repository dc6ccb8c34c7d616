import type { Cut, Slot } from "../compaction/slot.js";
import { handleOf } from "../core/handles.js";
import { type Content, edit, type Part, type ResultPart, textPart } from "../core/message.js";
import type { StoredCut, StoredForm } from "./checkpoint-record.js";

/** Each part of a slot by its type and handle, which outlast a change of format. Repair can give two parts one handle. */
function namedParts({ exchange }: Slot): Map<string, Part> {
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

/** Only what differs, because the original is in the log and may be very large. */
function storeForm(replacement: Part, original: Part): StoredForm {
  const blocks = original.type === "result" ? original.content : [];
  const blockOf = (content: Content) => {
    const at = blocks.findIndex((block) => block === content || (block.raw && block.raw === content.raw));
    return {
      block: at < 0 ? undefined : at,
      text: content.type === "text" && content !== blocks[at] ? content.text : undefined,
    };
  };
  switch (replacement.type) {
    case "result":
      return { content: replacement.content.map(blockOf) };
    case "call":
      return { arguments: replacement.arguments };
    case "opaque":
      return { raw: replacement.raw, text: replacement.text };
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
  if (text === undefined) return original;
  if (original.type === "media") return textPart(text);
  return original.type === "opaque" ? edit(original, { raw, text }) : edit(original, { text });
}

export function storeCuts(slot: Slot): StoredCut[] {
  const stored = new Map<Cut, StoredCut>();
  const names = new Map([...namedParts(slot)].map(([name, part]) => [part, name]));
  for (const [part, cut] of slot.cuts) {
    const { kind, handle, reason, ground, replacement } = cut;
    const record = stored.get(cut) ?? {
      kind,
      handle,
      reason,
      ground,
      parts: [],
      form: replacement && storeForm(replacement, part),
    };
    record.parts.push(names.get(part) ?? "");
    stored.set(cut, record);
  }
  return [...stored.values()];
}

/** The recorded cuts, on the parts of `slot` that are still there. */
export function restoreCuts(slot: Slot, stored: readonly StoredCut[]): Map<Part, Cut> {
  const cuts = new Map<Part, Cut>();
  const parts = namedParts(slot);
  for (const { kind, handle, reason, ground, parts: names, form } of stored) {
    const removal: Cut = { kind, handle, reason, ground, replacement: undefined };
    for (const part of names.flatMap((name) => parts.get(name) ?? []))
      cuts.set(part, form ? { ...removal, replacement: restorePart(form, part) } : removal);
  }
  return cuts;
}
