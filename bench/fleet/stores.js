// Each server is set so that an acknowledged message survives a power cut.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { startPostgres, startRedis } from "../../test/support/servers.js";
import { sum } from "../measure.js";

/** Of the server's processes, and of those that it has seen end. See proc(5) for the fields. */
function cpuMs(server) {
  const ticksOf = (pid) => {
    try {
      return sum(readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 15).map(Number));
    } catch {
      // It has just ended, so its time is in its parent's, which is read last.
      return 0;
    }
  };
  return (1000 * sum(server.pids().reverse().map(ticksOf))) / Number(execFileSync("getconf", ["CLK_TCK"]));
}

async function redis() {
  const server = await startRedis({ config: { appendfsync: "always" } });
  const bytesOf = async (key) => Number(await server.cli("MEMORY", "USAGE", key, "SAMPLES", "0"));
  return {
    ...server,
    cpuMs: () => cpuMs(server),
    version: async () => /redis_version:(\S+)/.exec(await server.cli("INFO", "server"))[1],
    bytes: async () => sum(await Promise.all((await server.cli("KEYS", "*")).split("\n").map(bytesOf))),
  };
}

async function postgres() {
  const server = await startPostgres();
  const select = async (value) => (await server.sql(`SELECT ${value} AS value`))[0].value;
  const sizeOf = (table) => `pg_total_relation_size('threadfold.${table}')`;
  return {
    ...server,
    cpuMs: () => cpuMs(server),
    version: () => select("split_part(version(), ' ', 2)"),
    bytes: async () => Number(await select(`${sizeOf("threads")} + ${sizeOf("records")}`)),
  };
}

export const STORES = { redis: { name: "Redis", start: redis }, postgres: { name: "Postgres", start: postgres } };
