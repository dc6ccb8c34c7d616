import { ThreadfoldError } from "../core/errors.js";
import { checkOptions } from "../core/options.js";
import { sharedMap } from "../core/shared-map.js";
import { checkText } from "../log/check-fields.js";
import type { Draft } from "../log/draft.js";
import { readHead } from "../log/heads.js";
import { DEFAULT_PROJECT } from "../log/projects.js";
import { findTombstone, type Tombstone } from "../log/tombstones.js";
import { keepAlive, type Repeating, repeat } from "../platform/background.js";
import { randomUUID } from "../platform/crypto.js";
import { openStore } from "../stores/open-store.js";
import type { Store } from "../stores/store.js";
import { type Deleted, type DeleteTarget, deleteTarget, sweep } from "./delete.js";
import { makeEmitter } from "./events.js";
import type { Memory } from "./memory.js";
import { openThread, storeNewThread } from "./open-thread.js";
import { MAX_QUERY_CHARS, PROJECT_SEARCH_OPTIONS, SCHEMAS } from "./option-schemas.js";
import type { GetOptions, ListOptions, MemoryOptions, ProjectSearchOptions, ThreadOptions } from "./options.js";
import { listThreads, type ThreadPage } from "./reads/list-threads.js";
import { type ProjectHit, searchProject } from "./reads/search.js";
import { makeServices, type Services } from "./services.js";
import { StoredThread } from "./stored-thread.js";
import type { Thread } from "./thread.js";
import { openValues, type Values } from "./values.js";
import { newThread } from "./writes/create.js";

const SWEEP_MS = 60_000;

const servicesByMemory = sharedMap<object, Services>("memories");

/**
 * With two copies of the package installed, a memory's threads must run the code of the copy that opened it. The other
 * copy would not know its store's private methods.
 */
const storersByMemory = sharedMap<object, typeof storeNewThread>("storers");

class StoredMemory implements Memory {
  readonly #store: Store;
  readonly #services: Services;
  readonly #sweeper: Repeating;

  constructor(services: Services) {
    this.#store = services.store;
    this.#services = services;
    this.#sweeper = repeat(() => this.#aside(() => sweep(services)), SWEEP_MS);
    servicesByMemory.set(this, services);
    storersByMemory.set(this, storeNewThread);
  }

  createThread<B>(options?: ThreadOptions<B>): Promise<Thread<B>>;
  async createThread(options: ThreadOptions<unknown> = {}): Promise<unknown> {
    checkOptions(options, SCHEMAS.thread);
    this.#sweeper.catchUp();
    return storeNewThread(this.#services, newThread(options.id ?? randomUUID(), options, this.#services));
  }

  getThread<B>(id: string, options?: GetOptions): Promise<Thread<B> | undefined>;
  async getThread(id: string, options: GetOptions = {}): Promise<unknown> {
    checkOptions(options, SCHEMAS.get);
    this.#sweeper.catchUp();
    const head = await this.#aside(() => readHead(this.#store, checkText(id, "The id")));
    if (!head) return this.#sweepLogs();
    return (options.project ?? head.project) === head.project ? new StoredThread(this.#services, head) : undefined;
  }

  openThread<B>(id: string, options?: ThreadOptions<B>): Promise<Thread<B>>;
  async openThread(id: string, options: ThreadOptions<unknown> = {}): Promise<unknown> {
    checkOptions(options, SCHEMAS.thread);
    this.#sweeper.catchUp();
    if ((options.id ?? id) !== id)
      throw new ThreadfoldError("invalid_config", "The option id differs from the first argument. Leave it out.");
    return openThread(this.#services, checkText(id, "The id"), options);
  }

  async listThreads(options: ListOptions = {}): Promise<ThreadPage> {
    checkOptions(options, SCHEMAS.list);
    const page = await this.#aside(() => listThreads(this.#store, options));
    await this.#sweepLogs();
    return page;
  }

  async search(query: string, options: ProjectSearchOptions = {}): Promise<ProjectHit[]> {
    checkText(query, "The query", MAX_QUERY_CHARS);
    checkOptions(options, PROJECT_SEARCH_OPTIONS);
    const { project = DEFAULT_PROJECT, ...filters } = options;
    return this.#aside(() => searchProject(project, this.#services.finder, query, filters));
  }

  async delete(target: DeleteTarget): Promise<Deleted> {
    checkOptions(target, SCHEMAS.delete);
    const { thread, project } = target;
    // An id that is undefined by mistake must not take the whole project.
    if (thread === undefined && (project === undefined || "thread" in target))
      throw new ThreadfoldError(
        "invalid_config",
        "Say what to delete: { thread: id }, { thread: id, project: name }, or { project: name } alone for a whole project.",
      );
    return this.#aside(() => deleteTarget(this.#services, { ...target }));
  }

  values(project = DEFAULT_PROJECT): Values {
    return openValues(this.#store, checkText(project, "The project"), this.#services.sessions);
  }

  async close(): Promise<void> {
    this.#sweeper.stop();
    const aborted = this.#services.tasks.close();
    await keepAlive(this.#services.sessions.drain());
    await keepAlive(aborted);
    await keepAlive(Promise.all(this.#services.derived.map((one) => one.close())));
    this.#services.sessions.forget(() => true);
    await this.#store.close();
  }

  /** Runs `work` so that `close` waits for it. */
  #aside<T>(work: () => Promise<T>): Promise<T> {
    return this.#services.sessions.aside(work);
  }

  /** Takes the threads that this process knows to have expired out of the daily log. */
  async #sweepLogs(): Promise<undefined> {
    if (this.#services.dailyLogs.hasDue) await this.#aside(() => sweep(this.#services));
  }
}

/** Stores a whole new thread at once. With no time to live of its own, it gets the memory's. */
export function addThread(memory: Memory, draft: Draft): Promise<Thread<unknown>> {
  const [services, { settings }] = [findServices(memory), draft.head];
  draft.set({ settings: { ...settings, ttlSeconds: settings.ttlSeconds ?? services.ttlSeconds } });
  draft.renewExpiry();
  return (storersByMemory.get(memory) ?? throwNotAMemory())(services, { draft });
}

/** Returns the tombstone of a recently deleted thread with this id. */
export function findDeleted(memory: Memory, id: string): Promise<Tombstone | undefined> {
  const { store, sessions } = findServices(memory);
  return sessions.aside(() => findTombstone(store, id));
}

/** Runs `work` on the store, for the notes that belong to no one thread. */
export function useStore<T>(memory: Memory, work: (store: Store) => Promise<T>): Promise<T> {
  const { store, sessions } = findServices(memory);
  return sessions.aside(() => work(store));
}

const isMemory = (value: unknown): value is Memory => servicesByMemory.has(Object(value));

export const expectMemory = (memory: unknown): Memory => (isMemory(memory) ? memory : throwNotAMemory());

export const findServices = (memory: Memory): Services => servicesByMemory.get(memory) ?? throwNotAMemory();

function throwNotAMemory(): never {
  // An address may hold a password, so it is not repeated.
  throw new ThreadfoldError(
    "invalid_input",
    "That is not a memory. Pass the very object that openMemory returned, and await it first.",
  );
}

export async function openStoredMemory(source: string | Store, options: MemoryOptions): Promise<Memory> {
  checkOptions(options, SCHEMAS.memory);
  const emit = makeEmitter(options.onEvent);
  const warn = (message: string): void => emit({ type: "warning", thread: "", message });
  const services = makeServices(await openStore(source, { create: options.create, warn }), options);
  await sweep(services);
  return new StoredMemory(services);
}
