import type { Deleted, DeleteTarget } from "./delete.js";
import type { GetOptions, ListOptions, ProjectSearchOptions, ThreadOptions } from "./options.js";
import type { ThreadPage } from "./reads/list-threads.js";
import type { ProjectHit } from "./reads/search.js";
import type { Thread } from "./thread.js";
import type { Values } from "./values.js";

/** The threads of one store. Every method may throw `store_unavailable`. */
export interface Memory {
  /** @throws {ThreadfoldError} `conflict` if the id is taken. */
  createThread<B = Record<string, unknown>>(options?: ThreadOptions<B>): Promise<Thread<B>>;
  /** `undefined` when it is missing, has expired, or is not in the `project` that is given. */
  getThread<B = Record<string, unknown>>(id: string, options?: GetOptions): Promise<Thread<B> | undefined>;
  /**
   * Gets or creates the thread. One that exists takes the options that are given, and keeps its others.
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
  /**
   * Removes a thread, or a project's threads and values, for good: from the store and from the daily log.
   *
   * @example
   * await memory.delete({ thread: chatId, project: userId }); // only if it is that user's
   * @throws {ThreadfoldError} `archive_failed` if the daily log could not be changed. The rest has gone.
   */
  delete(target: DeleteTarget): Promise<Deleted>;
  /** The default project is `"default"`. */
  values(project?: string): Values;
  /** Aborts any summaries, waits for the other calls that have been made, and then lets go of the store. */
  close(): Promise<void>;
}
