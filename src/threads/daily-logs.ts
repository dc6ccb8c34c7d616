import * as z from "zod";
import { hasCode, ignoreUnavailable, ThreadfoldError } from "../core/errors.js";
import { parseHandle } from "../core/handles.js";
import { pace } from "../core/pace.js";
import { readHead } from "../log/heads.js";
import { InternalValues } from "../log/internal-values.js";
import type { Log } from "../log/log.js";
import type { Head } from "../log/records.js";
import type { Store } from "../stores/store.js";
import { storeKey } from "../stores/store-key.js";
import { eraseFromLog, type LogErasure, removeFromLog } from "../workspace/erase-from-log.js";
import { findFolderWorkspace, folderWorkspace, resolveFolder } from "../workspace/folder-workspace.js";
import type { Workspace } from "../workspace/workspace.js";

/**
 * What an erasure did to the daily log. `"none"` means that there is no daily log, and `"unreachable"` that this
 * process could not change it.
 */
export type DailyLogOutcome = "none" | "erased" | "unreachable";

/** The location of a workspace that is the user's own object. Any other's is its folder. */
const OWN_OBJECT = "";

/** If no process has reached a folder this long after its thread was deleted, the folder is assumed to be gone too. */
const GIVE_UP_MS = 30 * 86_400_000;

/** A thread that has entries in the logs at `locations`. At `checkAt` it may have expired, or has been deleted. */
const LOGGED = z.object({
  id: z.string(),
  life: z.string(),
  locations: z.array(z.string()),
  checkAt: z.number().optional(),
});
export type Logged = z.infer<typeof LOGGED>;

const isDue = ({ checkAt }: Logged): boolean => checkAt !== undefined && checkAt <= Date.now();

const combine = (reached: readonly boolean[]): DailyLogOutcome =>
  reached.length === 0 ? "none" : reached.includes(false) ? "unreachable" : "erased";

/**
 * Writes to the memory's daily log, and notes in the store which logs have a thread. So any process can take it out of
 * them, even after the store has expired the thread by itself. A thread that is merely missing keeps its entries.
 */
export class DailyLogs {
  readonly workspace: Workspace | undefined;
  readonly #location: string | undefined;
  readonly #store: Store;
  readonly #logged: InternalValues<Logged>;
  readonly #onFailure: (thread: string, error: ThreadfoldError) => void;
  #nextCheckAt = Number.POSITIVE_INFINITY;

  constructor(
    store: Store,
    given: string | Workspace | undefined,
    onFailure: (thread: string, error: ThreadfoldError) => void,
  ) {
    this.workspace = typeof given === "string" ? folderWorkspace(given) : given;
    this.#location = typeof given === "string" ? resolveFolder(given) : given && OWN_OBJECT;
    this.#store = store;
    this.#logged = new InternalValues(store, "logged", LOGGED);
    this.#onFailure = onFailure;
  }

  /** Whether this process knows of a logged thread whose time may be up. */
  get hasDue(): boolean {
    return this.#nextCheckAt <= Date.now();
  }

