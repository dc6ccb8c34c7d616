// All that depends on the package redis. It uses only what majors 4, 5 and 6 share: one client on one socket.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { connect, isIP } from "node:net";
import { objectOf } from "../core/json.js";
import { sum } from "../core/sum.js";
import { DEADLINE_MS } from "./store.js";
import { deadlineFor, startIdleTimer, watchTraffic } from "./timeouts.js";

type Driver = typeof import("redis");

/** The package hides its socket, and Node announces each new one here. Without it, only whole replies are signs of life. */
const NEW_SOCKETS = "net.client.socket";

/**
 * The settings that the package uses without TLS. The system's default is two hours, and a load balancer drops an idle
 * connection in minutes.
 */
const KEEP_ALIVE = { keepAlive: true, keepAliveInitialDelay: 30_000 };

/** An error reply from Redis, as opposed to a failed connection. */
export class RedisRefusal extends Error {}

/** Node 20 does not announce a TLS socket, so the one under it is made here. */
function tlsOptions(url: URL) {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const socket = connect({ host, port: Number(url.port || 6379), noDelay: true, ...KEEP_ALIVE });
  return { tls: true as const, socket: socket.on("error", () => {}), servername: isIP(host) ? undefined : host };
}

/** One connection to one server. It never reconnects: once it has failed, so does every command. */
export class RedisSocket {
  /** Settles when commands may be sent. */
  readonly ready: Promise<unknown>;
  readonly #driver: Driver;
  readonly #client;
  /** In the order in which they will be answered. */
  readonly #pending = new Set<{ readonly chars: number; reject(error: unknown): void }>();
  readonly #onEnd: () => void;
  #socket: unknown;
  #hasReply = false;
  #stopWatch = (): void => {};
  #isDraining = false;
  #failure: unknown;

  constructor(driver: Driver, url: URL, onEnd: () => void) {
    this.#driver = driver;
    this.#onEnd = onEnd;
    const keepSocket = (message: unknown): void => {
      this.#socket ??= objectOf(message).socket;
    };
    subscribe(NEW_SOCKETS, keepSocket);
    try {
      this.#client = driver.createClient({
        url: url.href,
        RESP: 2,
        commandOptions: { timeout: undefined },
        socket: {
          ...(url.protocol === "rediss:" && tlsOptions(url)),
          reconnectStrategy: false,
          connectTimeout: 2 * DEADLINE_MS,
        },
      });
      this.#client.on("error", (error) => this.close(this.#explain(error)));
      const connecting = this.#client.connect();
      this.ready = this.#track(connecting, 0);
    } catch (error) {
      // The package refuses some addresses, and the socket under TLS is open by then.
      Object(this.#socket).destroy?.();
      throw error;
    } finally {
      unsubscribe(NEW_SOCKETS, keepSocket);
    }
    this.ready.catch((error) => this.close(error));
  }

  get isUsable(): boolean {
    return this.#failure === undefined && !this.#isDraining;
  }

  send(command: readonly string[]): Promise<unknown> {
    if (this.#failure !== undefined) return Promise.reject(this.#failure);
    return this.#track(
      this.#client.sendCommand(command),
      sum(command, (text) => text.length),
    );
  }

  /** Closes it once the commands that were sent have their answers. */
  drain(): void {
    this.#isDraining = true;
    if (this.#pending.size === 0) this.close();
  }

  close(reason: unknown = new Error("the connection was closed")): void {
    if (this.#failure !== undefined) return;
    this.#failure = reason;
    this.#stopWatch();
    for (const { reject } of this.#pending) reject(reason);
    this.#pending.clear();
    // Major 4 has only `disconnect`, and every major throws if the client has closed itself.
    const disconnect = async () =>
      "destroy" in Object(this.#client) ? this.#client.destroy() : this.#client.disconnect();
    disconnect().catch(() => {});
    // The package leaves alone one that is still connecting.
    Object(this.#socket).destroy?.();
    this.#onEnd();
  }

  #explain(error: unknown): unknown {
    return error instanceof this.#driver.ErrorReply ? new RedisRefusal(error.message) : error;
  }

  #track(reply: Promise<unknown>, chars: number): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const command = { chars, reject };
      if (this.#pending.add(command).size === 1) this.#watch();
      const leave = (): void => {
        this.#hasReply = true;
        this.#pending.delete(command);
        if (this.#pending.size > 0) return;
        this.#stopWatch();
        if (this.#isDraining) this.close();
      };
      reply.then(
        (value) => {
          leave();
          resolve(value);
        },
        (error) => {
          leave();
          reject(this.#explain(error));
        },
      );
    });
  }

  #watch(): void {
    const hasTraffic = watchTraffic(this.#socket);
    this.#hasReply = false;
    this.#stopWatch = startIdleTimer({
      hasMoved: () => {
        const hasMoved = hasTraffic() || this.#hasReply;
        this.#hasReply = false;
        return hasMoved;
      },
      limitMs: () => deadlineFor(this.#pending.values().next().value?.chars ?? 0),
      onTimeout: (error) => this.close(error),
    });
  }
}
