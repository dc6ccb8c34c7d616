import { ThreadfoldError } from "../../core/errors.js";
import { isExpired, readListing, tryDeleteExpired } from "../../log/heads.js";
import type { Store, StoreListQuery } from "../../stores/store.js";
import { storeKey, textOfKey } from "../../stores/store-key.js";
import type { ListOptions } from "../options.js";
import { type ThreadListing, toListing } from "./info.js";

/** A thread that cannot be read, because it is damaged or a later release wrote it. */
export interface UnreadableThread {
  /** The thread's id. */
  readonly id: string;
  /** Why it cannot be read, and what to do. */
  readonly reason: string;
}

export interface ThreadPage {
  /** The threads on this page, the most recently updated first. */
  readonly threads: readonly ThreadListing[];
  /** The threads on this page that cannot be read. Absent if there are none. */
  readonly unreadable?: readonly UnreadableThread[];
  /** Pass this as `cursor` to get the next page. Absent on the last page. */
  readonly cursor?: string;
}

function parseCursor(cursor: string | undefined): StoreListQuery["after"] {
  if (cursor === undefined) return undefined;
  const [, order, thread] = /^(\d{1,16})\.([\w.%~-]+)$/.exec(cursor) ?? [];
  if (order && thread && Number.isSafeInteger(Number(order))) return { order: Number(order), thread };
  throw new ThreadfoldError(
    "invalid_config",
    "cursor is not one that listThreads returned. Pass the previous page's cursor unchanged, or leave it out.",
  );
}

export async function listThreads(store: Store, { project, limit = 50, cursor }: ListOptions): Promise<ThreadPage> {
  const query = {
    project: project === undefined ? undefined : storeKey(project),
    after: parseCursor(cursor),
    limit: limit + 1,
  };
  const read = async () => (await store.list(query)).map((one) => ({ ...one, ...readListing(one) }));
  // The list comes first, so that an outage fails within one deadline, while a store that only refuses writes is read.
  const listed = await read();
  await tryDeleteExpired(store);
  const found = listed.some(({ head }) => head && isExpired(head)) ? await read() : listed;
  const page = found.slice(0, limit);
  const unreadable = page.flatMap(({ thread, error }) =>
    error ? { id: textOfKey(thread), reason: error.message } : [],
  );
  const last = found.length > limit ? page.at(-1) : undefined;
  return {
    threads: page.flatMap(({ head }) => (head && !isExpired(head) ? toListing(head) : [])),
    ...(unreadable.length > 0 && { unreadable }),
    ...(last && { cursor: `${last.order}.${last.thread}` }),
  };
}
