import { listOf, objectOf } from "../../core/json.js";
import { edit, isCall, isReasoning, type Message, mapParts } from "../../core/message.js";
import { isForOtherVendor, type Target } from "../codec.js";
import { PLACEHOLDER_SIGNATURE } from "../gemini/signature.js";
import { bindsReasoning, findVendor, geminiVersion } from "../model-names.js";
import { type Repair, repairAt } from "../repair/repair.js";
import { BASE_RULES, FEWEST_RULES, type Rules } from "../rules.js";

const MISTRAL: Partial<Rules> = {
  laterSystem: "after-user",
  opening: "user",
  refusesFinalReply: true,
  alternates: true,
  refusesBlankReply: true,
  idPattern: "^[a-zA-Z0-9]{9}$",
};
const QWEN: Partial<Rules> = { prompt: "one-message", laterSystem: "nowhere", opening: "user" };

/** Compatible servers that are stricter than OpenAI, by the model that they serve. */
const STRICT_SERVERS: readonly (readonly [RegExp, Partial<Rules>])[] = [
  [/(mi[sx]|code|dev|magi|mini|pix|vox)s?tral/i, MISTRAL],
  [/qwen|qwq/i, QWEN],
  [/gemma/i, { ...QWEN, alternates: true }],
  [/deepseek|kimi/i, { refusesBlankReply: true }],
];

/** The size of a request and the number of its images: https://developers.openai.com/api/docs/guides/images-vision */
export const OPENAI_LIMITS: Partial<Rules> = { maxBytes: 512_000_000, maxImages: 1500 };

/** A gateway's names have a slash or a colon, and gateways accept what OpenAI does not. */
const isOpenAi = (model: string | undefined): boolean =>
  model === undefined || /^(gpt-\d|chatgpt|o\d)[^/:]*$/.test(model);

/** A gateway passes on the rules of the three large vendors. */
const hasKnownRules = (model: string): boolean =>
  findVendor(model) !== undefined || STRICT_SERVERS.some(([name]) => name.test(model));

export function rules(target: Target): Rules {
  if (isForOtherVendor(target, hasKnownRules)) return FEWEST_RULES;
  const { model, converted } = target;
  return {
    ...BASE_RULES,
    bindsReasoning: bindsReasoning(model),
    ...(isOpenAi(model) && OPENAI_LIMITS),
    ...((converted || isOpenAi(model)) && { idPattern: "^.{0,40}$", allowsResultMedia: false }),
    ...STRICT_SERVERS.find(([name]) => name.test(model ?? ""))?.[1],
  };
}

/** Whether DeepSeek requires reasoning with each call. `deepseek-chat` does not think, so it does not. */
function needsReasoning({ model = "", body }: Target): boolean {
  if (!/deepseek/i.test(model)) return false;
  const mode = objectOf(body?.thinking).type;
  return mode === undefined ? /^deepseek-(?!chat|coder)/i.test(model) : mode !== "disabled";
}

export function repair(messages: readonly Message[], target: Target, repairs: Repair[]): readonly Message[] {
  if (isForOtherVendor(target, hasKnownRules)) return messages;
  const thinks = needsReasoning(target);
  // Gemini 3 wants signatures on its own compatible endpoint too. A gateway adds them itself.
  const signs = target.converted && target.model?.startsWith("gemini-") && (geminiVersion(target.model) ?? 0) >= 3;
  return messages.map((original) => {
    if (original.role !== "assistant") return original;
    let message = mapParts(original, (part) => {
      const declared = isCall(part) && part.raw?.function;
      if (!declared || typeof objectOf(declared).arguments === "string") return part;
      repairs.push(repairAt(original, part, "a call's arguments are not a string", "wrote them as JSON text"));
      return edit(part, {});
    });
    const first = signs && !original.raw ? message.parts.find(isCall) : undefined;
    const extra_content = { google: { thought_signature: PLACEHOLDER_SIGNATURE } };
    message = mapParts(message, (part) => (part === first ? edit(part, { raw: { extra_content } }) : part));
    const { raw, parts } = message;
    if (raw?.tool_calls && listOf(raw.tool_calls).length === 0) {
      repairs.push(repairAt(message, undefined, "the list of calls is empty", "removed the list"));
      message = edit(message, {});
    }
    if (thinks && parts.some(isCall) && typeof raw?.reasoning_content !== "string") {
      repairs.push(repairAt(message, undefined, "calls lack the reasoning field that DeepSeek needs", "added it"));
      const reasoning = parts.find(isReasoning);
      message = edit(message, {
        raw: { ...raw, role: "assistant", reasoning_content: reasoning?.text ?? "" },
        parts: reasoning ? parts : [{ type: "reasoning", text: "" }, ...parts],
      });
    }
    return message;
  });
}
