// The SDK keeps what only one provider understands under `providerOptions`, by the provider's name.
import { type JsonObject, listOf, objectOf, without } from "../../core/json.js";
import type { Need, Provision } from "../../core/links.js";
import type { Tool } from "../codec.js";
import { findProvisions, readCaller, readCitations, readFoundTools } from "../links.js";
import { findVendor } from "../model-names.js";

export const listProviderOptions = (raw: JsonObject): JsonObject[] =>
  Object.values(objectOf(raw.providerOptions)).map(objectOf);

export function readNeeds(raw: JsonObject): Need[] {
  return Object.entries(objectOf(raw.providerOptions)).flatMap(([provider, options]) => {
    const path = ["providerOptions", provider];
    return [...readCaller(objectOf(options), path), ...readCitations(objectOf(options), path)];
  });
}

/** The tools that a system message or a result adds. The SDK looks each up by name among the request's own. */
export function readAddedTools(raw: JsonObject): Provision[] {
  return listProviderOptions(raw)
    .flatMap(({ toolChanges, additionalTools }) => [
      ...findProvisions(listOf(toolChanges)),
      ...readFoundTools(additionalTools),
    ])
    .map(({ kind, id }) => ({ kind, id }));
}

/** The providers that can defer a tool. Each reads only the options under its own name. */
const DEFERRING = ["anthropic", "openai"] as const;
const DEFERRING_API = { anthropic: /anthropic|\.messages$/, openai: /\.responses$/ };

/**
 * The providers whose `deferLoading` option takes effect. `provider` is the SDK's name for a model's API, such as
 * `openai.chat`. Only Anthropic's Messages and OpenAI's Responses have deferred tools. With no model at all, the option
 * is assumed to work.
 */
export function listDeferring(model: string | undefined, provider?: string): readonly string[] {
  const ofVendor = DEFERRING.filter((vendor) => model === undefined || findVendor(model) === vendor);
  if (provider === undefined || provider === "gateway") return ofVendor;
  return ofVendor.filter((vendor) => DEFERRING_API[vendor].test(provider));
}

/** The SDK can defer a tool itself, or ask one of the `deferring` providers to. */
export function readDeferral(tool: JsonObject, deferring: readonly string[]): Pick<Tool, "deferred"> {
  if (tool.deferLoading === true) return { deferred: "all" };
  const optionsFor = (provider: string): JsonObject => objectOf(objectOf(tool.providerOptions)[provider]);
  const asked = deferring.filter((provider) => optionsFor(provider).deferLoading === true);
  if (asked.length === 0) return {};
  return { deferred: asked.includes("openai") && !optionsFor("openai").namespace ? "schema" : "all" };
}

/** `tool` without the `deferLoading` options that will be ignored, for a body that names its model but not the API. */
export function withoutIgnoredDeferral(tool: JsonObject, deferring: readonly string[]): JsonObject {
  if (!listProviderOptions(tool).some(({ deferLoading }) => deferLoading)) return tool;
  const options = Object.entries(objectOf(tool.providerOptions)).map(([provider, own]) => [
    provider,
    deferring.includes(provider) ? own : without(objectOf(own), "deferLoading"),
  ]);
  return { ...tool, providerOptions: Object.fromEntries(options) };
}

/** Whether the provider stores the history, in which case the prompt may contain only what is new. */
export const continuesOnServer = (options: JsonObject): boolean =>
  listProviderOptions(options).some(({ previousResponseId, conversation }) => previousResponseId || conversation);
