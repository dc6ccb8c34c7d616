import { messageOf, ThreadfoldError } from "../core/errors.js";
import { sum } from "../core/sum.js";
import { nextTurn } from "../platform/event-loop.js";
import { type NativeStore, POSTGRES, SQLITE } from "./native.js";
import { PURGE, type PurgeableStore, purgeStore, SCRUB, scrubStore } from "./purge.js";
import { DEADLINE_MS } from "./store.js";
import { deadlineFor, StoreTimeout } from "./timeouts.js";

/** A purge takes longer for a larger file, and has its own timeouts for locks. This deadline only catches a hang. */
const PURGE_DEADLINE_MS = 3_600_000;

/** How error messages name a store, and the secrets to mask in them. */
export interface StoreName {
  readonly shown: string;
  readonly secrets: readonly string[];
  /** A remote store enforces its own deadlines, because only it can tell a dead server from a slow link or a queue. */
  readonly isRemote?: boolean;
}

function describeCause(error: unknown): string {
  const inner = error instanceof AggregateError ? error.errors[0] : error;
  return messageOf(inner) || (inner instanceof Error ? inner.constructor.name : "no reason given");
}

function unavailable(cause: unknown, { shown, secrets }: StoreName): ThreadfoldError {
  const reason = describeCause(cause);
  const safe = secrets.reduce((text, secret) => text.replaceAll(secret, "***"), reason);
  const message = `The store ${shown} is unavailable (${safe}). Check that it is running, reachable and not full, and try again.`;
  return new ThreadfoldError("store_unavailable", message, { cause: safe === reason ? cause : new Error(safe) });
}

/** Runs `work`, and turns any failure or timeout into a `ThreadfoldError`. */
export async function withDeadline<T>(name: StoreName, work: () => Promise<T>, ms = DEADLINE_MS): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<T>((resolve, reject) => {
      // If this process was too busy to read the answer, it gets one more turn in which to do so.
      if (!name.isRemote) timer = setTimeout(() => nextTurn().then(() => reject(new StoreTimeout(ms))), ms);
      work().then(resolve, reject);
    });
  } catch (error) {
    throw error instanceof ThreadfoldError ? error : unavailable(error, name);
  } finally {
    clearTimeout(timer);
  }
}

/** The same store, with a deadline on every call, and with errors that say which store failed. */
export function wrapStore(inner: NativeStore, name: StoreName): PurgeableStore & NativeStore {
  let closing: Promise<void> | undefined;

  async function run<T>(work: (store: NativeStore) => Promise<T>, ms?: number): Promise<T> {
    if (closing)
      throw new ThreadfoldError("store_unavailable", "This memory has been closed. Open it again with openMemory.");
    return withDeadline(name, async () => work(inner), ms);
  }

  return {
    readHead: (thread) => run((store) => store.readHead(thread)),
    readRecords: (thread, names) => run((store) => store.readRecords(thread, names)),
    write: (thread, write) =>
      run((store) => store.write(thread, write), deadlineFor(sum(write.records.values(), (text) => text.length))),
    list: (query) => run((store) => store.list(query)),
    delete: (thread) => run((store) => store.delete(thread)),
    deleteExpired: (now, limit) => run((store) => store.deleteExpired(now, limit)),
    readValue: (project, key) => run((store) => store.readValue(project, key)),
    writeValue: (project, key, text) => run((store) => store.writeValue(project, key, text)),
    listValues: (project) => run((store) => store.listValues(project)),
    ...(PURGE in inner && { [PURGE]: () => run(purgeStore, PURGE_DEADLINE_MS) }),
    ...(SCRUB in inner && { [SCRUB]: () => run(scrubStore, PURGE_DEADLINE_MS) }),
    ...(SQLITE in inner && {
      [SQLITE]: (work, ms) => run((store) => store[SQLITE]?.(work, ms) ?? Promise.reject(), ms),
    }),
    ...(POSTGRES in inner && {
      [POSTGRES]: (sql, values, ms) => run((store) => store[POSTGRES]?.(sql, values, ms) ?? Promise.reject(), ms),
    }),
    close() {
      // Everything that was acknowledged is stored already, so a failure here loses nothing.
      closing ??= withDeadline(name, async () => inner.close()).catch(() => {});
      return closing;
    },
  };
}
