import { ThreadfoldError } from "../core/errors.js";
import { sum } from "../core/sum.js";
import { abbreviate, formatCount } from "../core/text.js";
import { bareName, findVendor, type Vendor } from "../formats/model-names.js";
import type { Usage } from "../formats/usage.js";
import { loadCatalog } from "./catalog.js";
import { findWindow } from "./windows.js";

/**
 * The longest reply that every model of a family can write. The catalog does not have this figure. The first match
 * applies.
 */
const OUTPUT_LIMITS: readonly (readonly [RegExp, number])[] = [
  [/^(gpt-3\.5|gpt-4($|-)|gpt-4o-2024-05-13|claude-3-(haiku|sonnet|opus))/, 4096],
  [/^(claude-3[-.]5|gemini-(1\.5|2\.0))/, 8192],
  [/^(gpt-(4o|4\.|[5-9])|o[1-9]($|-))/, 16_384],
  [/^(claude-(3[-.]7|(opus|sonnet|haiku|fable|mythos)-\d)|gemini-(2\.5|[3-9]))/, 32_000],
];

/** From this window up, OpenAI caps the input at the window minus the longest possible reply. */
const OPENAI_CAPPED_FROM = 400_000;
const OPENAI_MAX_OUTPUT = 128_000;

/**
 * The tokens reserved for the reply when the request sets no limit: enough for reasoning, but never most of a small
 * window.
 */
const defaultReserve = (window: number): number => Math.min(32_000, Math.floor(window / 4));

/** What the calls cost in dollars, at list prices. `undefined` for a model that the catalog lacks. */
export async function calculateCost(model: string | undefined, usages: readonly Usage[]): Promise<number | undefined> {
  if (model === undefined) return undefined;
  const { lookUp } = await loadCatalog();
  const findPrice = ({ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }: Usage): number => {
    const cached = { cache_read_tokens: cacheReadTokens, cache_write_tokens: cacheWriteTokens };
    return (
      lookUp(model, { input_tokens: inputTokens, output_tokens: outputTokens, ...cached })?.total_price ?? Number.NaN
    );
  };
  try {
    const cost = sum(usages, findPrice);
    return Number.isFinite(cost) ? cost : undefined;
  } catch {
    // The catalog throws on counts that do not add up, such as more cached tokens than input tokens.
    return undefined;
  }
}

export const windowOf = async (model: string): Promise<number | undefined> => (await findWindow(model))?.window;

/** How many tokens `model` is known to be able to write in one reply. */
export const findOutputLimit = (model: string): number | undefined =>
  OUTPUT_LIMITS.find(([name]) => name.test(bareName(model)))?.[1];

/** Where a request's budget came from. `window` is a context window, in tokens. */
export type BudgetSource =
  /** The caller set the `budget` option. */
  | { readonly kind: "budget" }
  /** The caller set the `window` option. The budget is that window minus the tokens reserved for the reply. */
  | { readonly kind: "window"; readonly window: number }
  /** The budget comes from the model's known window, minus any tokens reserved for the reply. */
  | { readonly kind: "model"; readonly window: number }
  /** The model is not known, so it is assumed to have the window of `from`, the closest known model of its family. */
  | { readonly kind: "inherited"; readonly window: number; readonly from: string }
  /** The provider rejected one of the thread's requests as too long, and `recover` lowered the budget. */
  | { readonly kind: "overflow" };

export interface SourcedBudget {
  readonly budget: number;
  readonly budgetSource: BudgetSource;
}

interface BudgetInputs {
  readonly model: string | undefined;
  readonly window: number | undefined;
  readonly maxOutputTokens: number | undefined;
}

async function chooseWindow({ model, window }: BudgetInputs): Promise<Extract<BudgetSource, { window: number }>> {
  if (window !== undefined) return { kind: "window", window };
  const found = model === undefined ? undefined : await findWindow(model);
  if (found === undefined) {
    const cause =
      model === undefined
        ? "The request names no model"
        : `The window of the model "${abbreviate(model, 80)}" is not known`;
    throw new ThreadfoldError(
      "invalid_config",
      `${cause}, so there is no default budget. Give a budget, a known model or a window.`,
    );
  }
  return { ...found };
}

function subtractReserve(window: number, vendor: Vendor | undefined, maxOutputTokens: number | undefined): number {
  // Gemini's limits on input and output are separate.
  if (vendor === "google") return window;
  const leastReserve = vendor === "openai" && window >= OPENAI_CAPPED_FROM ? OPENAI_MAX_OUTPUT : 0;
  const reserve = Math.max(leastReserve, maxOutputTokens ?? defaultReserve(window));
  if (reserve < window) return window - reserve;
  throw new ThreadfoldError(
    "invalid_config",
    `The output limit of ${formatCount(reserve)} tokens leaves no room in a window of ${formatCount(window)}. Lower the request's output limit, or give a budget.`,
  );
}

/**
 * Returns `budget` if there is one, and otherwise the window minus the tokens reserved for the reply.
 *
 * @throws {ThreadfoldError} `invalid_config` if there is no budget, no window and no known model.
 */
export async function chooseBudget(budget: number | undefined, inputs: BudgetInputs): Promise<SourcedBudget> {
  if (budget !== undefined) return { budget, budgetSource: { kind: "budget" } };
  const budgetSource = await chooseWindow(inputs);
  const vendor = budgetSource.kind === "window" ? undefined : findVendor(inputs.model);
  return { budget: subtractReserve(budgetSource.window, vendor, inputs.maxOutputTokens), budgetSource };
}

export const defaultBudget = async (inputs: BudgetInputs): Promise<number> =>
  (await chooseBudget(undefined, inputs)).budget;
