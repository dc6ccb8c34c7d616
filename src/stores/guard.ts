import { messageOf, ThreadfoldError } from "../core/errors.js";
import { objectOf } from "../core/json.js";
import { sum } from "../core/sum.js";
import { nextTurn, unref } from "../platform/event-loop.js";
import { type NativeStore, POSTGRES, SQLITE } from "./native.js";
import { PURGE, type PurgeableStore, purgeStore, SCRUB, scrubStore } from "./purge.js";
import { DEADLINE_MS, type Store } from "./store.js";

/** A large write gets a millisecond more for each this many characters. */
const CHARS_PER_MS = 1000;

/** A purge takes as long as its file is large, and limits its own waits. This only catches a hang. */
const PURGE_DEADLINE_MS = 3_600_000;

/** How to speak of a store without giving away its password. */
export interface StoreName {
  readonly shown: string;
  readonly secrets: readonly string[];
  readonly isRemote?: boolean;
}

class Silence extends Error {}

/** Whether a call of a store failed by missing its deadline. */
export const isSilence = (error: unknown): boolean => objectOf(error).cause instanceof Silence;

function reasonOf(error: unknown): string {
  const inner = error instanceof AggregateError ? error.errors[0] : error;
  return messageOf(inner) || (inner instanceof Error ? inner.constructor.name : "no reason given");
}

function unavailable(cause: unknown, { shown, secrets }: StoreName): ThreadfoldError {
  const reason = reasonOf(cause);
  const safe = secrets.reduce((text, secret) => text.replaceAll(secret, "***"), reason);
  const message = `The store ${shown} is unavailable (${safe}). Check that it is running, reachable and not full, and try again.`;
  return new ThreadfoldError("store_unavailable", message, { cause: safe === reason ? cause : new Error(safe) });
}

/** Runs `work`. Whatever way it fails, by silence too, it fails as a `ThreadfoldError`. */
export async function withDeadline<T>(name: StoreName, work: () => Promise<T>, ms = DEADLINE_MS): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<T>((resolve, reject) => {
      // If this process was too busy to read the answer, it gets one more turn in which to do so.
      timer = setTimeout(
        () => nextTurn().then(() => reject(new Silence(`no answer in ${Math.round(ms / 1000)} s`))),
        ms,
      );
      work().then(resolve, reject);
    });
  } catch (error) {
    throw error instanceof ThreadfoldError ? error : unavailable(error, name);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * The same store, with a deadline on every call. Connections can go silent for good, as after a failover, so after a
 * missed deadline the next call uses a new store from `reopen`, if there is one.
 */
export function guard(first: Store, name: StoreName, reopen?: () => Promise<Store>): PurgeableStore & NativeStore {
  let current: Promise<Store> | undefined = Promise.resolve(first);
  let isClosed = false;
  const unclosed = new Set([current]);
  const close = async (store: Promise<Store>): Promise<void> => {
    // Everything that was acknowledged is stored already, so a failure here loses nothing.
    if (unclosed.delete(store)) await withDeadline(name, async () => (await store).close()).catch(() => {});
  };

  async function run<T>(work: (store: NativeStore) => Promise<T>, ms?: number): Promise<T> {
    if (isClosed)
      throw new ThreadfoldError("store_unavailable", "This memory has been closed. Open it again with openMemory.");
    const store = current ?? reopen?.() ?? Promise.resolve(first);
    unclosed.add(store);
    current = store;
    let isOpen = false;
    try {
      return await withDeadline(
        name,
        async () => {
          const opened = await store;
          isOpen = true;
          return work(opened);
        },
        ms,
      );
    } catch (error) {
      if (reopen && current === store && (!isOpen || isSilence(error))) {
        current = undefined;
        // Its other calls may still be answered in time.
        unref(setTimeout(() => close(store), DEADLINE_MS));
      }
      throw error;
    }
  }

  return {
    readHead: (thread) => run((store) => store.readHead(thread)),
    readRecords: (thread, names) => run((store) => store.readRecords(thread, names)),
    write: (thread, write) =>
      run(
        (store) => store.write(thread, write),
        DEADLINE_MS + sum(write.records.values(), (text) => text.length) / CHARS_PER_MS,
      ),
    list: (query) => run((store) => store.list(query)),
    delete: (thread) => run((store) => store.delete(thread)),
    deleteExpired: (now, limit) => run((store) => store.deleteExpired(now, limit)),
    readValue: (project, key) => run((store) => store.readValue(project, key)),
    writeValue: (project, key, text) => run((store) => store.writeValue(project, key, text)),
    listValues: (project) => run((store) => store.listValues(project)),
    ...(PURGE in first && { [PURGE]: () => run(purgeStore, PURGE_DEADLINE_MS) }),
    ...(SCRUB in first && { [SCRUB]: () => run(scrubStore, PURGE_DEADLINE_MS) }),
    ...(SQLITE in first && {
      [SQLITE]: (work, ms) => run((store) => store[SQLITE]?.(work, ms) ?? Promise.reject(), ms),
    }),
    ...(POSTGRES in first && {
      [POSTGRES]: (sql, values, ms) => run((store) => store[POSTGRES]?.(sql, values) ?? Promise.reject(), ms),
    }),
    async close() {
      isClosed = true;
      await Promise.all([...unclosed].map(close));
    },
  };
}
