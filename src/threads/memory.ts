import { randomUUID } from "node:crypto";
import { ThreadfoldError } from "../core/errors.js";
import { checkOptions } from "../core/options.js";
import { quoted } from "../core/text.js";
import { type Draft, writeDraft } from "../log/draft.js";
import { checkText } from "../log/fields.js";
import { deleteExpired, isExpired, parseListedHead, readHead, tryDeleteExpired } from "../log/heads.js";
import { retryOnConflict } from "../log/log.js";
import { DEFAULT_PROJECT } from "../log/projects.js";
import { newestSeq } from "../log/records.js";
import { openStore } from "../stores/open-store.js";
import type { Store, StoreListing, StoreListQuery } from "../stores/store.js";
import { storeKey, textOfKey } from "../stores/store-key.js";
import { type ListOptions, MAX_QUERY_CHARS, type MemoryOptions, SCHEMAS, type ThreadOptions } from "./options.js";
import { type ThreadListing, toListing } from "./reads/info.js";
import { type ProjectHit, searchProject } from "./reads/search.js";
import { PROJECT_SEARCH_OPTIONS, type ProjectSearchOptions } from "./reads/search-options.js";
import { makeServices, type Services } from "./services.js";
import { StoredThread } from "./stored-thread.js";
import type { Thread } from "./thread.js";
import { type Values, valuesOf } from "./values.js";
import { type NewThread, newThread } from "./writes/create.js";

export interface ThreadPage {
  readonly threads: readonly ThreadListing[];
  /** Present when there are more. */
  readonly cursor?: string;
}

/** The threads of one store. Every method may throw `store_unavailable`. */
export interface Memory {
  /** @throws {ThreadfoldError} `conflict` if the id is taken. */
  createThread<B = Record<string, unknown>>(options?: ThreadOptions<B>): Promise<Thread<B>>;
  /** `undefined` when it is missing or has expired. */
  getThread<B = Record<string, unknown>>(id: string): Promise<Thread<B> | undefined>;
  /**
   * Gets the thread, or creates it with `options`. One that exists keeps its own settings.
   *
   * @throws {ThreadfoldError} `not_found` if the id belongs to another project.
   */
  openThread<B = Record<string, unknown>>(id: string, options?: Omit<ThreadOptions<B>, "id">): Promise<Thread<B>>;
  /** The last updated first. */
  listThreads(options?: ListOptions): Promise<ThreadPage>;
  /**
   * The messages of one project's threads that best match `query`.
   *
   * @example
   * const [hit] = await memory.search("peanut allergy", { project: "erika" });
   */
  search(query: string, options?: ProjectSearchOptions): Promise<ProjectHit[]>;
  /** Removes a thread, or a project's threads and values, for good. It counts the threads that there were. */
  delete(target: { readonly thread: string } | { readonly project: string }): Promise<{ readonly threads: number }>;
  /** The default project is `"default"`. */
  values(project?: string): Values;
  /** Aborts any summaries, waits for the other calls that have been made, and then lets go of the store. */
  close(): Promise<void>;
}

const SWEEP_MS = 60_000;
const DELETE_AT_ONCE = 100;

function parseCursor(cursor: string | undefined): StoreListQuery["after"] {
  if (cursor === undefined) return undefined;
  const [, order, thread] = /^(\d{1,16})\.([\w.%~-]+)$/.exec(cursor) ?? [];
  if (order && thread && Number.isSafeInteger(Number(order))) return { order: Number(order), thread };
  throw new ThreadfoldError(
    "invalid_config",
    "cursor is not one that listThreads gave. Pass it on unchanged, or leave it out.",
  );
}

const parseListing = ({ head, thread }: StoreListing) => parseListedHead(head, textOfKey(thread));

function refuseTaken({ id }: ThreadListing): never {
  throw new ThreadfoldError(
    "conflict",
    `There is already a thread ${quoted(id)}. Open that one, or choose another id.`,
  );
}

export function checkProject(found: Pick<ThreadListing, "id" | "project">, project: string): void {
  if (found.project === project) return;
  throw new ThreadfoldError(
    "not_found",
    `The project ${quoted(project)} has no thread ${quoted(found.id)}, and cannot use that id. Check the project.`,
  );
}

const adders = new WeakMap<object, (draft: Draft) => Promise<Thread<unknown>>>();

class StoredMemory implements Memory {
  readonly #store: Store;
  readonly #services: Services;
  readonly #sweeper: NodeJS.Timeout;

