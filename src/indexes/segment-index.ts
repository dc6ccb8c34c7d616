// An index in the thread's own records, for a store that has no engine for one. The record `index` lists the segments,
// oldest first, and their pages follow one another in `index/0`, `index/1` and so on. Only the newest segments are ever
// merged, so the result takes their place, and no record is left unused in the middle.

import * as z from "zod";
import { tryParseJson } from "../core/json.js";
import { sum } from "../core/sum.js";
import type { Log } from "../log/log.js";
import { listNumbers } from "../log/numbers.js";
import type { Head } from "../log/records.js";
import { whole } from "../log/schemas/values.js";
import { crc32 } from "../platform/zlib.js";
import type { Term } from "../search/index-terms.js";
import { takeNewest } from "../search/posting-lists.js";
import type { Posting, PostingsQuery } from "../search/postings.js";
import { choosePage, estimateChars, isPage, readPages, readTerm, writeLabel, writePages } from "./segment-pages.js";
import { type Batch, emptyIndex, type IndexBackend, invert, makeStamp, type StoredIndex } from "./stored-index.js";

/** It has the messages after the seq `after`, in `pageCount` pages from `firstPage`. */
const SEGMENT = z.object({ after: whole, firstPage: whole, pageCount: whole, chars: whole, seed: whole });
const CONTENTS = z.object({ stamp: z.string(), through: whole, segments: z.array(SEGMENT) });
const CHECKSUMMED = z.object({ contents: CONTENTS, checksum: whole });

type Segment = z.infer<typeof SEGMENT>;
type Contents = z.infer<typeof CONTENTS>;

const CONTENTS_NAME = "index";
const pageName = (number: number): string => `index/${number}`;

/** A segment is merged once those after it are this many times its size. So a posting is rewritten only a few times. */
const MERGE_RATIO = 2;

/** A merge is one write, which must not hold up the store for long. */
const MAX_SEGMENT_CHARS = 6_000_000;

/** About a megabyte in one call of the store. */
const PAGES_AT_ONCE = 1024;

const listPages = (first: number, count: number): number[] => listNumbers(first, first + count - 1);
const countPages = (segments: readonly Segment[]): number => sum(segments, ({ pageCount }) => pageCount);

const withChecksum = (contents: Contents): string =>
  JSON.stringify({ contents, checksum: crc32(JSON.stringify(contents)) });

async function readContents(log: Log): Promise<{ revision: string; contents: Contents | undefined }> {
  const [revision = ""] = await log.texts([CONTENTS_NAME]);
  const { contents, checksum } = CHECKSUMMED.safeParse(tryParseJson(revision)).data ?? {};
  return { revision, contents: contents && checksum === crc32(JSON.stringify(contents)) ? contents : undefined };
}

async function readTexts(log: Log, numbers: readonly number[]): Promise<(string | undefined)[]> {
  const texts: (string | undefined)[] = [];
  for (let from = 0; from < numbers.length; from += PAGES_AT_ONCE)
    texts.push(...(await log.texts(numbers.slice(from, from + PAGES_AT_ONCE).map(pageName))));
  return texts;
}

/**
 * Returns an empty record for each page that is in use. It probes the store, because the list of segments may be
 * damaged.
 */
async function blankAllPages(log: Log, contents: Contents | undefined): Promise<Map<string, string>> {
  const [blanks, listed] = [new Map<string, string>(), countPages(contents?.segments ?? [])];
  // Most threads have no page at all, so the first look is a small one.
  for (let from = 0, count = 32; ; from += count, count = Math.min(2 * count, PAGES_AT_ONCE)) {
    const texts = await readTexts(log, listPages(from, count));
    for (const [at, text] of texts.entries()) if (text) blanks.set(pageName(from + at), "");
    if (from >= listed && texts.every((text) => text === undefined)) return blanks;
  }
}

/** Writes `records` if the thread has had no erasure since `head`, and its index still has `revision`. */
function commit(log: Log, head: Head, revision: string, records: ReadonlyMap<string, string>): Promise<boolean> {
  return log.commit(async (draft) => {
    if (draft.head.epoch !== head.epoch) return false;
    const [stored = ""] = await log.texts([CONTENTS_NAME]);
    if (stored !== revision) return false;
    for (const [name, text] of records) draft.records.set(name, text);
    return true;
  });
}

