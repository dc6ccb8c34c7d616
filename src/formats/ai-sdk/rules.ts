import { rules as anthropicRules } from "../anthropic/rules.js";
import type { Target } from "../codec.js";
import { rules as geminiRules } from "../gemini/rules.js";
import { findVendor } from "../model-names.js";
import { rules as chatRules } from "../openai-chat/rules.js";
import { BASE_RULES, type Rules } from "../rules.js";
import { keepsPromptInHistory } from "./system-prompt.js";

/** The SDK hands its messages to a provider, whose rules still apply. */
function providerRules(target: Target): Rules {
  switch (findVendor(target.model)) {
    case "anthropic":
      return anthropicRules(target);
    case "google":
      return geminiRules(target);
    default:
      return target.model === undefined ? BASE_RULES : chatRules(target);
  }
}

export function rules(target: Target): Rules {
  const provider = providerRules(target);
  // A bare array does not show whether its caller allows system messages, so they are left where they are.
  const allowsSystem = !target.body || target.body.allowSystemInMessages === true;
  const allowsPrompt = allowsSystem || (!target.converted && keepsPromptInHistory(target.body ?? {}));
  return {
    ...provider,
    prompt: !allowsPrompt ? "outside" : provider.prompt === "outside" ? "in-history" : provider.prompt,
    laterSystem: allowsSystem ? provider.laterSystem : "nowhere",
    // The SDK itself drops empty text, groups results and places their media.
    refusesBlankText: false,
    resultsTogether: "no",
    allowsResultMedia: !target.converted,
  };
}
