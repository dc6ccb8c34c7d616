import { isObject, objectOf } from "../../core/json.js";
import { edit, isCall, isResult, type Message, mapParts, startsTurn } from "../../core/message.js";
import { isForOtherVendor, type Target } from "../codec.js";
import { geminiVersion } from "../model-names.js";
import { type Repair, repairAt } from "../repair/repair.js";
import { BASE_RULES, FEWEST_RULES, type Rules } from "../rules.js";
import { mergeSettings } from "./body.js";
import { PLACEHOLDER_SIGNATURE } from "./signature.js";
import { field, keyIn } from "./spelling.js";

/** Google also serves its open models, and tuned models with their own names. */
const isGoogleModel = (model: string): boolean => /gemini|gemma|learnlm|tunedModels|endpoints\/|^\d+$/i.test(model);

export function rules(target: Target): Rules {
  const { model, body, converted } = target;
  // The format has no role for a system message, whoever serves it.
  if (isForOtherVendor(target, isGoogleModel))
    return { ...FEWEST_RULES, prompt: "outside", laterSystem: "nowhere", resultsTogether: "preferred" };
  const version = geminiVersion(model) ?? 0;
  // Cached content comes before the history, and may hold its opening turn.
  const followsStoredHistory = Boolean(field(mergeSettings(body ?? {}), "cachedContent"));
  return {
    ...BASE_RULES,
    prompt: "outside",
    laterSystem: "nowhere",
    opening: followsStoredHistory ? "anything" : "no-call",
    followsStoredHistory,
    refusesFinalReply: version >= (/flash-lite/.test(model ?? "") ? 3.5 : 3.6),
    refusesBlankText: converted,
    refusesBareReasoning: false,
    needsObjectArguments: true,
    allowsResultMedia: !converted,
    resultsTogether: "required",
    refusesSplitCalls: version < 3,
    needsUniqueIds: false,
    // `maxImages` is Vertex AI's limit, which is the lower of the two APIs'.
    maxBytes: 100_000_000,
    maxImages: 3000,
  };
}

function wrapResponses(message: Message, repairs: Repair[]): Message {
  return mapParts(message, (part) => {
    if (!isResult(part) || !part.raw || isObject(objectOf(field(part.raw, "functionResponse")).response ?? {}))
      return part;
    repairs.push(repairAt(message, part, "a function's response is not an object", "wrapped it in one"));
    return edit(part, {});
  });
}

export function repair(messages: readonly Message[], target: Target, repairs: Repair[]): readonly Message[] {
  return signCalls(messages, target, repairs).map((message) => wrapResponses(message, repairs));
}

/** From Gemini 3 on, the first call of each step since the user last spoke needs a signature. */
function signCalls(messages: readonly Message[], { model }: Target, repairs: Repair[]): readonly Message[] {
  if ((geminiVersion(model) ?? 0) < 3) return messages;
  const turnStart = messages.findLastIndex(startsTurn);
  let stepHasCall = false;
  return messages.map((message, at) => {
    const first = stepHasCall ? undefined : message.parts.find(isCall);
    stepHasCall = message.role === "assistant" && (stepHasCall || first !== undefined);
    if (at < turnStart || !first?.raw || field(first.raw, "thoughtSignature")) return message;
    repairs.push(
      repairAt(message, first, "a call in the current turn has no thought signature", "added the placeholder"),
    );
    const key = keyIn(first.raw, "functionCall") === "functionCall" ? "thoughtSignature" : "thought_signature";
    return mapParts(message, (part) =>
      part === first ? { ...part, raw: { ...part.raw, [key]: PLACEHOLDER_SIGNATURE } } : part,
    );
  });
}
