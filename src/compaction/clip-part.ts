import { clipText } from "../clip/clip-text.js";
import { isList, isObject, objectOf, toJsonText, tryParseJson } from "../core/json.js";
import {
  type CallPart,
  type Content,
  edit,
  findProgram,
  isText,
  type OpaquePart,
  type Part,
  type ResultPart,
  textOf,
  textPart,
} from "../core/message.js";
import { sum } from "../core/sum.js";
import { formatCount } from "../core/text.js";
import { isSealedField, opaquePart, textOfMedia, withJson } from "../formats/parts.js";
import type { Meter } from "../tokens/meter.js";
import type { Cut } from "./slot.js";

interface PartLimit {
  readonly maxTokens: number;
  readonly handle: string;
  readonly reason: string;
  readonly meter: Meter;
  readonly isPlain?: boolean;
  readonly keepChars?: number;
}

/** A result's images are dropped if they would leave its text less than this many tokens. */
const MIN_TEXT_TOKENS = 100;

/** A shorter string in an opaque part is never clipped, because it may be an id, a title or a link. */
const MIN_OPAQUE_CHARS = 200;

export const placeholder = (part: Content, handle: string): Content =>
  textPart(`[${part.type === "media" ? part.kind : "content"} removed from ${handle}]`);

/**
 * For a result that is a list of tool references or search results, the leading items that fit. Such a list cannot
 * contain a note.
 */
function takeLeadingItems(result: ResultPart, { maxTokens, meter }: PartLimit): Content[] {
  if (!result.content.every(({ type, provides }) => type === "opaque" && provides?.length)) return [];
  let left = maxTokens - meter.part({ ...result, content: [] });
  return result.content.filter((part) => {
    left -= meter.part(part);
    return left >= 0;
  });
}

function clipResult(result: ResultPart, limit: PartLimit): [Part, string] {
  const { maxTokens, handle, meter, isPlain } = limit;
  const found = takeLeadingItems(result, limit);
  if (found.length > 0)
    return [edit(result, { content: found }), `the first ${found.length} of ${result.content.length}`];
  const text = textOf(result.content);
  const files = result.content.filter((part) => !isText(part));
  const overheadTokens = meter.part({ ...result, content: [textPart("")] });
  const textTokens = meter.part(result) - meter.part({ ...result, content: files });
  const keepsFiles = sum(files, meter.part) + overheadTokens + Math.min(textTokens, MIN_TEXT_TOKENS) <= maxTokens;
  const others = keepsFiles ? files : files.slice(0, 1).map((part) => placeholder(part, handle));
  const available = maxTokens - overheadTokens - sum(others, meter.part);
  const clipped =
    textTokens <= available
      ? { text, type: "media" }
      : clipText(text, { maxTokens: available, count: meter.text, handle, isPlain });
  // Reuse the last text block, because it may carry a cache marker.
  const block = result.content.findLast(isText);
  return [
    edit(result, { content: [...(block && text ? [edit(block, { text: clipped.text })] : []), ...others] }),
    clipped.type,
  ];
}

/**
 * Replaces each long value entirely. A model that sees the start of an argument and a marker copies both into its next
 * call.
 */
function clipArguments(call: CallPart, { maxTokens, handle, meter }: PartLimit): Part {
  const input = tryParseJson(call.arguments);
  const note = (chars: number) => `[${formatCount(chars)} characters removed from ${handle}]`;
  const capped = (value: unknown, chars: number): unknown => {
    const { length } = toJsonText(value);
    return length <= chars ? value : isList(value) ? [note(length)] : note(length);
  };
  if (isObject(input)) {
    for (let chars = 4 * maxTokens; chars >= 50; chars /= 2) {
      const entries = Object.entries(input).map(([key, value]) => [key, capped(value, chars)]);
      const text = toJsonText(Object.fromEntries(entries));
      if (text.length > 8 * maxTokens) continue;
      const shorter = edit(call, { arguments: text });
      if (meter.part(shorter) <= maxTokens) return shorter;
    }
  }
  return edit(call, { arguments: toJsonText({ input: note(call.arguments.length) }) });
}

/** Matches an id, a link or base64, which is useless once clipped. */
const UNBROKEN = /^[\w+/=.,:;%&?#~-]*$/;

/** Encrypted items cannot be clipped, so a list of them keeps as many as fit, and at least one. */
function trimEncryptedItems(items: readonly unknown[], maxTokens: number, meter: Meter): readonly unknown[] {
  let left = maxTokens;
  return items.filter((item, at) => {
    if (!Object.keys(objectOf(item)).some(isSealedField)) return true;
    left -= meter.part(opaquePart(objectOf(item)));
    return left >= 0 || at === 0;
  });
}

/** Clips the long texts in a part whose shape only its provider knows, and leaves the shape alone. */
function clipOpaque(part: OpaquePart, { maxTokens, handle, meter }: PartLimit): Part {
  const capped = (value: unknown, tokens: number): unknown => {
    if (isList(value)) return trimEncryptedItems(value, tokens, meter).map((item) => capped(item, tokens));
    if (isObject(value))
      return Object.fromEntries(
        Object.entries(value).map(([key, inner]) => [key, isSealedField(key) ? inner : capped(inner, tokens)]),
      );
    const isLongText =
      typeof value === "string" &&
      value.length > MIN_OPAQUE_CHARS &&
      !UNBROKEN.test(value) &&
      meter.text(value) > tokens;
    return isLongText ? clipText(value, { maxTokens: tokens, count: meter.text, handle }).text : value;
  };
  for (let tokens = maxTokens * 0.9; ; tokens /= 2) {
    const shorter = withJson(part, objectOf(capped(part.raw, Math.floor(tokens))));
    if (meter.part(shorter) <= maxTokens) return shorter;
    if (tokens < 20) return smallestForm(part) ?? shorter;
  }
}

/** The smallest valid form of an opaque part, if its format defines one. */
export const smallestForm = (part: Part): Part | undefined =>
  part.type === "opaque" && part.stub ? withJson(part, part.stub) : undefined;

/**
 * Three kinds of part cannot be clipped: a signed part, an opaque part that is not editable, and a part that a running
 * program needs.
 */
export function isClippable(part: Part): boolean {
  if (findProgram(part)) return false;
  if (part.type !== "opaque") return part.signature === undefined;
  return part.editable === true && (part.signature === undefined || part.stub !== undefined);
}

/** Shortens one clippable part to `maxTokens`, or as near as it can go. */
export function clipPart(part: Part, limit: PartLimit): Cut {
  const { maxTokens, handle, meter, keepChars } = limit;
  const cut = (replacement: Part, what: string): Cut => ({
    kind: "clip",
    handle,
    replacement,
    reason: `${limit.reason} (${what})`,
  });
  switch (part.type) {
    case "result":
      return cut(...clipResult(part, limit));
    case "call":
      return cut(clipArguments(part, limit), "arguments");
    case "text":
    case "reasoning": {
      const available = maxTokens - meter.part({ ...part, text: "" });
      const { text, type } = clipText(part.text, {
        maxTokens: available,
        count: meter.text,
        handle,
        keepChars,
        isPlain: true,
      });
      return cut(edit(part, { text }), type);
    }
    case "opaque":
      return cut(clipOpaque(part, limit), part.label);
    case "media": {
      const text = textOfMedia(part);
      return text === undefined ? cut(placeholder(part, handle), "media") : clipPart(textPart(text), limit);
    }
  }
}
