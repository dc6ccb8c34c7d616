// Each store is set as docs/stores.md says it must be for an acknowledged message to survive a failover.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { startPostgresPair, startReplicatedCluster } from "../../test/support/replicas.js";
import { until } from "../../test/support/servers.js";
import { sum } from "../measure.js";

const TICKS_A_SECOND = Number(execFileSync("getconf", ["CLK_TCK"]));

/** Of these processes, and of the children that they have seen end. See proc(5) for the fields. */
export function cpuMsOf(pids) {
  const ticksOf = (pid) => {
    try {
      return sum(readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 15).map(Number));
    } catch {
      // It has just ended, so its time is in its parent's, which is read last.
      return 0;
    }
  };
  return (1000 * sum(pids.toReversed().map(ticksOf))) / TICKS_A_SECOND;
}

async function redis() {
  const { url, primaries, replicas, remove } = await startReplicatedCluster({ nodeTimeoutMs: 3000 });
  const info = async (node, name) => new RegExp(`${name}:(\\S+)`).exec(await node.cli("INFO"))[1];
  return {
    url,
    remove,
    /** The primary that is killed is not the one in the address, because a copy that starts must reach that. */
    async failOver() {
      await primaries[1].stop();
      await until(async () => {
        if ((await info(replicas[1], "role")) !== "master") throw new Error("The replica has not taken over");
      });
    },
    cpuMs: () => cpuMsOf([...primaries, ...replicas].flatMap((node) => node.pids())),
    version: () => info(primaries[0], "redis_version"),
    bytes: async () => sum(await Promise.all(primaries.map((node) => info(node, "used_memory")))),
  };
}

async function postgres() {
  const { url, primary, replica, promote, remove } = await startPostgresPair();
  const select = async (server, value) => (await server.sql(`SELECT ${value} AS value`))[0].value;
  return {
    url,
    remove,
    failOver: () => primary.stop().then(promote),
    cpuMs: () => cpuMsOf([...primary.pids(), ...replica.pids()]),
    version: () => select(replica, "split_part(version(), ' ', 2)"),
    bytes: async () => Number(await select(primary, "pg_database_size(current_database())")),
  };
}

export const STORES = {
  redis: { name: "Redis Cluster", start: redis },
  postgres: { name: "Postgres", start: postgres },
};
