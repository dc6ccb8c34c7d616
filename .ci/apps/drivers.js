// The stores on each major of redis and on the oldest pg, with real servers. Each program must exit by itself.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { startPostgresPair, startRedisPair, startReplicatedCluster } from "../../test/support/replicas.js";
import { install, run } from "../support/commands.js";

/** Appends, has its parent fail the store over, and appends again through the same `Memory`. */
const PROGRAM = `
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { openMemory } from "threadfold";

const memory = await openMemory(process.argv[2]);
const threads = await Promise.all([..."abcdef"].map((id) => memory.createThread({ id, budget: 4000 })));
const append = (content) => Promise.all(threads.map((thread) => thread.append({ role: "user", content }, { key: content })));
await append("Before.");
console.error("Fail over now.");
await once(process.stdin.resume(), "end");
while (!(await append("After.").catch(() => false))) await setTimeout(200);
const texts = await Promise.all(threads.map(async (thread) => (await thread.messages()).map(({ message }) => message.content)));
const deleted = await memory.delete({ project: "default" });
await memory.close();
console.log(JSON.stringify({ texts, deleted }));
`;

/** Only to catch a program that never exits. */
const TIMEOUT_MS = 60_000;

const runProgram = (cwd, url) =>
  promisify(execFile)(process.execPath, ["program.js", url], { cwd, timeout: TIMEOUT_MS });

async function tryFailover(folder, start, failOver) {
  const server = await start();
  try {
    const running = runProgram(folder, server.url);
    running.child.stderr.once("data", () => failOver(server).finally(() => running.child.stdin.end()));
    const texts = Array.from({ length: 6 }, () => ["Before.", "After."]);
    assert.deepEqual(JSON.parse((await running).stdout), { texts, deleted: { threads: 6 } });
  } finally {
    await server.remove();
  }
}

export default async function drivers({ tarball, folder }) {
  install(folder, tarball);
  writeFileSync(join(folder, "program.js"), PROGRAM);
  function use(name, range, ...flags) {
    run(folder, "npm", "install", "--no-audit", "--no-fund", "--prefer-offline", ...flags, `${name}@${range}`);
    return JSON.parse(readFileSync(join(folder, "node_modules", name, "package.json"), "utf8")).version;
  }

  const versions = [];
  for (const range of ["4.5.1", "4", "5", "6"]) {
    versions.push(use("redis", range));
    await Promise.all([
      tryFailover(folder, startRedisPair, async ({ primary, replica, promote }) => {
        await promote();
        await primary.cli("REPLICAOF", "127.0.0.1", String(replica.port));
      }),
      tryFailover(folder, startReplicatedCluster, ({ primaries }) => primaries[0].stop()),
    ]);
  }
  const pg = use("pg", "8.6.0");
  await tryFailover(folder, startPostgresPair, ({ primary, promote }) => primary.stop().then(promote));

  for (const [name, range, start] of [
    ["redis", "3", startRedisPair],
    ["pg", "7", startPostgresPair],
  ]) {
    use(name, range, "--legacy-peer-deps");
    const server = await start();
    await assert
      .rejects(runProgram(folder, server.url), new RegExp(`or later of the package ${name}`))
      .finally(server.remove);
  }
  return `redis ${versions.join(", ")} (one server and a cluster) and pg ${pg} follow a failover and exit. redis 3 and pg 7 are refused.`;
}
