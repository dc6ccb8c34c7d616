import { loadRedis } from "./drivers.js";
import { findRedisRisks } from "./redis-durability.js";
import { DEADLINE_MS } from "./store.js";

/** One server or a cluster. */
export interface RedisConnection {
  /** Sends a command to the server that holds `key`. */
  send(key: string, command: readonly string[]): Promise<unknown>;
  /** How the server that was named is set up to lose writes. */
  readonly risks: readonly string[];
  close(): void;
}

const RECONNECT_MS = 200;

/** Connects to `url`, and to the rest of its cluster if it is a node of one. */
export async function connectRedis(url: string): Promise<RedisConnection> {
  const { createClient, createCluster, TimeoutError } = await loadRedis();
  let isOpen = false;
  // A wrong address fails at once. After that the client reconnects for as long as it takes.
  const reconnectStrategy = (_: number, cause: Error) => (isOpen ? RECONNECT_MS : cause);
  const socket = { reconnectStrategy, connectTimeout: DEADLINE_MS };
  // A command that is still waiting for a connection is withdrawn, so that it cannot land after its failure was reported.
  const common = { RESP: 2, commandOptions: { timeout: DEADLINE_MS * 0.8 } } as const;
  // Such a command says only that it timed out, so the reason is taken from the last try to connect.
  let fault: unknown;
  const remember = (error: unknown): void => {
    fault = error;
  };
  const explain = (error: unknown): never => {
    throw error instanceof TimeoutError ? (fault ?? error) : error;
  };

  const client = createClient({ ...common, url, socket })
    .on("error", remember)
    .on("ready", () => remember(undefined));
  const watchdog = setTimeout(() => client.destroy(), DEADLINE_MS);
  const [info, risks] = await client
    .connect()
    .then(() => Promise.all([client.info("cluster"), findRedisRisks((...command) => client.sendCommand(command))]))
    .catch((error: unknown) => {
      if (client.isOpen) client.destroy();
      throw error;
    })
    .finally(() => clearTimeout(watchdog));
  if (!info.includes("cluster_enabled:1")) {
    isOpen = true;
    return { send: (_, command) => client.sendCommand(command).catch(explain), risks, close: () => client.destroy() };
  }

  const { username, password } = client.options;
  client.destroy();
  const defaults = {
    username,
    password,
    socket: url.startsWith("rediss:") ? { ...socket, tls: true as const } : socket,
  };
  const cluster = createCluster({ ...common, rootNodes: [{ url }], defaults })
    .on("error", remember)
    .on("node-error", remember)
    .on("node-ready", () => remember(undefined));
  await cluster.connect();
  isOpen = true;
  return {
    send: (key, command) => cluster.sendCommand(key, false, [...command]).catch(explain),
    risks,
    close: () => cluster.destroy(),
  };
}
