// The meter is synchronous and the PDF library is not. So code that reads messages for a meter must await
// `loadPageCounts` first.

import { LRUCache } from "lru-cache";
import type { MediaPart, Message, Part } from "../core/message.js";
import { oncePer } from "../core/once.js";
import { sha256 } from "../platform/crypto.js";

/** Guesses for files whose length the request does not show. */
const LINKED_PAGES = 3;
const BYTES_PER_PAGE = 50_000;

/**
 * Caps a guess made from streams, because a file with many pictures has many streams. A higher guess would crowd out
 * everything else.
 */
const MAX_PAGES_FROM_STREAMS = 100;

/** Keyed by a hash of the file, so that a count survives when its part is copied or read again. */
const pagesByHash = new LRUCache<string, number>({ max: 10_000 });
const pagesByPart = new WeakMap<MediaPart, number>();

const hashFile = oncePer(({ data = "" }: MediaPart): string => sha256(data, "base64"));

/** Guesses a page count without parsing the file. It errs high. */
function guessPages(file: Buffer): number {
  const text = file.toString("latin1");
  const countOf = (pattern: RegExp): number => text.match(pattern)?.length ?? 0;
  const visible = countOf(/\/Type\s{0,8}\/Page\b/g);
  if (visible > 0 && !text.includes("/ObjStm")) return visible;
  // An object stream hides the pages in it, but not the stream that draws each one.
  const streams = Math.min(countOf(/endstream/g), MAX_PAGES_FROM_STREAMS);
  return Math.max(1, visible, streams, Math.ceil(file.length / BYTES_PER_PAGE));
}

async function countPages(data: string): Promise<number> {
  const file = Buffer.from(data, "base64");
  if (!file.subarray(0, 1024).includes("%PDF-")) return guessPages(file);
  const { readPdfPages } = await import("./pdf/read-pages.js");
  const read = await readPdfPages(file);
  return read?.isConsistent ? read.pages : Math.max(read?.pages ?? 0, guessPages(file));
}

/** This runs over the whole history for each request, so it appends to `uncounted` instead of building lists. */
function collectUncounted(parts: readonly Part[], uncounted: MediaPart[]): void {
  for (const part of parts) {
    if (part.type === "result") collectUncounted(part.content, uncounted);
    else if (part.type === "opaque") collectUncounted(part.media, uncounted);
    else if (part.type === "media" && part.kind === "document" && !pagesByPart.has(part)) uncounted.push(part);
  }
}

/** Counts the pages of each inline document, for `findPageCount`. The PDF library is loaded only if one is a PDF. */
export async function loadPageCounts(messages: readonly Message[]): Promise<void> {
  const uncounted: MediaPart[] = [];
  for (const { parts } of messages) collectUncounted(parts, uncounted);
  for (const part of uncounted) {
    if (part.data === undefined || part.mediaType?.startsWith("text/")) continue;
    const pages = pagesByHash.get(hashFile(part)) ?? (await countPages(part.data));
    pagesByHash.set(hashFile(part), pages);
    pagesByPart.set(part, pages);
  }
}

export function findPageCount(part: MediaPart): number {
  if (part.data === undefined) return LINKED_PAGES;
  return pagesByPart.get(part) ?? pagesByHash.get(hashFile(part)) ?? guessPages(Buffer.from(part.data, "base64"));
}
