// What each vendor charges for an image. docs/counting.md gives the source of each rule.
import { numberOf, objectOf, scalarText } from "../core/json.js";
import type { MediaPart } from "../core/message.js";
import { type Pixels, readPixels } from "../core/pixels.js";
import { field } from "../formats/gemini/spelling.js";
import { bareName, gptVersion } from "../formats/model-names.js";

export type ImagePrice = (image: MediaPart) => number;

/** An image is scaled down until it is within both of these. */
interface Limits {
  readonly side: number;
  readonly patches: number;
}

/** The guess for a linked image when the model does not scale images down: a 12-megapixel photograph. */
const LINKED_IMAGE_PATCHES = 12_000;

function countPatches(size: Pixels | undefined, patchSide: number, { side, patches }: Limits): number {
  if (!size) return Math.min(patches, Math.ceil(side / patchSide) ** 2, LINKED_IMAGE_PATCHES);
  const scale = Math.min(1, side / Math.max(size.width, size.height));
  const along = (pixels: number): number => Math.max(1, Math.ceil(Math.round(pixels * scale) / patchSide));
  return Math.min(patches, along(size.width) * along(size.height));
}

/** A token for each 28-pixel patch. */
export function claudeImage(isHighResolution: boolean): ImagePrice {
  const limits = isHighResolution ? { side: 2576, patches: 4784 } : { side: 1568, patches: 1568 };
  return (image) => countPatches(readPixels(image), 28, limits);
}

type Sizing = Readonly<Record<"low" | "high" | "original" | "auto", Limits>>;

const THUMBNAIL = { side: 512, patches: 256 };
const HIGH = { side: 2048, patches: 2500 };
const WIDE = { side: 2048, patches: 6144 };
const LARGE = { side: 6000, patches: 10_000 };
/** OpenAI rejects an image with more patches than this, instead of scaling it. */
const FULL = { side: 65_535, patches: 30_000 };

const atEveryDetail = (limits: Limits): Sizing => ({ low: limits, high: limits, original: limits, auto: limits });

/** Each row applies from its version of GPT until the next. */
const SIZINGS: readonly (readonly [number, Sizing])[] = [
  [6, { low: THUMBNAIL, high: { ...HIGH, side: FULL.side }, original: FULL, auto: FULL }],
  [5.6, { low: THUMBNAIL, high: HIGH, original: FULL, auto: FULL }],
  [5.5, { low: THUMBNAIL, high: HIGH, original: LARGE, auto: LARGE }],
  [5.4, { low: WIDE, high: HIGH, original: LARGE, auto: HIGH }],
  [5.2, atEveryDetail(WIDE)],
];

const TOKENS_PER_PATCH = 1.2;

/** The small models that charged by patch before the others did, with their tokens per patch. */
const EARLY_SMALL_MODELS: readonly (readonly [RegExp, number, Limits])[] = [
  [/gpt-4\.1-mini/, 1.62, WIDE],
  [/gpt-4\.1-nano/, 2.46, { ...WIDE, patches: 1536 }],
  [/o4-mini|^codex-mini/, 1.72, { ...WIDE, patches: 1536 }],
  [/gpt-5(\.1)?-nano/, 1.5, { ...WIDE, patches: 1536 }],
  [/gpt-5(\.1)?(-codex)?-mini/, TOKENS_PER_PATCH, { ...WIDE, patches: 1536 }],
];

/** The image's detail level. The AI SDK puts it in `providerOptions`, under whatever name the provider was given. */
function readDetail({ detail, raw }: MediaPart): unknown {
  const options = Object.values(objectOf(raw?.providerOptions));
  return detail ?? options.map((option) => objectOf(option).imageDetail).find(Boolean);
}

function byPatches(tokensPerPatch: number, sizing: Sizing): ImagePrice {
  return (image) => {
    const detail = readDetail(image);
    const limits = sizing[detail === "low" || detail === "high" || detail === "original" ? detail : "auto"];
    return Math.ceil(tokensPerPatch * countPatches(readPixels(image), 32, limits));
  };
}

/** Scaled to fit 2,048 pixels and then 768 on its short side, an image costs 85 tokens and 170 for each 512-pixel tile. */
const byTiles: ImagePrice = (image) => {
  if (readDetail(image) === "low") return 85;
  const { width, height } = readPixels(image) ?? { width: 2048, height: 768 };
  const scale = Math.min(1, 2048 / Math.max(width, height), 768 / Math.min(width, height));
  return 85 + 170 * Math.ceil((width * scale) / 512) * Math.ceil((height * scale) / 512);
};

/** Newer models charge for each 32-pixel patch, and older ones by tiles. */
export function openaiImage(model: string): ImagePrice {
  const name = bareName(model);
  const small = EARLY_SMALL_MODELS.find(([pattern]) => pattern.test(name));
  if (small) return byPatches(small[1], atEveryDetail(small[2]));
  // An alias such as `chat-latest` or `gpt-daybreak-blue-latest` is assumed to be a current model.
  const version = gptVersion(model) ?? (name.startsWith("gpt-") ? Number.POSITIVE_INFINITY : 0);
  const sizing = SIZINGS.find(([from]) => version >= from)?.[1];
  return sizing ? byPatches(TOKENS_PER_PATCH, sizing) : byTiles;
}

const GEMINI_LEVELS = new Map(Object.entries({ LOW: 280, MEDIUM: 560, HIGH: 1120, ULTRA_HIGH: 2240 }));

/** The request's own `mediaResolution` can only lower the price, so only the part's is read. */
const byResolution: ImagePrice = ({ raw = {} }) => {
  const resolution = objectOf(field(raw, "mediaResolution"));
  const level = scalarText(resolution.level).toUpperCase().replace("MEDIA_RESOLUTION_", "");
  const asked = Math.ceil(numberOf(field(resolution, "numTokens")) ?? 0);
  return Math.max(GEMINI_LEVELS.get(level) ?? 1120, asked);
};

/** Gemini 3 and later charge a flat price for each resolution. Earlier models charge 258 tokens a tile. */
export function geminiImage(version: number): ImagePrice {
  if (version >= 3) return byResolution;
  return (image) => {
    const { width, height } = readPixels(image) ?? { width: 2304, height: 1536 };
    if (Math.max(width, height) <= 384) return 258;
    const tile = Math.min(768, Math.max(256, Math.floor(Math.min(width, height) / 1.5)));
    return 258 * Math.min(16, Math.ceil(width / tile) * Math.ceil(height / tile));
  };
}
