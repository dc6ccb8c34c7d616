import { loadCatalog } from "../tokens/catalog.js";

/** Dollars per million input tokens, for a cache miss and for a cache hit. */
export interface Rates {
  readonly miss: number;
  readonly hit: number;
}

interface Pricing {
  /** Where the prices came from, in words. */
  readonly source: string;
  /** False for reference prices. */
  readonly isKnown: boolean;
  price(tokens: number, cachedTokens: number): number;
}

/** A $1 model with the commonest terms: a cache write costs 1.25 times the input price, and a read a tenth. */
const REFERENCE_RATES: Rates = { miss: 1.25, hit: 0.1 };

const atRates = ({ miss, hit }: Rates, whose: string): Pricing => ({
  source: `${whose}: $${miss} for a million tokens, or $${hit} from the cache`,
  isKnown: true,
  price: (tokens, cachedTokens) => ((tokens - cachedTokens) * miss + cachedTokens * hit) / 1e6,
});

export async function loadPricing(model: string | undefined, rates: Rates | undefined): Promise<Pricing> {
  if (rates) return atRates(rates, "your prices");
  const { lookUp } = await loadCatalog();
  const entry = model === undefined ? null : lookUp(model, {});
  if (!entry || model === undefined)
    return { ...atRates(REFERENCE_RATES, "reference prices, because the model's are not known"), isKnown: false };
  const chargesWrites = "cache_write_mtok" in entry.model_price;
  return {
    source: `list prices of ${entry.model.id}`,
    isKnown: true,
    price(tokens, cachedTokens) {
      const writes: Record<string, number> = chargesWrites ? { cache_write_tokens: tokens - cachedTokens } : {};
      return lookUp(model, { input_tokens: tokens, cache_read_tokens: cachedTokens, ...writes })?.total_price ?? 0;
    },
  };
}
