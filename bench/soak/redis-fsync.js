// Kills Redis while it is syncing its log, and counts the acknowledged messages that each `appendfsync` then loses.
// With `everysec` it answers writes but holds them back until the sync ends. The soak's kills seldom land in that time.
import { setTimeout } from "node:timers/promises";
import { createClient } from "redis";
import { openMemory } from "../../dist/index.js";
import { startRedis } from "../../test/support/servers.js";

const KILLS = 12;
const THREADS = 8;
/** Large, so that a sync takes long enough to be seen. */
const MESSAGE = { role: "user", content: "word ".repeat(20_000) };
/** With `always` no sync is ever seen, because Redis answers nothing during one. */
const MAX_WAIT_MS = 2500;

async function midSync(url) {
  const client = await createClient({ url, RESP: 2 }).connect();
  for (let seen = 0, endAt = performance.now() + MAX_WAIT_MS; seen < 2 && performance.now() < endAt; ) {
    await setTimeout(1);
    seen = /aof_pending_bio_fsync:[1-9]/.test(await client.info("persistence")) ? seen + 1 : 0;
  }
  client.destroy();
}

async function lostToOneKill(server) {
  const memory = await openMemory(server.url);
  let isKilled = false;
  const writers = Array.from({ length: THREADS }, async () => {
    const thread = await memory.createThread();
    let version = 0;
    try {
      while (!isKilled) ({ version } = await thread.append(MESSAGE));
    } catch (error) {
      if (!isKilled) throw error;
    }
    return { id: thread.id, version };
  });
  await setTimeout(500);
  await midSync(server.url);
  isKilled = true;
  await server.kill();
  await server.stop();
  await server.start();
  const acknowledged = await Promise.all(writers);
  await memory.close();

  const after = await openMemory(server.url);
  let lost = 0;
  for (const { id, version } of acknowledged)
    lost += Math.max(0, version - ((await (await after.getThread(id))?.info())?.version ?? 0));
  await after.close();
  return lost;
}

for (const appendfsync of ["everysec", "always"]) {
  const lost = [];
  while (lost.length < KILLS) {
    // A rewrite of the log would sync it in another way.
    const server = await startRedis({ config: { appendfsync, "auto-aof-rewrite-percentage": 0 } });
    lost.push(await lostToOneKill(server).finally(server.remove));
  }
  console.log(`appendfsync ${appendfsync}: each of ${KILLS} kills lost ${lost.join(", ")} acknowledged messages`);
  if (appendfsync === "always" && lost.some(Boolean)) process.exitCode = 1;
}
