import { handleOf } from "../../core/handles.js";
import { isObject, toJsonText, tryParseJson } from "../../core/json.js";
import {
  type CallPart,
  edit,
  isMedia,
  isResult,
  type Message,
  mapParts,
  type Part,
  textPart,
} from "../../core/message.js";
import { longestSide } from "../../core/pixels.js";
import { userSideRole } from "../parts.js";
import type { Rules } from "../rules.js";
import { createReplacer, type Repair, repairAt } from "./repair.js";
import { repairErased } from "./repair-erased.js";

const isBlank = (part: Part): boolean =>
  part.type === "text" && part.signature === undefined && part.text.trim() === "";

function replaceHugeImages(message: Message, { maxSidePixels }: Rules, repairs: Repair[]): Message {
  if (!maxSidePixels) return message;
  const isHuge = (part: Part): boolean => isMedia(part) && longestSide(part) > maxSidePixels;
  return mapParts(message, (part) => {
    if (!(isResult(part) ? part.content.some(isHuge) : isHuge(part))) return part;
    const note = textPart(`[image removed from ${handleOf(message, part)}]`);
    const repaired = isResult(part)
      ? edit(part, { content: part.content.map((inner) => (isHuge(inner) ? note : inner)) })
      : { ...note, handle: part.handle };
    const fault = `the provider takes no image over ${maxSidePixels} pixels`;
    repairs.push({ ...repairAt(message, part, fault, "put a note in its place"), removed: [part], added: [repaired] });
    return repaired;
  });
}

/** The fields in which Converse and Anthropic put a cache marker. */
const CACHE_FIELDS = ["cachePoint", "cache_control"];

/** Moves the cache marker of each blank text to the part before it, which ends the same prefix once the blank has gone. */
function withMarkersOffBlanks(message: Message): Message {
  const marked = new Map<Part, Part>();
  for (const [at, part] of message.parts.entries()) {
    const field = isBlank(part) ? CACHE_FIELDS.find((key) => part.raw?.[key] != null) : undefined;
    const before = field ? message.parts.slice(0, at).findLast((one) => !isBlank(one)) : undefined;
    if (field && before?.raw && before.type !== "reasoning")
      marked.set(before, { ...before, raw: { [field]: part.raw?.[field], ...before.raw } });
  }
  return marked.size > 0 ? mapParts(message, (part) => marked.get(part) ?? part) : message;
}

/** Repairs the faults that can be seen in one message alone. */
export function repairParts(original: Message, rules: Rules, repairs: Repair[]): Message {
  const replace = createReplacer(original, repairs);
  const hasContent = !original.parts.every(isBlank);
  const dropsBlanks =
    rules.refusesBlankText || (rules.refusesBlankReply && original.role === "assistant" && !hasContent);

  const sendable = replaceHugeImages(repairErased(original, rules, repairs), rules, repairs);
  const message = mapParts(dropsBlanks ? withMarkersOffBlanks(sendable) : sendable, (part) => {
    if (dropsBlanks && isBlank(part)) return original.raw ? replace(part, "text is blank", "dropped it") : undefined;
    if (part.type === "call") {
      const repaired = repairArguments(part, rules);
      return repaired
        ? replace(part, repaired.fault, "wrapped them in an object", edit(part, { arguments: repaired.text }))
        : part;
    }
    if (part.type !== "result") return part;
    if (part.raw?.content === null) return replace(part, "a result's content is null", "made it empty", edit(part, {}));
    if (
      !rules.refusesBlankText ||
      !part.content.some((inner) => isBlank(inner) && (inner.raw || part.content.length > 1))
    )
      return part;
    const content = part.content.filter((inner) => !isBlank(inner));
    return replace(part, "a result has a blank block", "dropped the block", edit(part, { content }));
  });
  if (message.role !== "user") return message;
  if (message.parts.length > 0) return message.edited ? { ...message, role: userSideRole(message.parts) } : message;

  // Dropping the user's turn would join the replies on either side of it.
  const parts = [textPart("[empty message]")];
  repairs.push({ ...repairAt(original, undefined, "a user message is empty", "put a note in it"), added: parts });
  return edit(message, { parts });
}

function repairArguments(call: CallPart, rules: Rules): { fault: string; text: string } | undefined {
  if (call.arguments === "" && !rules.needsObjectArguments) return undefined;
  const value = tryParseJson(call.arguments);
  if (value === undefined)
    return { fault: "a call's arguments are not JSON", text: toJsonText({ unparsed: call.arguments }) };
  if (isObject(value) || !rules.needsObjectArguments) return undefined;
  return { fault: "a call's arguments are not an object", text: toJsonText(value === null ? {} : { value }) };
}
