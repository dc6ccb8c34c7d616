// Each store, with a way to break it and to mend it.
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { startPostgres, startRedis } from "../../test/support/servers.js";

/** A call may take 5 seconds. */
export const PAST_DEADLINE_MS = 6000;

const killable = (server, cause) => ({
  url: server.url,
  cause,
  remedy: /Check that it is running/,
  async strike(number) {
    // A server answers too fast for a kill to come between a write and its answer. One that stalls first does the
    // writes that it has been sent after their callers have given up.
    if (number % 3 === 2) {
      await server.signal("SIGSTOP");
      await setTimeout(PAST_DEADLINE_MS);
      await server.signal("SIGCONT");
      await setTimeout(200);
    }
    await server.kill();
  },
  async mend() {
    await server.stop();
    await server.start();
  },
  remove: server.remove,
});

const CONNECTION = "ECONNREFUSED|ECONNRESET|EPIPE|unexpectedly|no answer|timeout";

/** The process must have a mount namespace of its own, so that the disk goes with it however it ends. */
function smallDisk({ turns }) {
  const folder = mkdtempSync(join(tmpdir(), "threadfold-"));
  // Several times what the threads will take.
  execFileSync("mount", ["-t", "tmpfs", "-o", `size=${20_000 + 20 * turns}k`, "tmpfs", folder]);
  const ballast = join(folder, "ballast");
  return {
    url: `sqlite:${folder}/threads.db`,
    cause: /disk .*is full/,
    remedy: /Free some space/,
    // SQLite goes on for a while in the space that its files have already.
    isGradual: true,
    strike() {
      try {
        for (const block = Buffer.alloc(2 ** 20); ; ) appendFileSync(ballast, block);
      } catch (error) {
        if (error.code !== "ENOSPC") throw error;
      }
    },
    mend: () => rmSync(ballast),
    remove() {
      execFileSync("umount", ["--lazy", folder]);
      rmSync(folder, { recursive: true });
    },
  };
}

export const STORES = {
  redis: async ({ appendonly, appendfsync }) =>
    killable(await startRedis({ config: { appendonly, appendfsync } }), new RegExp(`${CONNECTION}|LOADING`)),
  postgres: async () =>
    killable(await startPostgres(), new RegExp(`${CONNECTION}|postmaster exit|the database system is`)),
  sqlite: smallDisk,
};
