// Redis answers a write before its replicas have it, so a failover can lose it. WAIT closes that gap.
// https://redis.io/docs/latest/commands/wait/
import { listOf } from "../core/json.js";
import { RedisRefusal, type RedisSocket } from "./redis-socket.js";

/**
 * We stop waiting for a replica that lags by more than this. WAIT blocks its connection, so this must be under the
 * deadline.
 */
export const REPLICA_WAIT_MS = 3000;

const RECOUNT_MS = 1000;

/** A replica that has frozen is still listed for a minute, and each count that includes it costs another wait. */
const LEFT_OUT_MS = 15_000;

/** To count replicas with WAIT, ask for more than there can be, and see how many have answered in this time. */
const PROBE = ["WAIT", "1000", "100"];
const REPROBE_MS = 5000;

/** Redis's own words for a server that is busy or changing its role. A proxy that has no WAIT may use any others. */
const REFUSED_FOR_NOW =
  /^(UNBLOCKED|LOADING|BUSY|MASTERDOWN|CLUSTERDOWN|TRYAGAIN|READONLY|ERR WAIT cannot be used with)\b/;

/** The state of one connection. A new connection may lead to another server. */
interface State {
  /** The most replicas that have been seen. It never falls, because one that has left may have been promoted. */
  count: number;
  countedAt?: number;
  /** The outcome of the newest WAIT. Once it is false, so are all later ones. */
  last: Promise<boolean>;
  /** WAIT blocks its connection, so all the writes that come during one share the next. */
  next?: Promise<boolean>;
}

/** The replicas of the server at one address. */
export class Replicas {
  readonly #most: number;
  readonly #openSocket: () => RedisSocket;
  readonly #states = new WeakMap<RedisSocket, State>();
  #ceiling = { count: 0, until: 0 };
  #mayAskRole = true;
  #mayWait = true;

  constructor(most: number, openSocket: () => RedisSocket) {
    this.#most = most;
    this.#openSocket = openSocket;
  }

  /** Whether the replicas have everything that was written on `socket`. If not, the socket must not be reused. */
  async confirm(socket: RedisSocket): Promise<boolean> {
    if (!this.#mayWait || this.#most === 0) return true;
    const state = this.#states.get(socket) ?? { count: 0, last: Promise.resolve(true) };
    this.#states.set(socket, state);
    state.next ??= state.last.then((wasConfirmed) => {
      state.next = undefined;
      return wasConfirmed && this.#wait(socket, state);
    });
    state.last = state.next;
    return state.last;
  }

  async #wait(socket: RedisSocket, state: State): Promise<boolean> {
    await this.#recount(socket, state);
    const isCapped = performance.now() < this.#ceiling.until;
    const wanted = Math.min(state.count, this.#most, isCapped ? this.#ceiling.count : state.count);
    if (wanted === 0) return true;
    const count = await this.#sendWait(socket, ["WAIT", String(wanted), String(REPLICA_WAIT_MS)]);
    if (count >= wanted || !this.#mayWait) return true;
    this.#ceiling = { count, until: performance.now() + LEFT_OUT_MS };
    return false;
  }

  async #recount(socket: RedisSocket, state: State): Promise<void> {
    const [now, { countedAt }] = [performance.now(), state];
    if (countedAt !== undefined && now - countedAt < (this.#mayAskRole ? RECOUNT_MS : REPROBE_MS)) return;
    state.countedAt = now;
    const counting = this.#count(socket).then((count) => {
      state.count = Math.max(state.count, count);
    });
    // A probe is slow, so only a connection's first write waits for one.
    if (this.#mayAskRole || countedAt === undefined) await counting;
    else counting.catch(() => {});
  }

  async #count(socket: RedisSocket): Promise<number> {
    if (this.#mayAskRole)
      try {
        return listOf(listOf(await socket.send(["ROLE"]))[2]).length;
      } catch (error) {
        // It is one of the commands in @dangerous.
        if (!(error instanceof RedisRefusal)) throw error;
        this.#mayAskRole = false;
      }
    const spare = this.#openSocket();
    try {
      await spare.ready;
      return await this.#sendWait(spare, PROBE);
    } finally {
      spare.close();
    }
  }

  /** A managed server may have no WAIT, and a user may not be allowed it. */
  async #sendWait(socket: RedisSocket, command: readonly string[]): Promise<number> {
    try {
      return Number(await socket.send(command));
    } catch (error) {
      const isForGood = error instanceof RedisRefusal && !REFUSED_FOR_NOW.test(error.message);
      if (!isForGood) throw error;
      this.#mayWait = false;
      return 0;
    }
  }
}
