import { ERASED } from "../../core/erase-text.js";
import { type JsonObject, stringOf, without } from "../../core/json.js";
import { edit, type Message } from "../../core/message.js";
import { isForOtherVendor, type Target } from "../codec.js";
import { isErasedSignature } from "../erase/signatures.js";
import { findVendor } from "../model-names.js";
import { OPENAI_LIMITS } from "../openai-chat/rules.js";
import { type Repair, repairAt } from "../repair/repair.js";
import { BASE_RULES, FEWEST_RULES, type Rules } from "../rules.js";

const isOpenAiModel = (model: string): boolean => findVendor(model) === "openai";

export function rules(target: Target): Rules {
  if (isForOtherVendor(target, isOpenAiModel)) return { ...FEWEST_RULES, allowsLateResults: true };
  return { ...BASE_RULES, ...OPENAI_LIMITS, allowsLateResults: !target.converted, idPattern: "^.{1,64}$" };
}

/** Changes an item's own fields. An item that is not a message is also its one part. */
function patch(message: Message, change: (raw: JsonObject) => JsonObject): Message {
  const raw = change(message.raw ?? {});
  return edit(message, {
    raw,
    parts: message.parts.map((part) => (part.raw === message.raw ? { ...part, raw } : part)),
  });
}

/** Whether the reasoning item at `index`, or the item that must follow it, was erased. */
function isErasedReasoning(messages: readonly Message[], index: number): boolean {
  for (let at = index; messages[at]?.role === "assistant"; at++) {
    const { id, type, encrypted_content } = messages[at]?.raw ?? {};
    if (id === ERASED || isErasedSignature(encrypted_content)) return true;
    if (type !== "reasoning") break;
  }
  return false;
}

export function repair(messages: readonly Message[], target: Target, repairs: Repair[]): Message[] {
  // Erased items are repaired for any server. The other repairs apply only to OpenAI's models.
  const isStrict = !isForOtherVendor(target, isOpenAiModel);
  const isStateless = isStrict && target.body?.store === false;
  const ids = new Set<string>();
  let lostReasoning = false;
  return messages.flatMap((message, at) => {
    const { raw = {}, role, parts } = message;
    const id = stringOf(raw.id);
    const isRepeat = isStrict && id !== undefined && ids.has(id);
    if (id) ids.add(id);
    const record = (fault: string, remedy: string, ...replacements: Message[]): Message[] => {
      repairs.push({ ...repairAt(message, undefined, fault, remedy), removed: replacements.length > 0 ? [] : parts });
      return replacements;
    };

    if (role !== "assistant") lostReasoning = false;
    if (raw.type === "reasoning") {
      if (isErasedReasoning(messages, at)) {
        lostReasoning = true;
        return record("reasoning belongs to a reply that was erased", "dropped it");
      }
      lostReasoning = isRepeat || (isStateless && id !== undefined && !raw.encrypted_content && !raw.content);
      if (isRepeat) return record("a reasoning item appears twice", "dropped the second");
      if (lostReasoning) return record("reasoning is neither stored nor encrypted", "dropped it");
      if (raw.summary || !isStrict) return [message];
      const withSummary = patch(message, (item) => ({ ...item, summary: [] }));
      return record("a reasoning item has no summary", "added an empty one", withSummary);
    }
    if (id !== ERASED && !isRepeat && !(lostReasoning && id)) return [message];
    const idFault = isRepeat ? "an item's id appears twice" : "an item's id depends on dropped reasoning";
    const fault = id === ERASED ? "an item's id was erased" : idFault;
    // Only messages, calls and results are valid without an id.
    if (parts[0]?.type === "opaque" && parts[0].raw === raw) return record(fault, "dropped the item");
    const detached = patch(message, (item) => without(item, "id"));
    return record(fault, "removed the id", detached);
  });
}
