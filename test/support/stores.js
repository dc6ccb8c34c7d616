// Each kind of store, with a way to look at what it really holds and to tamper with that.

import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openMemoryStore } from "../../src/stores/memory-store.ts";
import { openDatabase } from "../../src/stores/sqlite-file.ts";
import { HAS_POSTGRES, HAS_REDIS, startCluster, startPostgres, startRedis } from "./servers.js";
import { IS_UNIT_RUN } from "./test-size.js";

function inMemory() {
  const fresh = async () => {
    const store = openMemoryStore();
    const names = new Set();
    const write = (thread, change) => {
      for (const name of change.records.keys()) names.add(name);
      return store.write(thread, change);
    };
    const dump = async () => {
      const threads = await store.list({ limit: 1000 });
      return JSON.stringify([
        threads,
        await Promise.all(threads.map(({ thread }) => store.readRecords(thread, [...names]))),
      ]);
    };
    return { source: { ...store, write, close: async () => {} }, dump };
  };
  return { fresh, remove() {} };
}

function sqlite() {
  const root = mkdtempSync(join(tmpdir(), "threadfold-"));
  const fresh = async () => {
    const folder = mkdtempSync(join(root, "store-"));
    const path = join(folder, "threads.db");
    return {
      source: `sqlite:${path}`,
      dump: async () =>
        readdirSync(folder)
          .filter((name) => !name.endsWith("-shm"))
          .map((name) => readFileSync(join(folder, name), "latin1"))
          .join(),
      async setFormat(version) {
        const database = await openDatabase(path);
        database.exec(`PRAGMA user_version = ${version}`);
        database.close();
      },
    };
  };
  return { fresh, remove: () => rmSync(root, { recursive: true }) };
}

const redis = (start) => async () => {
  const server = await start();
  const nodes = server.nodes ?? [server];
  const dumpNode = async ({ cli }) => {
    const keys = (await cli("KEYS", "*")).split("\n").filter(Boolean);
    const read = (key) => (key.includes("{index}") ? cli("ZRANGE", key, "0", "-1") : cli("HGETALL", key));
    return [keys, await Promise.all(keys.map(read))];
  };
  const fresh = async () => {
    await server.cli("FLUSHALL");
    return {
      source: server.url,
      dump: async () => JSON.stringify(await Promise.all(nodes.map(dumpNode))),
      setFormat: (version) => server.cli("SET", "threadfold:format", String(version)),
    };
  };
  return { server, fresh, remove: server.remove };
};

async function postgres() {
  const server = await startPostgres();
  const fresh = async () => {
    await server.sql("DROP SCHEMA IF EXISTS threadfold CASCADE");
    const rowsOf = (table) => server.sql(`SELECT * FROM threadfold.${table}`);
    return {
      source: server.url,
      dump: async () => JSON.stringify(await Promise.all(["threads", "records", "project_values"].map(rowsOf))),
      setFormat: (version) => server.sql(`UPDATE threadfold.format SET version = ${version}`),
    };
  };
  return { server, fresh, remove: server.remove };
}

const ALL_STORES = [
  { name: "memory", start: inMemory, isInstalled: true },
  { name: "SQLite", start: sqlite, isInstalled: true, isShared: true },
  { name: "Redis", start: redis(startRedis), isInstalled: HAS_REDIS, isShared: true, hasServer: true },
  {
    name: "Redis Cluster",
    start: redis(startCluster),
    isCluster: true,
    isInstalled: HAS_REDIS,
    isShared: true,
    hasServer: true,
  },
  { name: "Postgres", start: postgres, isInstalled: HAS_POSTGRES, isShared: true, hasServer: true },
];

/** `npm run test:unit` leaves out the stores that need a server. */
export const STORES = ALL_STORES.filter(({ hasServer }) => !hasServer || !IS_UNIT_RUN);
