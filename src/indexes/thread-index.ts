import { messageOf, ThreadfoldError } from "../core/errors.js";
import { quoted } from "../core/text.js";
import type { Log } from "../log/log.js";
import { type Head, newestSeq } from "../log/records.js";
import { nextTurn } from "../platform/event-loop.js";
import { joinNewest } from "../search/posting-lists.js";
import type { Posting, PostingsQuery } from "../search/postings.js";
import { isStoreTimeout } from "../stores/timeouts.js";
import { emptyIndex, type IndexBackend, type StoredIndex } from "./stored-index.js";
import { Tail } from "./tail.js";
import { TermCache } from "./term-cache.js";

export interface IndexQuery extends PostingsQuery {
  /**
   * `"search"` is an explicit search, `"turn"` is automatic recall and must be quick, and `"dry-run"` writes nothing to
   * the store.
   */
  readonly purpose: "search" | "turn" | "dry-run";
}

/** The tail is stored when it passes a multiple of this many seqs, so every process agrees on when without asking. */
const FLUSH_SEQS = 64;

/**
 * The tail is also stored when it has this many postings. Its size in characters is no guide, because an image has
 * none.
 */
const FLUSH_POSTINGS = 1000;

/** Writers never leave a longer tail than this. A query that finds one stores it first. */
const MAX_LAG_SEQS = 2 * FLUSH_SEQS;

/** How often an index may be found replaced or damaged before it counts as having failed. */
const MAX_TRIES = 5;

/** After a failure, queries leave the stored index as it is for this long. */
const PAUSE_MS = 60_000;

export const passesFlushPoint = (after: number, through: number): boolean =>
  Math.floor(through / FLUSH_SEQS) > Math.floor(after / FLUSH_SEQS);

/** Stands in for an index that has not been opened, or cannot be read. */
const UNOPENED = emptyIndex("", async () => undefined);

const keepsChanging = (): Error => new Error("It keeps being replaced or damaged.");

/** What this process has of one thread's index in one epoch: the stored part, and the tail that follows it. */
export class ThreadIndex {
  readonly log: Log;
  readonly epoch: number;
  readonly index: IndexBackend;
  readonly #onFailure: (error: ThreadfoldError) => void;
  /** These three are replaced together, so a query that has taken them needs no lock. */
  #stored = UNOPENED;
  #tail: Tail;
  #cache = new TermCache(0);
  #lastStep: Promise<unknown> = Promise.resolve();
  /** When the stored index last failed, if no write has succeeded since. */
  #failedAt: number | undefined;
  /** The revision of a stored index that proved damaged and has not been replaced, as after a dry run. */
  #damaged: string | undefined;

  constructor(log: Log, { epoch }: Head, index: IndexBackend, onFailure: (error: ThreadfoldError) => void) {
    this.log = log;
    this.epoch = epoch;
    this.index = index;
    this.#onFailure = onFailure;
    this.#tail = new Tail(log, 0);
  }

  /** Its approximate size in memory. */
  get bytes(): number {
    return this.#tail.bytes + this.#cache.bytes;
  }

  /** Whether it has indexed a large message that is not stored, as when its writer ended too soon. */
  get hasLargeTail(): boolean {
    return this.#tail.hasLargeMessage && !this.#isPaused();
  }

