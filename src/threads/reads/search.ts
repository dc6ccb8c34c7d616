import { groupBy } from "../../core/group-by.js";
import { handleOf } from "../../core/handles.js";
import type { Role } from "../../core/message.js";
import { toMilliseconds } from "../../core/time.js";
import type { Branch } from "../../log/branch.js";
import { listAllRuns } from "../../log/copy.js";
import { listConversationRuns } from "../../log/earlier-histories.js";
import { PAGE_SIZE } from "../../log/log.js";
import { withText } from "../../log/read-text.js";
import { makeExcerpt } from "../../search/excerpt.js";
import { fuse } from "../../search/fuse.js";
import { indexTerms, type Term } from "../../search/index-terms.js";
import { MemoryIndex } from "../../search/memory-index.js";
import { messageText } from "../../search/message-text.js";
import { indexMessage, seqOfPosting } from "../../search/postings.js";
import { byRank, type Matches, type Ranked, scoreMessages, type TermWeights, weighTerms } from "../../search/rank.js";
import { SeqLine } from "../../search/seq-line.js";
import type { Finder } from "../finder.js";
import { mapInBatches } from "../map-in-batches.js";
import type { SearchOptions } from "../options.js";

export interface SearchHit {
  /** The id of the child thread that has the message. Absent if it is in the thread that you searched. */
  readonly thread?: string;
  /** The message's number in its thread. */
  readonly seq: number;
  /** The message's handle, such as `#42`. Pass it to its thread's `recall` for the whole text. */
  readonly handle: string;
  /** Who sent it. A message that holds only tool results is `"tool"` in every format. */
  readonly role: Role;
  /** When it was sent. */
  readonly at: Date;
  /** One line of about 300 characters, around the words that matched. */
  readonly excerpt: string;
  /** How well it matches. Higher is better, and scores are comparable only within one search. */
  readonly score: number;
}

export interface ProjectHit extends SearchHit {
  /** The id of the thread that has the message. */
  readonly thread: string;
}

const DEFAULT_HITS = 10;

/** A commoner term is looked for only in its newest messages, so that the work does not grow with the thread. */
const MAX_POSTINGS = 1024;
const MAX_TERMS = 1000;
const EMBEDDER_WAIT_MS = 2000;

/** Runs one thread's part of a search. It may return `undefined` in place of a fault. */
type Attempt = <T>(branch: Branch, work: () => Promise<T>) => Promise<T | undefined>;

async function findMatches(
  branch: Branch,
  finder: Finder,
  terms: readonly Term[],
  limit: number,
  abandoned = false,
): Promise<Matches> {
  const { log, head, place } = branch;
  const line = new SeqLine(await (abandoned ? listAllRuns(branch) : listConversationRuns(branch)));
  const query = { terms, through: line.tip, limit };
  const postings = await finder.index.find(log, head, { ...query, purpose: "search" });
  const replaced = Object.keys(place.prompts ?? {}).map(Number);
  if (replaced.length === 0) return { line, postings };
  // The index has the first text of each opening system message, and this branch has another.
  const prompts = new MemoryIndex();
  for (const record of await branch.read(replaced)) prompts.add(indexMessage(branch.toMessage(record)));
  const others = (at: number) => postings[at]?.filter((posting) => !replaced.includes(seqOfPosting(posting))) ?? [];
  return { line, postings: prompts.find(query).map((found, at) => [...found, ...others(at)]) };
}

