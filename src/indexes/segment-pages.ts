// A segment has the postings of some consecutive messages. Its terms are spread over pages by their hashes, so a query
// reads one page for each term. A page is a checksum, and then ` TERM!POSTINGS` for each of its terms.
import { randomText } from "../platform/crypto.js";
import { nextTurn } from "../platform/event-loop.js";
import { crc32 } from "../platform/zlib.js";
import type { Term } from "../search/index-terms.js";
import type { Posting } from "../search/postings.js";

/** A page is read whole for one term. Much below this, a store spends more on a record's name than on its text. */
const PAGE_CHARS = 1000;

/** About what a term and a posting take in a page, as measured on agent threads. */
const TERM_CHARS = 11;
const POSTING_CHARS = 2;

/** Pages that are read or written between two turns of the event loop. */
const PAGES_AT_ONCE = 256;

const CHECKSUM_CHARS = 8;

/** A number is digits of base 45, lowest first. Its last digit is from one range of ASCII, and the others from another. */
const BASE = 45;
const LAST_DIGITS = 35;
const OTHER_DIGITS = LAST_DIGITS + BASE;

function writeNumber(number: number): string {
  let text = "";
  let rest = number;
  for (; rest >= BASE; rest = Math.floor(rest / BASE)) text += String.fromCharCode(OTHER_DIGITS + (rest % BASE));
  return text + String.fromCharCode(LAST_DIGITS + rest);
}

/** Each is written as its distance from the one before. */
function writePostings(postings: readonly Posting[]): string {
  let [text, previous] = ["", 0];
  for (const posting of postings) {
    text += writeNumber(posting - previous);
    previous = posting;
  }
  return text;
}

/** Adds to `postings` those that are written from `start` to the next space. */
function readPostings(page: string, start: number, postings: Posting[]): void {
  let [posting, scale] = [0, 1];
  for (let at = start, code = page.charCodeAt(at); code >= LAST_DIGITS; code = page.charCodeAt(++at))
    if (code >= OTHER_DIGITS) {
      posting += (code - OTHER_DIGITS) * scale;
      scale *= BASE;
    } else {
      posting += (code - LAST_DIGITS) * scale;
      scale = 1;
      postings.push(posting);
    }
}

export const writeLabel = (term: Term): string => ` ${term.toString(36)}!`;

/** The lowest bit of a term is no part of its hash. */
export const choosePage = (term: Term, pageCount: number): number => (term >>> 1) % pageCount;

/** The seed ties a page to its place in one segment, because a later segment reuses its record. */
const makeChecksum = (body: string, seed: number, number: number): string =>
  crc32(body, (seed + number) >>> 0)
    .toString(16)
    .padStart(CHECKSUM_CHARS, "0");

export const isPage = (text: string | undefined, seed: number, number: number): text is string =>
  text?.startsWith(makeChecksum(text.slice(CHECKSUM_CHARS), seed, number)) === true;

export function estimateChars(lists: ReadonlyMap<Term, readonly Posting[]>): number {
  let chars = 0;
  for (const list of lists.values()) chars += TERM_CHARS + POSTING_CHARS * list.length;
  return chars;
}

export async function writePages(
  lists: ReadonlyMap<Term, readonly Posting[]>,
  firstPage: number,
): Promise<{ seed: number; pages: string[] }> {
  const seed = Number.parseInt(randomText(4, "hex"), 16);
  const pageCount = Math.max(1, Math.ceil(estimateChars(lists) / PAGE_CHARS));
  const termsByPage = Array.from({ length: pageCount }, (): Term[] => []);
  for (const term of lists.keys()) termsByPage[choosePage(term, pageCount)]?.push(term);
  const pages: string[] = [];
  for (const [number, terms] of termsByPage.entries()) {
    if ((number + 1) % PAGES_AT_ONCE === 0) await nextTurn();
    const body = terms.map((term) => writeLabel(term) + writePostings(lists.get(term) ?? [])).join("");
    pages.push(makeChecksum(body, seed, firstPage + number) + body);
  }
  return { seed, pages };
}

/** Adds to `postings` those that `page` has for the term with this label. */
export function readTerm(page: string, label: string, postings: Posting[]): void {
  const at = page.indexOf(label);
  if (at >= 0) readPostings(page, at + label.length, postings);
}

/** Adds all the postings of `pages` to the ends of `lists`. */
export async function readPages(pages: readonly string[], lists: Map<Term, Posting[]>): Promise<void> {
  for (const [number, page] of pages.entries()) {
    if ((number + 1) % PAGES_AT_ONCE === 0) await nextTurn();
    for (let at = page.indexOf(" "); at >= 0; at = page.indexOf(" ", at + 1)) {
      const end = page.indexOf("!", at);
      const term = Number.parseInt(page.slice(at + 1, end), 36);
      const list = lists.get(term) ?? [];
      if (list.length === 0) lists.set(term, list);
      readPostings(page, end + 1, list);
    }
  }
}