  async find(head: Head, asked: IndexQuery): Promise<Posting[][]> {
    const query = { ...asked, through: Math.min(asked.through, newestSeq(head)) };
    if (query.terms.length === 0 || query.through <= 0) return query.terms.map(() => []);
    try {
      // It tries twice, because one broken connection must not cost a reading of the whole log.
      return await this.#findWithStored(head, query).catch(async (error) => {
        await this.#throwUnlessIndexFailed(error);
        return this.#findWithStored(head, query);
      });
    } catch (error) {
      await this.#fail(error);
      const tail = await this.#runSerially(async () => {
        this.#use(UNOPENED);
        return this.#tail;
      });
      return tail.find(head, query);
    }
  }

  /** Stores the messages up to the seq `through`, but for a short tail. It throws only if the log itself fails. */
  async flush(head: Head, through: number, signal?: Pick<AbortSignal, "aborted">): Promise<void> {
    try {
      // Losing to another writer is no failure, as long as the index grows.
      for (let tries = 0, best = this.#stored.through; tries < MAX_TRIES; tries++) {
        await nextTurn();
        if (signal?.aborted || (await this.#runSerially(() => this.#storeBatch(head, through)))) return;
        if (this.#stored.through > best) [tries, best] = [0, this.#stored.through];
      }
      throw keepsChanging();
    } catch (error) {
      await this.#fail(error);
    }
  }

  async #findWithStored(head: Head, query: IndexQuery): Promise<Posting[][]> {
    const { purpose, through, limit } = query;
    const isFarBehind = (): boolean => through - this.#stored.through > MAX_LAG_SEQS;
    if (!this.#isPaused() && (purpose === "search" || this.#stored === UNOPENED || isFarBehind()))
      await this.#runSerially(() => this.#open(head));
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      if (purpose !== "dry-run" && isFarBehind() && !this.#isPaused()) await this.flush(head, through);
      const [stored, tail, cache] = [this.#stored, this.#tail, this.#cache];
      const part = { ...query, through: Math.min(through, stored.through) };
      const [older, newer] = await Promise.all([
        purpose === "search" || stored.through === 0 ? stored.find(part) : cache.find(stored, part),
        through > stored.through ? tail.find(head, query) : undefined,
      ]);
      if (older) return newer ? older.map((list, at) => joinNewest(list, newer[at] ?? [], limit)) : older;
      await this.#runSerially(() => this.#open(head, stored.revision));
    }
    throw keepsChanging();
  }

  /** Returns true when there is nothing more to store. */
  async #storeBatch(head: Head, through: number): Promise<boolean> {
    if (this.#stored === UNOPENED) await this.#open(head);
    const [stored, tail] = [this.#stored, this.#tail];
    if (stored.through >= through) return true;
    const batch = await tail.readBatch(head, through);
    if (!passesFlushPoint(stored.through, through) && tail.size < FLUSH_POSTINGS && !tail.hasLargeMessage) return true;
    // This throws if the store has lost writes, whose messages may be in the batch.
    if ((await this.log.head()).epoch !== this.epoch) return true;
    const added = await stored.add(batch);
    if (!added) {
      await this.#open(head, stored.revision);
      return false;
    }
    this.#cache.add(batch);
    [this.#stored, this.#tail, this.#failedAt] = [added, tail.from(added.through), undefined];
    return added.through >= through;
  }

  async #open(head: Head, failed?: string): Promise<void> {
    const stored = await this.index.open(this.log, head, failed ?? this.#damaged);
    this.#damaged = stored.through === 0 ? stored.revision : undefined;
    this.#use(stored);
  }

  #use(stored: StoredIndex): void {
    if (stored.through !== this.#stored.through) this.#cache = new TermCache(stored.through);
    [this.#stored, this.#tail] = [stored, this.#tail.from(stored.through)];
  }

  /** Runs the steps that replace the stored index one at a time. */
  #runSerially<T>(step: () => Promise<T>): Promise<T> {
    const result = this.#lastStep.then(step);
    this.#lastStep = result.catch(() => {});
    return result;
  }

  #isPaused(): boolean {
    return this.#failedAt !== undefined && Date.now() < this.#failedAt + PAUSE_MS;
  }

  /** Throws if the thread has gone or been erased, or the whole store is out. */
  async #throwUnlessIndexFailed(error: unknown): Promise<void> {
    // After a timeout, asking the store again would double the wait.
    if (isStoreTimeout(error)) throw error;
    await this.log.head();
  }

  async #fail(cause: unknown): Promise<void> {
    await this.#throwUnlessIndexFailed(cause);
    if (this.#failedAt === undefined) {
      const message = `The search index of the thread ${quoted(this.log.id)} cannot be stored or read, so this process keeps it in memory. Nothing is lost. ${messageOf(cause)}`;
      this.#onFailure(new ThreadfoldError("store_unavailable", message, { cause }));
    }
    this.#failedAt = Date.now();
  }
}
