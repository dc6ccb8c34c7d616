import { messageOf, ThreadfoldError } from "../core/errors.js";
import { sum } from "../core/sum.js";
import { DEADLINE_MS, type Store } from "./store.js";

/** A large write gets a millisecond more for each this many characters. */
const CHARS_PER_MS = 1000;

/** How to speak of a store without giving away its password. */
export interface StoreName {
  readonly shown: string;
  readonly secrets: readonly string[];
}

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
      timer = setTimeout(() => setImmediate(() => reject(new Error(`no answer in ${Math.round(ms / 1000)} s`))), ms);
      work().then(resolve, reject);
    });
  } catch (error) {
    throw error instanceof ThreadfoldError ? error : unavailable(error, name);
  } finally {
    clearTimeout(timer);
  }
}

/** The same store, with a deadline on every call. */
export function guard(store: Store, name: StoreName): Store {
  let isClosed = false;
  const run = <T>(work: () => Promise<T>, ms?: number): Promise<T> =>
    isClosed
      ? Promise.reject(
          new ThreadfoldError("store_unavailable", "This memory has been closed. Open it again with openMemory."),
        )
      : withDeadline(name, work, ms);
  return {
    readHead: (thread) => run(() => store.readHead(thread)),
    readRecords: (thread, names) => run(() => store.readRecords(thread, names)),
    write: (thread, write) =>
      run(
        () => store.write(thread, write),
        DEADLINE_MS + sum(write.records.values(), (text) => text.length) / CHARS_PER_MS,
      ),
    list: (query) => run(() => store.list(query)),
    delete: (thread) => run(() => store.delete(thread)),
    deleteExpired: (now, limit) => run(() => store.deleteExpired(now, limit)),
    readValue: (project, key) => run(() => store.readValue(project, key)),
    writeValue: (project, key, text) => run(() => store.writeValue(project, key, text)),
    listValues: (project) => run(() => store.listValues(project)),
    async close() {
      if (isClosed) return;
      isClosed = true;
      await withDeadline(name, () => store.close());
    },
  };
}
