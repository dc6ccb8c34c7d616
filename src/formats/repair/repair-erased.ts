import { ERASED } from "../../core/erase-text.js";
import { objectOf, stringsIn } from "../../core/json.js";
import { edit, isMedia, isReasoning, type Message, mapParts, type Part, textPart } from "../../core/message.js";
import { hasItemId, isErasedSignature, unsign, withoutItemId } from "../erase/signatures.js";
import type { Rules } from "../rules.js";
import { createReplacer, dropped, type Repair } from "./repair.js";

function isErasedMedia(part: Part): boolean {
  if (!isMedia(part)) return false;
  const source = part.data ?? part.url;
  return source === undefined ? stringsIn(part.raw).includes(ERASED) : source.includes(ERASED);
}

/** Whether a provider's own part was erased, or lost a file or an encrypted field that it cannot do without. */
export function isErasedOpaque(part: Part): boolean {
  if (part.type !== "opaque") return false;
  const { raw = {}, signature, media } = part;
  const fields = [raw.erased, raw.result, objectOf(raw.output).image_url];
  return fields.includes(ERASED) || isErasedSignature(signature) || media.some(isErasedMedia);
}

const noteFor = (part: Part) => ({ ...textPart(ERASED), handle: part.handle });

const lostSignature = (part: Part, needsSignature: boolean): boolean =>
  isErasedSignature(part.signature) ||
  (needsSignature &&
    isReasoning(part) &&
    (part.raw?.type === "thinking" || "reasoningContent" in objectOf(part.raw)) &&
    !part.signature &&
    part.text.includes(ERASED));

/** Anthropic accepts a reply's thinking only if the reply opens with thinking. */
function dropDisplacedThinking(message: Message, repairs: Repair[]): Message {
  const [first] = message.parts;
  if (first?.type !== "text" || first.text !== ERASED) return message;
  return mapParts(message, (part) => {
    if (!isReasoning(part)) return part;
    repairs.push(dropped(message, part, "thinking follows thinking that was erased"));
    return undefined;
  });
}

/** Repairs the parts of one message in which a file or a signature was erased. */
export function repairErased(original: Message, rules: Rules, repairs: Repair[]): Message {
  const replace = createReplacer(original, repairs);
  const isForAnthropic = rules.refusesJoinedReasoning;
  let lostItemId = false;
  let message = mapParts(original, (part) => {
    if (isErasedMedia(part) || (original.role === "user" && isErasedOpaque(part)))
      return replace(part, "a file was erased", "put a note in its place", noteFor(part));
    if (part.type === "result" && part.content.some(isErasedMedia)) {
      const content = part.content.map((inner) => (isErasedMedia(inner) ? textPart(ERASED) : inner));
      return replace(part, "a file was erased", "put a note in its place", edit(part, { content }));
    }
    // Other parts depend on opaque parts and on whole Responses items, so `repairLinks` and the Responses codec repair
    // those.
    if (part.type === "opaque" || part.raw === original.raw || !lostSignature(part, isForAnthropic)) return part;
    lostItemId ||= hasItemId(part.raw);
    const fault = "a signature was erased";
    if (!isReasoning(part))
      return replace(part, fault, "removed it", { ...part, signature: undefined, raw: part.raw && unsign(part.raw) });
    return isForAnthropic
      ? replace(part, fault, "put a note in place of the thinking", noteFor(part))
      : replace(part, fault, "dropped the reasoning");
  });
  if (lostItemId) message = mapParts(message, (part) => (part.raw ? { ...part, raw: withoutItemId(part.raw) } : part));
  return isForAnthropic ? dropDisplacedThinking(message, repairs) : message;
}
