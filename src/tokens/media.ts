import type { MediaPart } from "../core/message.js";

import type { Pixels } from "../core/pixels.js";

/** An image of unknown size, such as a link, costs what the largest would. */
export type ImagePrice = (size: Pixels | undefined, detail: string | undefined) => number;

/** A token for each 750 pixels, up to the size to which the model scales images down. */
export function claudeImage(isHighResolution: boolean): ImagePrice {
  const cap = isHighResolution ? 4784 : 1600;
  return (size) => (size ? Math.min(cap, Math.ceil((size.width * size.height) / 750)) : cap);
}

/** Newer models charge a factor for each 32-pixel patch, up to a cap. Older ones charge by tiles. */
export function openaiImage(model: string): ImagePrice {
  if (!/gpt-(4\.1|5)-(mini|nano)|o4-mini|gpt-(5\.[2-9]|[6-9])/.test(model)) return byTiles;
  const isSmall = /mini|nano/.test(model);
  const factor = /nano/.test(model) ? 2.46 : isSmall ? 1.72 : 1.2;
  return (size, detail) => {
    const cap = detail === "original" ? 10_000 : isSmall ? 1536 : 2500;
    return Math.ceil(factor * (size ? Math.min(cap, Math.ceil(size.width / 32) * Math.ceil(size.height / 32)) : cap));
  };
}

/** Scaled to fit 2,048 pixels and then 768 on its short side, an image costs 85 tokens and 170 for each 512-pixel tile. */
const byTiles: ImagePrice = (size, detail) => {
  if (detail === "low") return 85;
  const { width, height } = size ?? { width: 2048, height: 768 };
  const scale = Math.min(1, 2048 / Math.max(width, height), 768 / Math.min(width, height));
  return 85 + 170 * Math.ceil((width * scale) / 512) * Math.ceil((height * scale) / 512);
};

/** Gemini 3 charges a flat price at its default resolution. Earlier models charge 258 tokens a tile. */
export function geminiImage(version: number): ImagePrice {
  if (version >= 3) return () => 1120;
  return (size) => {
    const { width, height } = size ?? { width: 2304, height: 1536 };
    if (Math.max(width, height) <= 384) return 258;
    const tile = Math.min(768, Math.max(256, Math.floor(Math.min(width, height) / 1.5)));
    return 258 * Math.min(16, Math.ceil(width / tile) * Math.ceil(height / tile));
  };
}

/** Guesses for files whose length the request does not show. */
const LINKED_PAGES = 3;
const LINKED_RECORDING_TOKENS = 4000;
const BYTES_PER_PAGE = 50_000;

/** Gemini's 32 tokens a second of sound and 300 of video, at 64 kbit/s and 1 Mbit/s. */
const BYTES_PER_TOKEN = { audio: 250, video: 400 };

export function pagesOf({ data }: MediaPart): number {
  if (data === undefined) return LINKED_PAGES;
  const file = Buffer.from(data, "base64").toString("latin1");
  // A PDF with compressed object streams hides its pages.
  return file.match(/\/Type ?\/Page\b/g)?.length ?? Math.max(1, Math.ceil(file.length / BYTES_PER_PAGE));
}

export function recordingTokens({ data }: MediaPart, kind: "audio" | "video"): number {
  return data === undefined ? LINKED_RECORDING_TOKENS : Math.ceil((data.length * 0.75) / BYTES_PER_TOKEN[kind]);
}
