import { flatMap } from "../core/flat-map.js";
import { handleOf } from "../core/handles.js";
import { edit, isMedia, isResult, type MediaPart, mediaIn, type Part } from "../core/message.js";
import { longestSide } from "../core/pixels.js";
import { isClippable, placeholder } from "./clip-part.js";
import type { PlanSettings } from "./settings.js";
import { type Cut, type Slot, shown, withCuts } from "./slot.js";

/** How much a context counts against the provider's limits on images, documents and bytes. */
export interface MediaLoad {
  readonly images: number;
  readonly largeImages: number;
  readonly documents: number;
  readonly bytes: number;
}

type Limited = Pick<PlanSettings, "limits">;

export const NO_LOAD: MediaLoad = { images: 0, largeImages: 0, documents: 0, bytes: 0 };

/**
 * The size of text is estimated from its tokens. This rate allows for JSON escapes and for scripts with three bytes a
 * letter.
 */
const TEXT_BYTES_PER_TOKEN = 6;

/** Removing files breaks the cache, so enough are removed to get down to this share of a limit. */
const EVICT_TO = 0.6;

function adjustLoad(load: MediaLoad, files: readonly MediaPart[], sign: 1 | -1, { limits }: Limited): MediaLoad {
  let { images, largeImages, documents, bytes } = load;
  for (const file of files) {
    if (file.kind === "image") images += sign;
    if (file.kind === "document") documents += sign;
    if (limits.largeImages && longestSide(file) > limits.largeImages.sidePixels) largeImages += sign;
    bytes += sign * (file.data?.length ?? 0);
  }
  return { images, largeImages, documents, bytes };
}

export function addLoad(load: MediaLoad, slot: Pick<Slot, "messages">, settings: Limited): MediaLoad {
  const files = flatMap(slot.messages, ({ parts }) => flatMap(parts, mediaIn));
  return files.length === 0 ? load : adjustLoad(load, files, 1, settings);
}

export const measureLoad = (slots: readonly Slot[], settings: PlanSettings): MediaLoad =>
  slots.reduce((load, slot) => addLoad(load, slot, settings), NO_LOAD);

/** Describes the limit that `load` exceeds, if any. Every limit is first multiplied by `share`. */
export function findExceededLimit(load: MediaLoad, tokens: number, { limits }: Limited, share = 1): string | undefined {
  const { maxBytes, maxImages, maxDocuments, largeImages } = limits;
  if (maxDocuments && load.documents > maxDocuments * share)
    return `the provider takes at most ${maxDocuments} documents`;
  if (maxImages && load.images > maxImages * share) return `the provider takes at most ${maxImages} images`;
  if (largeImages && load.largeImages > 0 && load.images > largeImages.maxImages * share)
    return `the provider takes at most ${largeImages.maxImages} images when one is over ${largeImages.sidePixels} pixels`;
  if (maxBytes && load.bytes > 0 && load.bytes > (maxBytes - tokens * TEXT_BYTES_PER_TOKEN) * share)
    return `the provider takes at most ${maxBytes / 1e6} MB`;
  return undefined;
}

function withoutMedia(part: Part, handle: string): Part {
  const replace = <P extends Part>(inner: P) => (isMedia(inner) ? placeholder(inner, handle) : inner);
  return isResult(part) ? edit(part, { content: part.content.map(replace) }) : replace(part);
}

/**
 * Replaces the oldest images and files with placeholders, and keeps the text around them. The newest exchange loses
 * files only if it must.
 */
export function evictMedia(
  slots: readonly Slot[],
  tokens: number,
  mayCut: (slot: Slot) => boolean,
  settings: PlanSettings,
): readonly Slot[] {
  let load = measureLoad(slots, settings);
  const reason = findExceededLimit(load, tokens, settings);
  if (!reason) return slots;
  return slots.map((slot, at) => {
    const cuts = new Map<Part, Cut>();
    for (const message of mayCut(slot) ? slot.exchange.messages : []) {
      for (const part of message.parts) {
        const current = shown(slot, part);
        const files = current && current.type !== "opaque" && isClippable(current) ? mediaIn(current) : [];
        if (
          !current ||
          files.length === 0 ||
          !findExceededLimit(load, tokens, settings, at === slots.length - 1 ? 1 : EVICT_TO)
        )
          continue;
        const handle = handleOf(message, part);
        cuts.set(part, { kind: "prune", handle, reason, replacement: withoutMedia(current, handle) });
        load = adjustLoad(load, files, -1, settings);
      }
    }
    return withCuts(slot, cuts, settings.meter);
  });
}
