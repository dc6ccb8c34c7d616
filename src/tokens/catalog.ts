import type { ModelInfo, PriceCalculation } from "@pydantic/genai-prices";
import { bareName, bedrockId, findVendor } from "../formats/model-names.js";

type Counts = Readonly<Record<string, number>>;

export interface Catalog {
  /** The price of `usage`, with the entry that it came from. */
  lookUp(model: string, usage: Counts): PriceCalculation | null;
  /**
   * The entries that may describe `model`, likeliest first. Many match by prefix, so an entry may be for another model.
   */
  findEntries(model: string): ModelInfo[];
  listEntries(providerId: string): readonly ModelInfo[];
}

/** The names under which the catalog may list `model`, each with its provider if the name alone does not show that. */
function listSpellings(model: string): (readonly [name: string, providerId?: string])[] {
  const id = bedrockId(model);
  return [
    // The catalog has some of Bedrock's models only under a region.
    ...(id === undefined ? [] : [[`global.${id}`, "aws"] as const]),
    [bareName(model)],
    // The catalog cannot tell the provider of `chatgpt-4o-latest` or `codex-mini-latest`.
    ...(findVendor(model) === "openai" ? [[bareName(model), "openai"] as const] : []),
    ...(model.includes("/") ? [[model, "openrouter"] as const] : []),
  ];
}

/** The catalog is a megabyte of code, so it is loaded only when a window or a price is needed. */
export async function loadCatalog(): Promise<Catalog> {
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  const price = (model: string, usage: Counts): PriceCalculation[] =>
    listSpellings(model).flatMap(([name, providerId]) => calcPrice(usage, name, { providerId }) ?? []);
  return {
    // A fine-tune has the window of its base model, but a price of its own.
    lookUp: (model, usage) =>
      /(^|\/)ft:|\.ft-/.test(model)
        ? calcPrice(usage, model.slice(model.lastIndexOf("/") + 1), { providerId: "openai" })
        : (price(model, usage)[0] ?? null),
    findEntries: (model) => price(model, {}).map((found) => found.model),
    listEntries: (providerId) => findProvider({ providerId })?.models ?? [],
  };
}