/** The hits for those of `ranked` that pass the filters and have any text. */
async function readHits(
  branch: Branch,
  ranked: readonly Ranked[],
  weights: TermWeights,
  { after, before, roles }: SearchOptions,
) {
  const records = (await branch.readWithoutPieces(ranked.map(({ seq }) => seq))).filter(
    (record) =>
      (after === undefined || record.at > toMilliseconds(after)) &&
      (before === undefined || record.at < toMilliseconds(before)) &&
      (roles === undefined || roles.includes(branch.toMessage(record).role)),
  );
  const bySeq = new Map((await withText(branch.log, records)).map((record) => [record.seq, record]));
  return ranked.flatMap((one): [Ranked, ProjectHit][] => {
    const record = bySeq.get(one.seq);
    const message = record && branch.toMessage(record);
    const excerpt = message ? makeExcerpt(messageText(message), weights) : "";
    if (!record || !message || excerpt === "") return [];
    const { seq, role } = message;
    return [
      [
        one,
        {
          thread: branch.log.id,
          seq,
          handle: handleOf(message),
          role,
          at: new Date(record.at),
          excerpt,
          score: one.score,
        },
      ],
    ];
  });
}

async function search(
  branches: readonly Branch[],
  finder: Finder,
  query: string,
  options: SearchOptions,
  attempt: Attempt,
): Promise<ProjectHit[]> {
  const { limit = DEFAULT_HITS, after, before, roles, abandoned } = options;
  const terms = [...indexTerms(query)].slice(0, MAX_TERMS);
  // A filter may leave nothing but old messages.
  const most = (after ?? before ?? roles) === undefined ? Math.max(MAX_POSTINGS, limit) : Number.POSITIVE_INFINITY;
  const found = await mapInBatches(branches, (branch) =>
    attempt(branch, () => findMatches(branch, finder, terms, most, abandoned)),
  );
  const matches = found.map((one) => one ?? { line: new SeqLine([]), postings: [] });
  const weights = weighTerms(terms, matches, most);
  const searched = branches.map((branch, at) => ({ branch, line: matches[at]?.line ?? new SeqLine([]) }));
  const byMeaning = await finder.findByMeaning(query, searched, { waitMs: EMBEDDER_WAIT_MS });
  const ranked = fuse(
    scoreMessages(matches, weights, { commonFrom: most / 2, newest: 4 * limit }).sort(byRank),
    byMeaning,
  );

  const hits = new Map<string, ProjectHit>();
  for (let [from, size] = [0, Math.min(limit, PAGE_SIZE)]; from < ranked.length && hits.size < limit; ) {
    const page = ranked.slice(from, from + size);
    const read = await mapInBatches(
      [...groupBy(page, ({ source }) => branches[source])],
      async ([branch, wanted]) => branch && attempt(branch, () => readHits(branch, wanted, weights, options)),
    );
    const byPlace = new Map(read.flatMap((one) => one ?? []));
    for (const hit of page.flatMap((one) => byPlace.get(one) ?? [])) {
      // Copies of a file may differ somewhere else than where they match.
      const key = JSON.stringify([hit.thread, hit.role, hit.excerpt]);
      if (!hits.has(key)) hits.set(key, hit);
    }
    [from, size] = [from + size, Math.min(2 * size, PAGE_SIZE)];
  }
  return [...hits.values()].slice(0, limit);
}

export async function searchBranch(
  branch: Branch,
  finder: Finder,
  query: string,
  options: SearchOptions = {},
): Promise<SearchHit[]> {
  const hits = await search([branch], finder, query, options, (_, work) => work());
  return hits.map(({ thread: _, ...hit }) => hit);
}

/** Searches a branch, and the children of its thread. */
export async function searchWithChildren(
  branch: Branch,
  finder: Finder,
  query: string,
  options: SearchOptions,
): Promise<SearchHit[]> {
  const branches = [branch, ...(await finder.listChildren(branch.head))];
  const hits = await search(branches, finder, query, options, (one, work) =>
    one === branch ? work() : finder.skipIfGone(one.log.id, work),
  );
  return hits.map(({ thread, ...hit }) => (thread === branch.log.id ? hit : { thread, ...hit }));
}

export async function searchProject(
  project: string,
  finder: Finder,
  query: string,
  options: SearchOptions,
): Promise<ProjectHit[]> {
  const branches = await finder.listBranches(project);
  return search(branches, finder, query, options, ({ log }, work) => finder.skipIfGone(log.id, work));
}
