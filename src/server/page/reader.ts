import { LRUCache } from "lru-cache";
import { ThreadfoldError } from "../../core/errors.js";
import { quoted } from "../../core/text.js";
import { type PastView, pastView } from "../../insight/past-view.js";
import { type View, viewAt } from "../../insight/view.js";
import { type Branch, findRequestBranch, hasMessage } from "../../log/index.js";
import { compareSnapshots, type SnapshotDiff } from "../../snapshots/compare.js";
import type { Memory, Thread } from "../../threads/index.js";
import { accessThread } from "../../threads/internal.js";

/** A thread's current branch, or the one that ends at `tip`. */
export interface BranchAddress {
  readonly id: string;
  readonly tip?: number;
}

/** That branch's next request, or the one before `reply`. */
export interface RequestAddress extends BranchAddress {
  readonly reply?: number;
}

/** Long enough to read one thread. */
const KEPT = { ttl: 10 * 60_000, ttlAutopurge: true, updateAgeOnGet: true };

/** Caches a result for the page's requests to share, until its thread is next written to. */
function createRevisionCache<T>(max: number) {
  const kept = new LRUCache<string, { readonly revision: string; readonly result: Promise<T> }>({ ...KEPT, max });
  return ({ head: { life, revision } }: Branch, name: unknown, work: () => Promise<T>): Promise<T> => {
    const key = JSON.stringify([life, name]);
    const known = kept.get(key);
    const result = known?.revision === revision ? known.result : work();
    kept.set(key, { revision, result });
    return result.catch((error) => {
      kept.delete(key);
      throw error;
    });
  };
}

export async function checkHasMessage(branch: Branch, seq: number): Promise<void> {
  if (await hasMessage(branch, seq)) return;
  throw new ThreadfoldError(
    "not_found",
    `The thread ${quoted(branch.log.id)} has no message #${seq}. Choose one from its log.`,
  );
}

/** Reads threads for the page. It bypasses each thread's queue, so that it never delays the proxy. */
export class Reader {
  readonly #memory: Memory;
  readonly #now: number | undefined;
  // Each view holds a whole context.
  readonly #views = createRevisionCache<View>(8);
  readonly #pastViews = createRevisionCache<PastView>(4);
  readonly #differences = createRevisionCache<SnapshotDiff>(1);

  constructor(memory: Memory, now: number | undefined) {
    this.#memory = memory;
    this.#now = now;
  }

  async open(id: string): Promise<Thread> {
    const thread = await this.#memory.getThread(id);
    if (thread) return thread;
    throw new ThreadfoldError(
      "not_found",
      `There is no thread ${quoted(id)}. It may have expired. Choose one from the list.`,
    );
  }

  async read<T>({ id, tip }: BranchAddress, work: (branch: Branch, current: Branch) => T | Promise<T>): Promise<T> {
    return accessThread(await this.open(id)).read(async (current) => {
      if (tip !== undefined) await checkHasMessage(current, tip);
      return work(await findRequestBranch(current, tip), current);
    });
  }

  view({ id, tip, reply }: RequestAddress): Promise<View | PastView> {
    return this.read({ id, tip }, (branch, current) =>
      reply === undefined
        ? this.#views(current, branch.tip === current.tip ? "current" : branch.tip, async () => {
            const view = await viewAt(branch);
            return { ...view, now: this.#now ?? view.now };
          })
        : this.#pastViews(current, reply, () => pastView(current, reply)),
    );
  }

  async compare(id: string, from: string, to: string): Promise<SnapshotDiff> {
    const thread = await this.open(id);
    const current = await accessThread(thread).read((branch) => branch);
    return this.#differences(current, [from, to], () => compareSnapshots(thread, from, to));
  }
}
