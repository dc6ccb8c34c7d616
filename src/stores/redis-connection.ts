// The package's own cluster client is not used. It hides which connection took a write, which WAIT needs, and its
// majors differ in whether they follow a failover.
import { ThreadfoldError } from "../core/errors.js";
import { listOf } from "../core/json.js";
import { sleep } from "../platform/event-loop.js";
import { loadRedis } from "./drivers.js";
import { findRedisRisks } from "./redis-durability.js";
import { REPLICA_WAIT_MS, Replicas } from "./redis-replicas.js";
import { nodeAddress, Slots } from "./redis-slots.js";
import { RedisRefusal, RedisSocket } from "./redis-socket.js";
import { DEADLINE_MS, type OpenOptions } from "./store.js";
import { StoreTimeout } from "./timeouts.js";

type Command = readonly string[];

interface SendOptions {
  /** Whether to wait until the server's replicas have it. Default false. */
  readonly isReplicated?: boolean;
  /** The command to retry with, if the first try may have run. Default: the same command. */
  readonly repeat?: Command;
}

const RETRY_FOR_MS = DEADLINE_MS * 0.8;
const RETRY_PAUSE_MS = 100;

/** A node that has frozen does not answer, so a few are asked at once where the slots are. */
const NODES_ASKED = 3;

/** How often to check the server's role. A primary that has been demoted still answers reads, but they may be stale. */
const ROLE_CHECK_MS = 1000;

const REDIRECT = /^(MOVED|ASK) (\d+) (.*):(\d+)$/;
const NOT_YET = /^(CLUSTERDOWN|TRYAGAIN|LOADING|MASTERDOWN)\b/;

/** Every user may send HELLO, where INFO and ROLE are in @dangerous. A proxy before Redis may not know it. */
const greet = (socket: RedisSocket): Promise<readonly unknown[]> =>
  socket.send(["HELLO"]).then(listOf, (error) => (error instanceof RedisRefusal ? [] : Promise.reject(error)));

function readMostReplicas({ searchParams }: URL): number {
  const text = searchParams.get("replicas");
  if (text === null) return Number.POSITIVE_INFINITY;
  if (/^\d+$/.test(text)) return Number(text);
  throw new ThreadfoldError(
    "invalid_config",
    "In the store's address, replicas must be a whole number, as in ?replicas=1. Leave it out to wait for all of them.",
  );
}

/** One server or a cluster. It connects when it needs to, so it follows a failover. */
export class RedisConnection {
  readonly #driver: typeof import("redis");
  readonly #url: URL;
  readonly #mostReplicas: number;
  readonly #warn: OpenOptions["warn"];
  readonly #slots: Slots;
  readonly #servers = new Map<string, { socket?: RedisSocket; readonly replicas: Replicas }>();
  readonly #sockets = new Set<RedisSocket>();
  #roleCheck = { at: performance.now(), done: Promise.resolve() };
  #isCluster = false;
  #isLearning = false;
  #isClosed = false;

  private constructor(driver: typeof import("redis"), url: URL, warn: OpenOptions["warn"]) {
    this.#driver = driver;
    this.#url = url;
    this.#mostReplicas = readMostReplicas(url);
    this.#warn = warn;
    this.#slots = new Slots(url.host);
  }

