// Real servers that have a replica to fail over to.
import assert from "node:assert/strict";
import { startLink } from "./link.js";
import { PASSWORD, startCluster, startPostgres, startRedis, startStandby, until } from "./servers.js";

const REPLICATING = { masterauth: PASSWORD, "repl-diskless-sync-delay": 0, "repl-ping-replica-period": 1 };

/** A replica is sent writes only once it has acknowledged its first copy. */
const untilFollowed = (primary) =>
  until(async () => assert.match(await primary.cli("INFO", "replication"), /state=online,offset=[1-9]/));

const removing =
  (link, ...servers) =>
  () =>
    Promise.all([link.close(), ...servers.map((server) => server.remove())]);

/** A primary and its replica, behind one address. */
export async function startRedisPair(options) {
  const start = () => startRedis({ ...options, config: REPLICATING });
  const [primary, replica] = [await start(), await start()];
  await replica.cli("REPLICAOF", "127.0.0.1", String(primary.port));
  await untilFollowed(primary);
  const link = await startLink(primary);
  async function promote() {
    await replica.cli("REPLICAOF", "NO", "ONE");
    link.leadTo(replica);
  }
  return { url: link.url, primary, replica, promote, remove: removing(link, primary, replica) };
}

/** Three primaries, each with a replica that takes over by itself. */
export async function startReplicatedCluster({ nodeTimeoutMs = 2000, ...options } = {}) {
  const config = { ...REPLICATING, "cluster-node-timeout": nodeTimeoutMs };
  const cluster = await startCluster({ ...options, config });
  const replicas = [];
  for (const _ of cluster.nodes) replicas.push(await startRedis({ ...options, isClustered: true, config }));
  const all = [...cluster.nodes, ...replicas];
  const follow = async (replica, at) => {
    const primary = cluster.nodes[at];
    for (const { port, busPort } of cluster.nodes)
      await replica.cli("CLUSTER", "MEET", "127.0.0.1", String(port), String(busPort));
    const id = await primary.cli("CLUSTER", "MYID");
    await until(async () => assert.equal(await replica.cli("CLUSTER", "REPLICATE", id), "OK"));
    await untilFollowed(primary);
  };
  await Promise.all(replicas.map(follow));
  for (const node of all)
    await until(async () => assert.equal((await node.cli("CLUSTER", "NODES")).match(/slave/g)?.length, 3));
  return {
    url: cluster.url,
    primaries: cluster.nodes,
    replicas,
    remove: () => Promise.all(all.map((node) => node.remove())),
  };
}

/** A primary and its streaming standby, behind one address. */
export async function startPostgresPair({ isSynchronous = true } = {}) {
  const primary = await startPostgres();
  const replica = await startStandby(primary);
  if (isSynchronous) await primary.set("synchronous_standby_names", "*");
  const state = { sync_state: isSynchronous ? "sync" : "async" };
  await until(async () => assert.deepEqual(await primary.sql("SELECT sync_state FROM pg_stat_replication"), [state]));
  const link = await startLink(primary);
  async function promote() {
    await replica.sql("SELECT pg_promote()");
    link.leadTo(replica);
  }
  return { url: link.url, primary, replica, promote, remove: removing(link, primary, replica) };
}
