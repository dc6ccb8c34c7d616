import { claudeVersion, findVendor, geminiVersion, gptVersion, type Vendor } from "../formats/model-names.js";
import { claudeImage, geminiImage, type ImagePrice, openaiImage } from "./images.js";

/** How one generation of models counts, relative to o200k. docs/counting.md says how the figures were fitted. */
export interface Profile {
  readonly ratio: number;
  readonly perRequest: number;
  /**
   * The overhead of a message. It is charged per text, so that the count is the same when messages are split or joined.
   */
  readonly perText: number;
  readonly perCall: number;
  readonly perResult: number;
  readonly perTool: number;
  /** Providers rewrite schemas in their own notation. This is the cost of that, as a share of the schema's JSON. */
  readonly schemaShare: { readonly tool: number; readonly output: number };
  /** The hidden prompt that turns thinking on. */
  readonly thinkingPrompt: number;
  /** The hidden prompt that explains tools, when the model may choose one and when it must. */
  readonly toolPrompt: { readonly auto: number; readonly forced: number };
  /** The hidden prompt of one of the provider's own tools. */
  readonly perHostedTool: number;
  readonly image: ImagePrice;
  /** A PDF page: its text and its picture. */
  readonly perPage: number;
}

const PLAIN: Omit<Profile, "image"> = {
  ratio: 1,
  perRequest: 3,
  perText: 4,
  perCall: 8,
  perResult: 6,
  perTool: 2,
  schemaShare: { tool: 1, output: 1 },
  thinkingPrompt: 0,
  toolPrompt: { auto: 16, forced: 16 },
  perHostedTool: 0,
  perPage: 2000,
};

function openai(model: string): Profile {
  const isReasoning = (gptVersion(model) ?? Number.POSITIVE_INFINITY) >= 5;
  const toolPrompt = isReasoning ? 90 : 16;
  return {
    ...PLAIN,
    ratio: 1.01,
    perText: 5,
    schemaShare: { tool: 0.85, output: 0.9 },
    toolPrompt: { auto: toolPrompt, forced: toolPrompt },
    perHostedTool: 500,
    image: openaiImage(model),
  };
}

function claude(model: string): Profile {
  const version = claudeVersion(model) ?? Number.POSITIVE_INFINITY;
  const isRecent = version >= 4.7;
  return {
    ratio: isRecent ? 1.66 : 1.32,
    perRequest: 4,
    perText: 4,
    perCall: 36,
    perResult: 16,
    perTool: 12,
    schemaShare: PLAIN.schemaShare,
    thinkingPrompt: 36,
    toolPrompt: version < 4.5 ? { auto: 350, forced: 350 } : { auto: 520, forced: 620 },
    perHostedTool: 1000,
    image: claudeImage(isRecent),
    perPage: 3000,
  };
}

function gemini(model: string): Profile {
  return {
    ...PLAIN,
    ratio: 1.26,
    perRequest: 0,
    perText: 1,
    schemaShare: { tool: 0.95, output: 0.1 },
    toolPrompt: { auto: 0, forced: 0 },
    image: geminiImage(geminiVersion(model) ?? Number.POSITIVE_INFINITY),
    perPage: 1300,
  };
}

const PROFILES: Readonly<Record<Vendor, (model: string) => Profile>> = { openai, anthropic: claude, google: gemini };

/** Not fitted to recorded counts: a margin for tokenizers with smaller vocabularies than o200k's. */
const OTHER_RATIO = 1.2;

/**
 * With no model, text is counted as plain o200k, and images cost what the newest models of the vendor `fallback`
 * charge.
 */
export function chooseProfile(model: string | undefined, fallback: Vendor): Profile {
  const vendor = findVendor(model);
  if (model !== undefined && vendor) return PROFILES[vendor](model);
  return { ...PLAIN, ratio: model === undefined ? 1 : OTHER_RATIO, image: PROFILES[fallback]("").image };
}