/** How many of the oldest segments stay as they are when `addedChars` more come. The rest are merged with those. */
function countKept(segments: readonly Segment[], addedChars: number): number {
  let [kept, newerChars] = [segments.length, addedChars];
  for (const [at, { chars }] of [...segments.entries()].reverse()) {
    if (newerChars + chars > MAX_SEGMENT_CHARS) break;
    if (newerChars >= MERGE_RATIO * chars) kept = at;
    newerChars += chars;
  }
  return kept;
}

class Segments implements StoredIndex {
  readonly through: number;
  readonly revision: string;
  readonly #log: Log;
  readonly #head: Head;
  readonly #segments: readonly Segment[];

  constructor(log: Log, head: Head, revision: string, { through, segments }: Omit<Contents, "stamp">) {
    this.through = through;
    this.revision = revision;
    this.#log = log;
    this.#head = head;
    this.#segments = segments;
  }

  async find(query: PostingsQuery): Promise<Posting[][] | undefined> {
    const segments = this.#segments.filter(({ after }) => after < query.through);
    const locate = (term: Term, { firstPage, pageCount }: Segment) => firstPage + choosePage(term, pageCount);
    const seeds = new Map<number, number>();
    for (const segment of segments) for (const term of query.terms) seeds.set(locate(term, segment), segment.seed);
    const pages = await this.#readPages(seeds);
    if (!pages) return undefined;
    return query.terms.map((term) => {
      const [label, postings]: [string, Posting[]] = [writeLabel(term), []];
      for (const segment of segments) readTerm(pages.get(locate(term, segment)) ?? "", label, postings);
      return takeNewest(postings, query);
    });
  }

  /** `blanks` are written too, unless a new page takes their place. */
  async add({ messages, through }: Batch, blanks = new Map<string, string>()): Promise<StoredIndex | undefined> {
    const added = invert(messages);
    const kept = this.#segments.slice(0, countKept(this.#segments, estimateChars(added)));
    const merged = this.#segments.slice(kept.length);
    const older = await this.#readSegments(merged);
    if (!older) return undefined;

    const firstPage = countPages(kept);
    const { seed, pages } = await writePages(merged.length > 0 ? invert(messages, older) : added, firstPage);
    const [after, chars] = [merged[0]?.after ?? this.through, sum(pages, (page) => page.length)];
    const segments = [...kept, { after, firstPage, pageCount: pages.length, chars, seed }];
    const revision = withChecksum({ stamp: makeStamp(this.#head), through, segments });
    const records = new Map(blanks).set(CONTENTS_NAME, revision);
    for (const number of listPages(firstPage, Math.max(pages.length, countPages(merged))))
      records.set(pageName(number), pages[number - firstPage] ?? "");
    const isStored = await commit(this.#log, this.#head, this.revision, records);
    return isStored ? new Segments(this.#log, this.#head, revision, { through, segments }) : undefined;
  }

  async #readSegments(segments: readonly Segment[]): Promise<Map<Term, Posting[]> | undefined> {
    const lists = new Map<Term, Posting[]>();
    for (const { firstPage, pageCount, seed } of segments) {
      const pages = await this.#readPages(new Map(listPages(firstPage, pageCount).map((number) => [number, seed])));
      if (!pages) return undefined;
      await readPages([...pages.values()], lists);
    }
    return lists;
  }

  /** Takes the seed of each page by its number. Returns `undefined` if a page is damaged or has been merged away. */
  async #readPages(seeds: ReadonlyMap<number, number>): Promise<Map<number, string> | undefined> {
    const texts = await readTexts(this.#log, [...seeds.keys()]);
    const pages = new Map<number, string>();
    for (const [number, seed] of seeds) {
      const text = texts[pages.size];
      if (!isPage(text, seed, number)) return undefined;
      pages.set(number, text);
    }
    return pages;
  }
}

export const SEGMENT_INDEX: IndexBackend = {
  async open(log, head, failed) {
    const { revision, contents } = await readContents(log);
    if (contents?.stamp === makeStamp(head) && revision !== failed) return new Segments(log, head, revision, contents);
    const empty = new Segments(log, head, revision, { through: 0, segments: [] });
    // What an earlier index left may hold erased terms, and no later erasure would look for them.
    return emptyIndex(revision, async (batch) => empty.add(batch, await blankAllPages(log, contents)));
  },

  async erase(log, head) {
    const { revision, contents } = await readContents(log);
    if (contents?.stamp === makeStamp(head)) return;
    const blanks = await blankAllPages(log, contents);
    if (revision !== "") blanks.set(CONTENTS_NAME, "");
    if (blanks.size > 0 && !(await commit(log, head, revision, blanks))) await this.erase(log, await log.head());
  },
};