  constructor(store: Store, options: MemoryOptions) {
    this.#store = store;
    this.#services = makeServices(store, options);
    this.#sweeper = setInterval(() => tryDeleteExpired(store), SWEEP_MS).unref();
    adders.set(this, (draft) => this.#open({ draft }, refuseTaken));
  }

  createThread<B>(options?: ThreadOptions<B>): Promise<Thread<B>>;
  async createThread(options: ThreadOptions<unknown> = {}): Promise<unknown> {
    checkOptions(options, SCHEMAS.thread);
    return this.#open(newThread(options.id ?? randomUUID(), options, this.#services.policy), refuseTaken);
  }

  getThread<B>(id: string): Promise<Thread<B> | undefined>;
  async getThread(id: string): Promise<unknown> {
    const head = await this.#aside(() => readHead(this.#store, checkText(id, "The id")));
    return head && new StoredThread(this.#services, head);
  }

  openThread<B>(id: string, options?: ThreadOptions<B>): Promise<Thread<B>>;
  async openThread(id: string, options: ThreadOptions<unknown> = {}): Promise<unknown> {
    checkOptions(options, SCHEMAS.thread);
    if ((options.id ?? id) !== id)
      throw new ThreadfoldError("invalid_config", "The option id differs from the first argument. Leave it out.");
    const { project = DEFAULT_PROJECT } = options;
    const thread = newThread(checkText(id, "The id"), options, this.#services.policy);
    return this.#open(thread, (found) => checkProject(found, project));
  }

  async listThreads(options: ListOptions = {}): Promise<ThreadPage> {
    checkOptions(options, SCHEMAS.list);
    const { project, limit = 50, cursor } = options;
    const query = {
      project: project === undefined ? undefined : storeKey(project),
      after: parseCursor(cursor),
      limit: limit + 1,
    };
    const found = await this.#aside(async () => {
      // The list comes first, so that an outage fails within one deadline, while a store that only refuses writes is read.
      const listed = await this.#store.list(query);
      await tryDeleteExpired(this.#store);
      return listed.slice(0, limit).some((one) => isExpired(parseListing(one))) ? this.#store.list(query) : listed;
    });
    const heads = found.slice(0, limit).map(parseListing);
    const last = found.length > limit ? found[limit - 1] : undefined;
    return {
      threads: heads.filter((head) => !isExpired(head)).map(toListing),
      ...(last && { cursor: `${last.order}.${last.thread}` }),
    };
  }

  async search(query: string, options: ProjectSearchOptions = {}): Promise<ProjectHit[]> {
    checkText(query, "The query", MAX_QUERY_CHARS);
    checkOptions(options, PROJECT_SEARCH_OPTIONS);
    const { project = DEFAULT_PROJECT, ...filters } = options;
    return this.#aside(() => searchProject(project, this.#services.finder, query, filters));
  }

  async delete(target: { readonly thread?: string; readonly project?: string }): Promise<{ threads: number }> {
    checkOptions(target, SCHEMAS.delete);
    const { thread, project } = target;
    if ((thread === undefined) === (project === undefined))
      throw new ThreadfoldError("invalid_config", "Say what to delete: either { thread: id } or { project: name }.");
    const keys = await this.#aside(async () => {
      await deleteExpired(this.#store);
      return project === undefined
        ? this.#deleteThreads([storeKey(thread ?? "")])
        : this.#deleteProject(storeKey(project));
    });
    const gone = new Set(keys);
    const isGone = (id: string): boolean => gone.has(storeKey(id));
    this.#services.tasks.abort(isGone);
    this.#services.sessions.forget(isGone);
    return { threads: gone.size };
  }

  values(project = DEFAULT_PROJECT): Values {
    return valuesOf(this.#store, checkText(project, "The project"), this.#services.sessions);
  }

  async close(): Promise<void> {
    clearInterval(this.#sweeper);
    const aborted = this.#services.tasks.close();
    await this.#services.sessions.drain();
    await aborted;
    await Promise.all(this.#services.derived.map((one) => one.close()));
    this.#services.sessions.forget(() => true);
    await this.#store.close();
  }

  /** So that `close` waits for it. */
  #aside<T>(work: () => Promise<T>): Promise<T> {
    return this.#services.sessions.aside(work);
  }

  /** `checkFound` throws if a thread that has the id already will not do. */
  #open({ draft, body }: NewThread, checkFound: (found: ThreadListing) => void): Promise<StoredThread> {
    const { id } = draft.head;
    const attempt = async () => {
      const found = await readHead(this.#store, id);
      if (found) checkFound(toListing(found));
      const head = found ?? (await writeDraft(this.#store, draft, undefined));
      if (head && !found && newestSeq(head) > 0) this.#services.sessions.follow({ head, after: 0, chars: draft.chars });
      return head && new StoredThread(this.#services, head, body);
    };
    return this.#aside(() => retryOnConflict(id, attempt));
  }

  /** Gives those that were there. */
  async #deleteThreads(keys: readonly string[]): Promise<string[]> {
    const gone: string[] = [];
    for (const key of keys) if (await this.#store.delete(key)) gone.push(key);
    return gone;
  }

  /** It reads no head, so a damaged thread goes too. */
  async #deleteProject(project: string): Promise<string[]> {
    const gone: string[] = [];
    for (let isEmpty = false; !isEmpty; ) {
      const found = await this.#store.list({ project, after: undefined, limit: DELETE_AT_ONCE });
      gone.push(...(await this.#deleteThreads(found.map(({ thread }) => thread))));
      isEmpty = found.length === 0;
    }
    for (const key of (await this.#store.listValues(project)).keys())
      await this.#store.writeValue(project, key, undefined);
    return gone;
  }
}

/** Stores a whole new thread at once. */
export function addThread(memory: Memory, draft: Draft): Promise<Thread<unknown>> {
  return adders.get(memory)?.(draft) ?? refuseMemory();
}

export const expectMemory = (memory: unknown): Memory => (memory instanceof StoredMemory ? memory : refuseMemory());

function refuseMemory(): never {
  // An address may hold a password, so it is not repeated.
  throw new ThreadfoldError(
    "invalid_input",
    "That is not a memory. Pass the very object that openMemory gave, and await it first.",
  );
}

export async function openStoredMemory(source: string | Store, options: MemoryOptions): Promise<Memory> {
  checkOptions(options, SCHEMAS.memory);
  const store = await openStore(source);
  await tryDeleteExpired(store);
  return new StoredMemory(store, options);
}
