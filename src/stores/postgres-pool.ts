// We don't use pg's own pool. It cannot cancel a waiting call or tell a queue from an outage, and it forgets a
// connection whose statement is still running on the server.
import type { Client, QueryResult } from "pg";
import { objectOf } from "../core/json.js";
import { unref } from "../platform/event-loop.js";
import { DEADLINE_MS } from "./store.js";
import { StoreTimeout, watchTraffic, withIdleTimeout } from "./timeouts.js";

type Driver = Pick<typeof import("pg"), "Client" | "DatabaseError">;
export type Rows = Record<string, unknown>[];

/** Runs one statement on a connection. It times out after `ms` with no traffic. */
export type Run = (sql: string, values?: readonly unknown[], ms?: number) => Promise<Rows>;

/** The defaults of pg's own pool. */
const MAX_CONNECTIONS = 10;
const IDLE_MS = 10_000;

/** How long to wait for the server to close a connection. */
const CLOSE_MS = 1000;

/** How long the pool stays smaller after the server has said that it has too many connections. */
const CROWDED_MS = 2000;
const TOO_MANY_CONNECTIONS = "53300";

/**
 * Closing a socket does not stop a statement that waits for a lock, so that is ended from another connection. Any other is
 * left to finish: a commit that was cut off while it waited for a standby would be visible, though not replicated.
 */
const END_IF_BLOCKED = `SELECT CASE WHEN wait_event_type IN ('Lock', 'Client') THEN pg_terminate_backend(pid) END AS ended
  FROM pg_stat_activity WHERE pid = $1 AND usename = current_user AND state = 'active' AND starts_with($2, query)`;

/** The connection broke while a statement was on it, so that may or may not have been run. */
export class BrokenConnection extends Error {}

/** Up to ten connections, which calls get in the order in which they asked. */
export class PostgresPool {
  readonly #driver: Driver;
  readonly #url: string;
  readonly #clients = new Set<Client>();
  readonly #idle = new Map<Client, NodeJS.Timeout>();
  /** Connections that must not be reused. */
  readonly #stale = new WeakSet<Client>();
  readonly #waiting = new Set<() => void>();
  #freeSlots = MAX_CONNECTIONS;
  /** Goes up with each sign of life on any connection. */
  #signsOfLife = 0;
  #isClosed = false;

  constructor(driver: Driver, url: string) {
    this.#driver = driver;
    this.#url = url;
  }

  /** Runs `work` on a connection of its own. It waits for one as long as the server is answering others. */
  async use<T>(work: (run: Run) => Promise<T>): Promise<T> {
    const client = await this.#acquire();
    let running: { sql: string; result: Promise<unknown> } | undefined;
    const run: Run = async (sql, values = [], ms = DEADLINE_MS) => {
      running = { sql, result: client.query(sql, [...values]) };
      const rows = await this.#read(client, running.result, ms);
      this.#signsOfLife++;
      return rows;
    };
    try {
      const result = await work(run);
      this.#release(client);
      return result;
    } catch (error) {
      if (error instanceof StoreTimeout || error instanceof BrokenConnection) this.renew();
      else this.#signsOfLife++;
      if (error instanceof StoreTimeout && running)
        void this.#waitForAbandoned(client, running).finally(() => this.#release(client));
      else this.#release(client);
      throw error;
    }
  }

