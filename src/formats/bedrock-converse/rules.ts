import { stringOf } from "../../core/json.js";
import { rules as anthropicRules } from "../anthropic/rules.js";
import type { Target } from "../codec.js";
import { claudeVersion, findVendor } from "../model-names.js";
import { BASE_RULES, type Rules } from "../rules.js";
import { isStoredPrompt } from "./body.js";

/** The families that need the user to speak first. Claude, Qwen, GLM and the third generation of Mistral do not. */
const NEEDS_OPENING = /\b(amazon|meta|cohere|ai21|writer)\.|\bmistral\.(?!ministral-3|mistral-large-3)/;

function claudeRules(target: Target): Rules {
  const version = claudeVersion(target.model) ?? 0;
  return {
    ...anthropicRules(target),
    takesTurns: version >= 4 ? "preferred" : "required",
    idPattern: "^[a-zA-Z0-9_-]{1,64}$",
    ...(version < 4.5 && { maxImages: 20 }),
  };
}

function otherRules({ model, converted }: Target): Rules {
  return {
    ...BASE_RULES,
    laterSystem: converted || NEEDS_OPENING.test(model ?? "") ? "nowhere" : "anywhere",
    takesTurns: "required",
    // Families differ in which files they accept in a result, but each accepts the kinds that it reads in a user
    // message.
    allowsResultMedia: !converted,
    idPattern: "^[a-zA-Z0-9_.:-]{1,64}$",
    needsUniqueIds: converted || model === undefined,
    maxImages: 20,
    maxSidePixels: 8000,
  };
}

export function rules(target: Target): Rules {
  const { model, body, converted } = target;
  const followsPrompt = isStoredPrompt(stringOf(body?.modelId) ?? model, body);
  const needsOpening = !followsPrompt && (converted || model === undefined || NEEDS_OPENING.test(model));
  return {
    ...(findVendor(model) === "anthropic" ? claudeRules(target) : otherRules(target)),
    prompt: followsPrompt ? "in-history" : "outside",
    opening: needsOpening ? "user" : "anything",
    allowsEmptyHistory: followsPrompt,
    refusesBlankText: true,
    needsObjectArguments: true,
    resultsTogether: "required",
    refusesSplitCalls: true,
    maxDocuments: 5,
  };
}
