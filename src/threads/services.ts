import type { ThreadfoldError } from "../core/errors.js";
import { SearchIndex } from "../indexes/search-index.js";
import { copyField } from "../log/check-fields.js";
import type { Derived } from "../log/derived.js";
import type { Store } from "../stores/store.js";
import { Vectors } from "../vectors/vectors.js";
import { DailyLogs } from "./daily-logs.js";
import { type MemoryEvent, makeEmitter } from "./events.js";
import { Finder } from "./finder.js";
import type { MemoryOptions } from "./options.js";
import { Sessions } from "./sessions.js";
import { Tasks } from "./tasks.js";

/** What the threads of one `Memory` share. */
export interface Services extends Pick<MemoryOptions, "policy" | "ttlSeconds" | "summarizer" | "summary"> {
  readonly store: Store;
  readonly sessions: Sessions;
  readonly finder: Finder;
  /** The index, and all else that must follow what is written and erased. */
  readonly derived: readonly Derived[];
  readonly tasks: Tasks;
  readonly dailyLogs: DailyLogs;
  /** Passes an event to the user's listener, and never throws. */
  emit(event: MemoryEvent): void;
}

/** `others` finds the other threads of a project, where those are not in `store`. */
export function makeServices(
  store: Store,
  { policy, ttlSeconds, cacheMegabytes, summarizer, summary, workspace, embedder, onEvent }: MemoryOptions,
  others?: Finder,
): Services {
  const emit = makeEmitter(onEvent);
  const onFailure = (thread: string, error: ThreadfoldError): void => emit({ type: "failure", thread, error });
  const index = new SearchIndex(store, onFailure);
  // This exists even without an embedder, because an erasure must remove the vectors that another process stored.
  const vectors = new Vectors(store, embedder, onFailure);
  const derived = [index, vectors];
  const finder = new Finder({ store, index, vectors, onFailure, openLog: (thread) => sessions.open(thread).log });
  const dailyLogs = new DailyLogs(store, workspace, onFailure);
  const finders = { own: finder, others: others ?? finder };
  const sessions: Sessions = new Sessions(store, { derived, finders, dailyLogs, cacheMegabytes });
  return {
    store,
    finder,
    derived,
    sessions,
    tasks: new Tasks(),
    policy: policy && copyField(policy, "policy"),
    ttlSeconds,
    summarizer,
    summary: { ...summary },
    dailyLogs,
    emit,
  };
}
