import { hasCode, ThreadfoldError } from "../core/errors.js";
import { sharedMap } from "../core/shared-map.js";
import type { SearchIndex } from "../indexes/search-index.js";
import { Branch, currentBranch } from "../log/branch.js";
import { listDescendants } from "../log/children.js";
import { isExpired, readListing } from "../log/heads.js";
import type { Log } from "../log/log.js";
import type { Head, Identity } from "../log/records.js";
import type { MeaningHit } from "../search/fuse.js";
import type { SeqLine } from "../search/seq-line.js";
import type { Store, StoreListing } from "../stores/store.js";
import { storeKey, textOfKey } from "../stores/store-key.js";
import type { Vectors } from "../vectors/vectors.js";
import { mapInBatches } from "./map-in-batches.js";

const LISTED_AT_ONCE = 200;

/** This many of the nearest messages are fused with those that words found. */
const MAX_NEAREST = 100;

/** Some of the messages of a branch. */
interface Searched {
  readonly branch: Branch;
  readonly line: SeqLine;
}

interface FinderParts {
  readonly store: Store;
  readonly index: SearchIndex;
  readonly vectors: Vectors;
  /** The log through which this process reads the thread now. */
  openLog(thread: Identity): Log;
  onFailure(thread: string, error: ThreadfoldError): void;
  /** An outage is reported, and passed over like any other fault. Default false. */
  readonly ignoresOutages?: boolean;
}

/** What search and recall need of a memory: its indexes, and the threads of a project. */
export class Finder {
  readonly index: SearchIndex;
  readonly vectors: Vectors;
  readonly #parts: FinderParts;
  /** The last head that each log has checked for an erasure. While a list shows that one, it need not be read again. */
  readonly #checked = new WeakMap<Log, Head>();

  constructor(parts: FinderParts) {
    this.index = parts.index;
    this.vectors = parts.vectors;
    this.#parts = parts;
  }

  /** Returns a finder that skips threads during an outage, because a phone call must go on without its store. */
  ignoringOutages(): Finder {
    return new Finder({ ...this.#parts, ignoresOutages: true });
  }

  /** The current branch of each thread of `project`, the last updated first. */
  async listBranches(project: string, most = Number.POSITIVE_INFINITY): Promise<Branch[]> {
    const found = new Map<string, Branch>();
    for (let after: StoreListing | undefined; found.size < most; ) {
      const page = await this.#parts.store.list({ project: storeKey(project), after, limit: LISTED_AT_ONCE });
      const branches = await mapInBatches(page, (listing) =>
        this.skipIfGone(textOfKey(listing.thread), () => this.#openListed(listing)),
      );
      for (const branch of branches) if (branch) found.set(branch.head.life, branch);
      after = page[LISTED_AT_ONCE - 1];
      if (!after) break;
    }
    return [...found.values()].slice(0, most);
  }

  /** The current branch of each child of a thread, and of theirs. */
  async listChildren(head: Head): Promise<Branch[]> {
    const branches = await mapInBatches(await listDescendants(this.#parts.store, head), (child) =>
      this.openBranch(child),
    );
    return branches.filter((branch) => branch !== undefined);
  }

  /**
   * The messages nearest in meaning to `text`, the best first. None if there is no embedder, or it has not answered in
   * `waitMs`. `source` is the index of a message's thread in `searched`.
   */
  async findByMeaning(
    text: string,
    searched: readonly Searched[],
    { waitMs, isDryRun }: { waitMs: number; isDryRun?: boolean },
  ): Promise<MeaningHit[]> {
    const { vectors } = this;
    const first = searched.find(({ line }) => line.count > 0);
    const query =
      first && vectors.hasEmbedder ? await vectors.embedQuery(first.branch.head.id, text, waitMs) : undefined;
    if (!query) return [];
    const found = await mapInBatches(searched, ({ branch, line }) =>
      vectors.nearest(branch.log, branch.head, query, { line, limit: MAX_NEAREST, isDryRun }),
    );
    const hits = found.flatMap((near, source) => near.map((one) => ({ ...one, source })));
    return hits.sort((a, b) => b.closeness - a.closeness).slice(0, MAX_NEAREST);
  }

  /** `undefined` if the thread has gone. */
  openBranch(thread: Identity): Promise<Branch | undefined> {
    return this.skipIfGone(thread.id, () => this.#open(thread));
  }

  /** One thread that has just been deleted or erased from, or is damaged, must not fail the search of the others. */
  async skipIfGone<T>(id: string, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (hasCode(error, "not_found") || hasCode(error, "conflict")) return undefined;
      if (!(error instanceof ThreadfoldError) || (error.code === "store_unavailable" && !this.#parts.ignoresOutages))
        throw error;
      this.#parts.onFailure(id, error);
      return undefined;
    }
  }

  async #openListed(listing: StoreListing): Promise<Branch | undefined> {
    const { head: listed, error } = readListing(listing);
    if (!listed) throw error;
    if (isExpired(listed)) return undefined;
    const log = this.#parts.openLog(listed);
    const checked = this.#checked.get(log);
    return checked?.revision === listed.revision ? new Branch(log, checked) : this.#open(listed);
  }

  async #open(thread: Identity): Promise<Branch> {
    const read = () => currentBranch(this.#parts.openLog(thread));
    // An erasure invalidates the open log with a conflict. The second try opens a new one.
    const branch = await read().catch((error) => (hasCode(error, "conflict") ? read() : Promise.reject(error)));
    this.#checked.set(branch.log, branch.head);
    return branch;
  }
}

/**
 * A phone call's thread is in a store of its own, and the rest of its project is in the memory that stores the call.
 */
export interface Finders {
  readonly own: Finder;
  readonly others: Finder;
}

const findersByLog = sharedMap<Log, Finders>("finders");

export const registerFinders = (log: Log, finders: Finders): void => void findersByLog.set(log, finders);

/** Returns the finders of the memory that `branch` was read from. */
export function findersFor({ log }: Branch): Finders {
  const finders = findersByLog.get(log);
  if (!finders) throw new Error(`The thread ${log.id} was not read through a session.`);
  return finders;
}
