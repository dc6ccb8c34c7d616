import { LRUCache } from "lru-cache";
import { type View, viewAt } from "../../insight/view.js";
import type { AnyThread } from "../../threads/index.js";
import { accessThread } from "../../threads/internal.js";

/** Long enough to read one thread. Each view holds a whole context. */
const KEPT = { max: 8, ttl: 10 * 60_000, ttlAutopurge: true, updateAgeOnGet: true };

/**
 * Gives the view of a thread as it stands, which the page's requests share. It is taken beside the thread's queue, so
 * that it never holds up the proxy.
 */
export function viewCache(now: number | undefined): (thread: AnyThread) => Promise<View> {
  const views = new LRUCache<string, Promise<View>>(KEPT);
  return (thread) =>
    accessThread(thread).read(async (branch) => {
      const key = `${branch.head.life} ${branch.head.revision}`;
      const view = views.get(key) ?? viewAt(branch).then((one) => ({ ...one, now: now ?? one.now }));
      views.set(key, view);
      return view.catch((error) => {
        views.delete(key);
        throw error;
      });
    });
}
