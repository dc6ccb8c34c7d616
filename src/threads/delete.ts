import { ignoreUnavailable } from "../core/errors.js";
import { pace } from "../core/pace.js";
import { listChildIds } from "../log/children.js";
import { deleteExpired, readListing } from "../log/heads.js";
import { forgetImportedThread } from "../log/imported-sessions.js";
import type { Head } from "../log/records.js";
import { addTombstone, removeOldTombstones } from "../log/tombstones.js";
import { scrubStore } from "../stores/purge.js";
import type { Store, StoreListing } from "../stores/store.js";
import { storeKey, textOfKey } from "../stores/store-key.js";
import type { Logged } from "./daily-logs.js";
import type { Services } from "./services.js";

/** What to delete: a thread, a whole project, or a thread only if it is in that project. */
export type DeleteTarget =
  { readonly thread: string; readonly project?: string } | { readonly thread?: never; readonly project: string };

export interface Deleted {
  /** How many threads were deleted, including child threads. */
  readonly threads: number;
  /** Present if there is a daily log. `"unreachable"` means that this process could not remove the text from it. */
  readonly dailyLog?: "erased" | "unreachable";
}

type Stored = Pick<StoreListing, "thread" | "head">;

const DELETE_AT_ONCE = 100;

/** The project's threads, a page at a time. Each page must be deleted before the next is asked for. */
async function* listUntilEmpty(store: Store, project: string): AsyncGenerator<readonly Stored[]> {
  for (;;) {
    const page = await store.list({ project: storeKey(project), after: undefined, limit: DELETE_AT_ONCE });
    if (page.length === 0) return;
    yield page;
  }
}

/** Whether another thread has taken the id since `head` was read. That one may be in another project. */
async function isReplaced(store: Store, thread: string, head: Head): Promise<boolean> {
  const now = readListing({ thread, head: (await store.readHead(thread)) ?? "" }).head;
  return now !== undefined && now.life !== head.life;
}

async function deletePages(
  { store, dailyLogs, tasks, sessions }: Services,
  pages: AsyncIterable<readonly Stored[]> | readonly (readonly Stored[])[],
  findId: (key: string) => string,
) {
  const gone = new Set<string>();
  const logged: Logged[] = [];
  const pause = pace();
  try {
    for await (const page of pages)
      for (const stored of page) {
        // A damaged thread goes too.
        const { head } = readListing(stored);
        if (head && (await isReplaced(store, stored.thread, head))) continue;
        logged.push(...(await dailyLogs.markDeleted(head?.id ?? findId(stored.thread))));
        // A full store refuses this, and deleting is the way to make room.
        if (head) await addTombstone(store, head).catch(ignoreUnavailable);
        if (head) await forgetImportedThread(store, head).catch(ignoreUnavailable);
        if (await store.delete(stored.thread)) gone.add(stored.thread);
        await pause();
      }
  } finally {
    const isGone = (id: string): boolean => gone.has(storeKey(id));
    tasks.abort(isGone);
    sessions.forget(isGone);
  }
  return { threads: gone.size, logged };
}

/** Returns the stored heads of a thread's descendants, including expired and damaged ones. */
async function readDescendants(store: Store, parent: Head): Promise<Stored[]> {
  const found: Stored[] = [];
  for (const id of await listChildIds(store, parent)) {
    const stored = { thread: storeKey(id), head: (await store.readHead(storeKey(id))) ?? "" };
    const { head } = readListing(stored);
    if (head?.parent?.life === parent.life) found.push(stored, ...(await readDescendants(store, head)));
    else if (!head && stored.head !== "") found.push(stored);
  }
  return found;
}

async function deleteThread(services: Services, id: string, project: string | undefined) {
  const stored = { thread: storeKey(id), head: (await services.store.readHead(storeKey(id))) ?? "" };
  const { head, error } = readListing(stored);
  if (project !== undefined && error && stored.head !== "") throw error;
  if (project !== undefined && head?.project !== project) return deletePages(services, [], () => id);
  // Children go first, so that a deletion which is cut short can be run again.
  const children = head ? await readDescendants(services.store, head) : [];
  return deletePages(services, [[...children.toReversed(), stored]], (key) =>
    key === stored.thread ? id : textOfKey(key),
  );
}

async function deleteProject(services: Services, project: string) {
  const { store } = services;
  const deleted = await deletePages(services, listUntilEmpty(store, project), textOfKey);
  const pause = pace();
  for (const key of (await store.listValues(storeKey(project))).keys())
    await store.writeValue(storeKey(project), key, undefined).then(pause);
  return deleted;
}

/** Removes `target` from the store, its files and the daily logs. */
export async function deleteTarget(services: Services, { thread, project }: DeleteTarget): Promise<Deleted> {
  const { store, dailyLogs } = services;
  await deleteExpired(store);
  const { threads, logged } = await (thread === undefined
    ? deleteProject(services, project)
    : deleteThread(services, thread, project));
  const dailyLog = await dailyLogs.remove(logged).finally(() => scrubStore(store));
  return dailyLog === "none" ? { threads } : { threads, dailyLog };
}

/** Removes everything that has expired. If a sweep fails, the next one makes up for it. */
export async function sweep({ store, dailyLogs }: Services): Promise<void> {
  await Promise.allSettled([deleteExpired(store), dailyLogs.sweep(), removeOldTombstones(store)]);
  await scrubStore(store).catch(() => {});
}
