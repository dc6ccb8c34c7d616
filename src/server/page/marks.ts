// Finds the spans of a text that the page links or highlights. A "#12" that somebody typed is not a handle, so handles
// are recognised only by their position in text that threadfold wrote.

import type { RecallBlock } from "../../recall/block.js";
import { indexTerms, visitWords } from "../../search/index-terms.js";
import { COMPOUND } from "../../search/terms.js";

/** A span of a text. The marks of one text are in order, and do not overlap. */
export interface Mark {
  readonly start: number;
  readonly end: number;
  /** Present for a handle of another thread. */
  readonly thread?: string;
}

const HANDLE = /#[1-9]\d{0,14}(?:[.-][1-9]\d{0,14})?/g;

const findHandles = (text: string, offset: number): Mark[] =>
  Array.from(text.matchAll(HANDLE), ({ 0: { length }, index }) => ({
    start: offset + index,
    end: offset + index + length,
  }));

/** The note that a clip, a stub or a repair leaves where it removed something. */
const CUT_NOTE =
  /\[(?:[^[\]\n]{1,60} (?:clipped|removed) from #[\d.-]+|Output #[\d.]+ pruned: [^\]\n]{1,200}|Attached to the tool result #[\d.]+:|\w+ #[\d.]+ is not available here)\]/g;

/** Marks the handles in the notes that cutting added. A note already in `original` is a quotation, so it is skipped. */
export const markCutHandles = (text: string, original: string): Mark[] =>
  [...text.matchAll(CUT_NOTE)].flatMap(({ 0: note, index }) =>
    original.includes(note) ? [] : findHandles(note, index),
  );

/**
 * Matches the parts of a digest that hold its own handles. It matches fenced quotations too, so that handles inside
 * them are skipped. Keep the fence in step with `ENTRY` in digest/read-digest.ts.
 */
const DIGEST_PIECE =
  /^(?<fence>`{3,})\n[\s\S]*?\n\k<fence>$|^#[\d.-]+(?= )|^(?:Notes on earlier|Earlier) messages \(#[\d-]+\)|^## A model's notes on #[\d-]+|\(#\d+(?: and #\d+)? may have changed this\.\)$/gm;

export const markDigestHandles = (digest: string): Mark[] =>
  [...digest.matchAll(DIGEST_PIECE)].flatMap(({ 0: piece, index, groups }) =>
    groups?.fence ? [] : findHandles(piece, index),
  );

const RECALLED_LABEL = /^(?:In the thread "(?:[^"\\\n]|\\.)*", )?(?<handle>#[\d.]+) /gm;

/** Each passage of a block is one line, which begins with its handle. */
export const markRecalledHandles = (text: string, { lines }: RecallBlock): Mark[] =>
  Array.from(text.matchAll(RECALLED_LABEL), ({ 0: label, index, groups }, at) => {
    const end = index + label.length - 1;
    return { start: end - (groups?.handle?.length ?? 0), end, thread: lines[at]?.thread };
  });

/** Returns a function that marks the words which a search for `query` finds, in any of their forms. */
export function wordMarker(query: string): (text: string) => Mark[] {
  const wanted = indexTerms(query);
  const typed = query.toLowerCase().match(COMPOUND) ?? [];
  return (text) => {
    const marks: Mark[] = [];
    visitWords(text, (terms, start, end) => {
      if (!terms.some((term) => wanted.has(term))) return;
      // A path is one word to the index, and so is a whole clause in a script without spaces.
      const word = text.slice(start, end).toLowerCase();
      const inner = /^[a-z]+$/.test(word) ? undefined : typed.find((one) => word.includes(one));
      const from = inner && word.length === end - start ? start + word.indexOf(inner) : undefined;
      marks.push(inner && from !== undefined ? { start: from, end: from + inner.length } : { start, end });
    });
    return marks;
  };
}