  /** Stops using the connections that it has, because the server's address may lead elsewhere now. */
  renew(): void {
    for (const client of this.#clients) this.#stale.add(client);
    for (const client of this.#idle.keys()) void this.#end(client);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#clients].map((client) => this.#end(client)));
  }

  async #read(client: Client, result: Promise<unknown>, ms: number): Promise<Rows> {
    const hasTraffic = watchTraffic(client.connection.stream);
    const hasMoved = (): boolean => hasTraffic() && ++this.#signsOfLife > 0;
    try {
      // Several statements in one text give a list of results.
      const last: Partial<QueryResult> = Object([await withIdleTimeout(result, hasMoved, ms)].flat().at(-1));
      return last.rows ?? [];
    } catch (error) {
      // Classes 08 and 57P are a failed connection and a server that is ending it.
      const isRefusal = error instanceof this.#driver.DatabaseError && !/^(08|57P)/.test(error.code ?? "");
      if (isRefusal || error instanceof StoreTimeout) throw error;
      throw new BrokenConnection(String(Object(error).message), { cause: error });
    }
  }

  async #acquire(): Promise<Client> {
    for (;;) {
      await this.#takeSlot();
      const [client, timer] = [...this.#idle].at(-1) ?? [];
      clearTimeout(timer);
      if (client && this.#idle.delete(client)) return client;
      try {
        return await this.#connect();
      } catch (error) {
        const canShare = objectOf(error).code === TOO_MANY_CONNECTIONS && this.#clients.size > 0;
        if (!canShare) {
          this.#freeSlot();
          throw error;
        }
        unref(setTimeout(() => this.#freeSlot(), CROWDED_MS));
      }
    }
  }

  async #takeSlot(): Promise<void> {
    if (this.#freeSlots > 0) {
      this.#freeSlots--;
      return;
    }
    let [admit, seen] = [(): void => {}, this.#signsOfLife];
    const admitted = new Promise<void>((resolve) => {
      admit = resolve;
      this.#waiting.add(resolve);
    });
    const hasMoved = (): boolean => {
      const before = seen;
      seen = this.#signsOfLife;
      return seen !== before;
    };
    await withIdleTimeout(admitted, hasMoved).catch((error: unknown) => {
      if (this.#waiting.delete(admit)) throw error;
    });
  }

  #freeSlot(): void {
    const [next] = this.#waiting;
    if (next && this.#waiting.delete(next)) next();
    else this.#freeSlots++;
  }

  #release(client: Client): void {
    if (this.#stale.has(client) || !this.#clients.has(client)) void this.#end(client);
    else
      this.#idle.set(
        client,
        setTimeout(() => this.#end(client), IDLE_MS),
      );
    this.#freeSlot();
  }

  async #connect(): Promise<Client> {
    if (this.#isClosed) throw new Error("the store was closed");
    const client = new this.#driver.Client({ connectionString: this.#url, keepAlive: true });
    this.#clients.add(client);
    client.on("error", () => this.#end(client));
    try {
      await withIdleTimeout(client.connect(), watchTraffic(client.connection.stream));
      return client;
    } catch (error) {
      this.#clients.delete(client);
      client.connection.stream.destroy();
      throw error;
    }
  }

  async #end(client: Client): Promise<void> {
    clearTimeout(this.#idle.get(client));
    this.#idle.delete(client);
    if (!this.#clients.delete(client)) return;
    // pg would wait for ever for a server that has stopped responding.
    let timer: NodeJS.Timeout | undefined;
    await new Promise((resolve) => {
      timer = setTimeout(resolve, CLOSE_MS);
      client.end().then(resolve, resolve);
    });
    clearTimeout(timer);
    client.connection.stream.destroy();
  }

  /**
   * Waits for the server to finish a statement that timed out, so that its connection still counts against the limit.
   */
  async #waitForAbandoned(client: Client, { sql, result }: { sql: string; result: Promise<unknown> }): Promise<void> {
    let isOver = false;
    const over = result
      .catch(() => {})
      .then(() => {
        isOver = true;
      });
    while (!isOver && (await this.#endIfBlocked(client, sql).catch(() => false)))
      await withIdleTimeout(over, () => false).catch(() => {});
  }

  /** Returns whether the server had the statement. */
  async #endIfBlocked(client: Client, sql: string): Promise<boolean> {
    const other = await this.#connect();
    try {
      const found = other.query(END_IF_BLOCKED, [objectOf(client).processID, sql]);
      return (await this.#read(other, found, DEADLINE_MS)).length > 0;
    } finally {
      void this.#end(other);
    }
  }
}
