import type { Deleted, DeleteTarget } from "./delete.js";
import type { GetOptions, ListOptions, ProjectSearchOptions, ThreadOptions } from "./options.js";
import type { ThreadPage } from "./reads/list-threads.js";
import type { ProjectHit } from "./reads/search.js";
import type { Thread } from "./thread.js";
import type { Values } from "./values.js";

/**
 * The threads of one store, as `openMemory` returns them. Any method that uses the store throws `store_unavailable`
 * during an outage, and a wrong option throws `invalid_config`.
 */
export interface Memory {
  /**
   * Creates a thread and returns it. `B` is the type of its requests, such as your SDK's request type.
   *
   * @throws {ThreadfoldError} `conflict` if the id is taken.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread({ id: "support-42", budget: 32_000, body: { model: "gpt-5" } });
   * console.log(thread.id);
   * ```
   * ```text
   * support-42
   * ```
   */
  createThread<B = Record<string, unknown>>(options?: ThreadOptions<B>): Promise<Thread<B>>;
  /**
   * Returns the thread with this id. Returns `undefined` if there is none, it has expired, or it is not in the
   * `project` that you pass.
   *
   * @throws {ThreadfoldError} `store_damaged` or `store_too_new` if the thread cannot be read.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * await memory.createThread({ id: "chat-1", project: "erika" });
   * console.log((await memory.getThread("chat-1", { project: "erika" }))?.id);
   * console.log(await memory.getThread("chat-1", { project: "frank" }));
   * ```
   * ```text
   * chat-1
   * undefined
   * ```
   */
  getThread<B = Record<string, unknown>>(id: string, options?: GetOptions): Promise<Thread<B> | undefined>;
  /**
   * Returns the thread with this id, and creates it if there is none. An existing thread takes the options that you
   * pass and keeps its other settings, so you can call this on every request.
   *
   * @throws {ThreadfoldError} `not_found` if the id belongs to another project.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const first = await memory.openThread("chat-1", { budget: 32_000 });
   * await first.append({ role: "user", content: "Hello." });
   *
   * const again = await memory.openThread("chat-1");
   * console.log((await again.info()).messageCount);
   * ```
   * ```text
   * 1
   * ```
   */
  openThread<B = Record<string, unknown>>(id: string, options?: Omit<ThreadOptions<B>, "id">): Promise<Thread<B>>;
  /**
   * Returns one page of threads, the most recently updated first. Pass a page's `cursor` to get the next page.
   *
   * @throws {ThreadfoldError} `invalid_config` for a cursor that this method did not return.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * await memory.createThread({ id: "chat-1", project: "erika" });
   * await memory.createThread({ id: "chat-2", project: "frank" });
   * const { threads } = await memory.listThreads({ project: "erika", limit: 20 });
   * console.log(threads.map(({ id }) => id));
   * ```
   * ```text
   * [ 'chat-1' ]
   * ```
   */
  listThreads(options?: ListOptions): Promise<ThreadPage>;
  /**
   * Searches every thread of one project, and returns the messages that best match `query`, best first.
   *
   * @throws {ThreadfoldError} `too_large` for a query of over 100,000 characters.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * const thread = await memory.createThread({ id: "chat-1", project: "erika" });
   * await thread.append({ role: "user", content: "I am allergic to peanuts." });
   * const [hit] = await memory.search("peanut allergy", { project: "erika" });
   * console.log(hit?.thread, hit?.handle, hit?.excerpt);
   * ```
   * ```text
   * chat-1 #1 I am allergic to peanuts.
   * ```
   */
  search(query: string, options?: ProjectSearchOptions): Promise<ProjectHit[]>;
  /**
   * Permanently deletes a thread with its child threads, or all of a project's threads and values, from the store and
   * the daily log. With both `thread` and `project`, it deletes the thread only if it is in that project. Returns how
   * many threads were deleted.
   *
   * @throws {ThreadfoldError} `invalid_config` if the target names nothing, or `archive_failed` if the daily log could
   * not be changed. In that case everything else has been deleted.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * await memory.createThread({ id: "chat-1", project: "erika" });
   * console.log(await memory.delete({ thread: "chat-1", project: "frank" }));
   * console.log(await memory.delete({ thread: "chat-1", project: "erika" }));
   * ```
   * ```text
   * { threads: 0 }
   * { threads: 1 }
   * ```
   */
  delete(target: DeleteTarget): Promise<Deleted>;
  /**
   * Returns the key-value store that a project's threads share. `project` defaults to `"default"`.
   *
   * @throws {ThreadfoldError} `invalid_input` if `project` is not a string.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * await memory.values("erika").set("language", "de");
   * console.log(await memory.values("erika").get("language"), await memory.values("frank").get("language"));
   * ```
   * ```text
   * de undefined
   * ```
   */
  values(project?: string): Values;
  /**
   * Aborts any summaries in progress, waits for the other calls that have already been made, and then closes the store.
   * Later calls on the memory or its threads throw `store_unavailable`.
   *
   * @example
   * ```ts
   * import { openMemory } from "threadfold";
   *
   * const memory = await openMemory();
   * await memory.close();
   * await memory.listThreads().catch((error) => console.log(error.code));
   * ```
   * ```text
   * store_unavailable
   * ```
   */
  close(): Promise<void>;
}