  /** A wrong address fails at once. `risks` says how the server that was named is set up to lose writes. */
  static async open(address: string, warn: OpenOptions["warn"]): Promise<{ redis: RedisConnection; risks: string[] }> {
    const url = new URL(address);
    const redis = new RedisConnection(await loadRedis(), url, warn);
    try {
      const socket = await redis.#connect(url.host);
      const [hello, risks] = await Promise.all([greet(socket), findRedisRisks((...command) => socket.send(command))]);
      redis.#isCluster = hello.includes("cluster");
      if (redis.#isCluster) redis.#slots.learn(await socket.send(["CLUSTER", "SLOTS"]), url.host);
      return { redis, risks };
    } catch (error) {
      redis.close();
      throw error;
    }
  }

  /** Sends a command to the server that holds `key`, and again for a few seconds while that is changing. */
  async send(
    key: string,
    command: Command,
    { isReplicated = false, repeat = command }: SendOptions = {},
  ): Promise<unknown> {
    let [mayHaveRun, wasReadOnly] = [false, false];
    let [giveUpAt, askAt]: [number?, string?] = [];
    for (let tries = 0; ; tries++) {
      const address: string = askAt ?? this.#slots.findOwner(key);
      let socket: RedisSocket | undefined;
      let hasRun = false;
      try {
        if (!this.#isCluster) await this.#leaveIfReplica(address);
        socket = await this.#connect(address);
        if (askAt) socket.send(["ASKING"]).catch(() => {});
        const reply = await socket.send(mayHaveRun ? repeat : command);
        hasRun = true;
        if (isReplicated) await this.#replicate(address, socket);
        return reply;
      } catch (error) {
        giveUpAt ??= performance.now() + RETRY_FOR_MS;
        const refusal = error instanceof RedisRefusal && !hasRun ? error.message : undefined;
        const [, redirect, slot, host, port] = REDIRECT.exec(refusal ?? "") ?? [];
        askAt = redirect === "ASK" ? nodeAddress(host, port, address) : undefined;
        if (redirect === "MOVED") this.#slots.move(Number(slot), nodeAddress(host, port, address));
        if (refusal === undefined) {
          mayHaveRun ||= socket !== undefined;
          socket?.drain();
        } else if (refusal.includes("READONLY") && !wasReadOnly) {
          // The server has become a replica. A new connection finds where its name leads now.
          wasReadOnly = true;
          socket?.drain();
        } else if (!redirect && !NOT_YET.test(refusal)) throw error;
        if (!askAt) this.#relearnSlots(address);
        if (error instanceof StoreTimeout || this.#isClosed || performance.now() > giveUpAt) throw error;
        if (tries > 0) await sleep(RETRY_PAUSE_MS);
      }
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const socket of this.#sockets) socket.close();
  }

  /**
   * Throws if a replica does not confirm the write. That replica may have been promoted, so the retry uses a new
   * connection.
   */
  async #replicate(address: string, socket: RedisSocket): Promise<void> {
    if (await this.#findServer(address).replicas.confirm(socket)) return;
    const fault = `A replica of Redis at ${address} did not confirm a write in ${REPLICA_WAIT_MS / 1000} s`;
    if (socket.isUsable)
      this.#warn(`${fault}. Until it is back, a failover to it can lose messages. Check the replica.`);
    socket.drain();
    throw new Error(fault);
  }

  #leaveIfReplica(address: string): Promise<void> {
    const { socket } = this.#findServer(address);
    if (!socket?.isUsable) return Promise.resolve();
    if (performance.now() - this.#roleCheck.at < ROLE_CHECK_MS) return this.#roleCheck.done;
    const check = async (): Promise<void> => {
      await socket.ready;
      if ((await greet(socket)).includes("replica")) socket.drain();
    };
    const done = check().finally(() => {
      this.#roleCheck = { at: performance.now(), done: Promise.resolve() };
    });
    this.#roleCheck = { at: Number.POSITIVE_INFINITY, done };
    return done;
  }

  #findServer(address: string) {
    const server = this.#servers.get(address) ?? {
      replicas: new Replicas(this.#mostReplicas, () => this.#openSocket(address)),
    };
    this.#servers.set(address, server);
    return server;
  }

  async #connect(address: string): Promise<RedisSocket> {
    const server = this.#findServer(address);
    if (!server.socket?.isUsable) server.socket = this.#openSocket(address);
    const { socket } = server;
    await socket.ready;
    return socket;
  }

  #openSocket(address: string): RedisSocket {
    if (this.#isClosed) throw new Error("the store was closed");
    const url = new URL(this.#url);
    url.host = address;
    const socket: RedisSocket = new RedisSocket(this.#driver, url, () => this.#sockets.delete(socket));
    this.#sockets.add(socket);
    return socket;
  }

  /** Runs in the background. A redirect or the next retry corrects an outdated answer. */
  #relearnSlots(failed: string): void {
    if (!this.#isCluster || this.#isLearning) return;
    this.#isLearning = true;
    const others = [...new Set([...this.#slots.nodes, this.#url.host])].filter((address) => address !== failed);
    const start = Math.floor(Math.random() * others.length);
    const asked = [...others.slice(start), ...others.slice(0, start), failed].slice(0, NODES_ASKED);
    const ask = async (address: string) => ({
      address,
      reply: await (await this.#connect(address)).send(["CLUSTER", "SLOTS"]),
    });
    Promise.any(asked.map(ask))
      .then(({ reply, address }) => this.#slots.learn(reply, address))
      .catch(() => {})
      .finally(() => {
        this.#isLearning = false;
      });
  }
}