  /**
   * Calls `write` to add the entry for `handle`, and removes the entry again if its messages have been erased or
   * deleted since `log` read them. Returns false if there is no workspace.
   */
  async add(
    log: Log,
    handle: string,
    isSummary: boolean,
    write: (workspace: Workspace) => Promise<void>,
  ): Promise<boolean> {
    const { workspace } = this;
    if (!workspace) return false;
    const head = await readHead(this.#store, log.id);
    if (head) await this.#note(head);
    await write(workspace);
    const fault = await log.head().catch((error: unknown) => error);
    const span = parseHandle(handle);
    if (hasCode(fault, "not_found")) await this.remove(await this.markDeleted(log.id));
    else if (hasCode(fault, "conflict") && span)
      await eraseFromLog(workspace, log.id, {
        isErased: (from, to, isOfSummary) => isOfSummary === isSummary && from >= span.from && to <= span.to,
      });
    return true;
  }

  /** Call this when a thread's time to live has changed. */
  async followExpiry({ id, life, expiresAt }: Head): Promise<void> {
    const logged = await this.#logged.get(storeKey(id));
    if (logged?.life === life) await this.#save({ ...logged, checkAt: expiresAt });
  }

  async erase(id: string, erasure: LogErasure): Promise<DailyLogOutcome> {
    const reached: boolean[] = [];
    for (const location of this.#withOurs(await this.#logged.get(storeKey(id)))) {
      const workspace = this.#open(location);
      reached.push(workspace !== undefined && (await eraseFromLog(workspace, id, erasure)));
    }
    return combine(reached);
  }

  /**
   * Call this before a deletion, so that a sweep can finish the job if the process is killed. Returns what to pass to
   * `remove` afterwards.
   */
  async markDeleted(id: string): Promise<Logged[]> {
    const old = await this.#logged.get(storeKey(id));
    const logged = { id, life: old?.life ?? "", locations: this.#withOurs(old), checkAt: Date.now() };
    if (logged.locations.length === 0) return [];
    // Deleting must work even when the store is too full to take this write.
    await this.#logged.set(storeKey(id), logged).catch(ignoreUnavailable);
    return [logged];
  }

  /** Removes the entries of threads that have gone. A log that only another process can reach is left for that one. */
  async remove(gone: readonly Logged[]): Promise<DailyLogOutcome> {
    const reached: boolean[] = [];
    const elsewhere = new Set<string>();
    for (const location of new Set(gone.flatMap(({ locations }) => locations))) {
      const workspace = this.#open(location);
      const ids = gone.filter(({ locations }) => locations.includes(location)).map(({ id }) => id);
      if (!workspace) elsewhere.add(location);
      reached.push(workspace !== undefined && (await removeFromLog(workspace, ids)));
    }
    const pause = pace();
    for (const logged of gone) {
      await pause();
      const locations = logged.locations.filter((location) => elsewhere.has(location));
      const isDone = locations.length === 0 || Date.now() - (logged.checkAt ?? 0) > GIVE_UP_MS;
      if (isDone || locations.length < logged.locations.length)
        await this.#logged.set(storeKey(logged.id), isDone ? undefined : { ...logged, locations });
    }
    return combine(reached);
  }

  /** Removes the entries of the threads that have expired, or whose deletion was not finished. */
  async sweep(): Promise<void> {
    this.#nextCheckAt = Number.POSITIVE_INFINITY;
    const gone: Logged[] = [];
    const pause = pace();
    for (const { value: logged } of await this.#logged.list()) {
      await pause();
      if (!isDue(logged)) this.#watch(logged);
      else if (await this.#isGone(logged).catch(() => false)) gone.push(logged);
    }
    const report = (error: unknown, threads = gone): void => {
      if (!(error instanceof ThreadfoldError)) throw error;
      for (const { id } of threads) this.#onFailure(id, error);
    };
    await this.remove(gone).catch(report);
    if (this.workspace && !this.workspace.overwrite)
      report(
        new ThreadfoldError(
          "archive_failed",
          "This thread was deleted or has expired, but its entries are still in the daily log, because the workspace has no overwrite method. Remove them yourself.",
        ),
        gone.filter(({ locations }) => locations.includes(OWN_OBJECT)),
      );
  }

  async #isGone(logged: Logged): Promise<boolean> {
    const head = await readHead(this.#store, logged.id);
    if (head?.life !== logged.life) return true;
    await this.#save({ ...logged, checkAt: head.expiresAt });
    return false;
  }

  async #note({ id, life, expiresAt }: Head): Promise<void> {
    const old = await this.#logged.get(storeKey(id));
    // The log tells threads apart only by their ids, so an earlier one with this id must go first.
    if (old && old.life !== life && isDue(old)) await this.remove([old]);
    await this.#save({ id, life, locations: this.#withOurs(old), checkAt: expiresAt });
  }

  #save(logged: Logged): Promise<void> {
    this.#watch(logged);
    return this.#logged.set(storeKey(logged.id), logged);
  }

  #watch({ checkAt = Number.POSITIVE_INFINITY }: Logged): void {
    this.#nextCheckAt = Math.min(this.#nextCheckAt, checkAt);
  }

  /** The memory's own log counts even with no note, because an earlier release wrote none. */
  #withOurs(logged: Logged | undefined): string[] {
    return [...new Set([...(logged?.locations ?? []), ...(this.#location === undefined ? [] : [this.#location])])];
  }

  #open(location: string): Workspace | undefined {
    if (location === this.#location) return this.workspace;
    return findFolderWorkspace(location);
  }
}
