import { fork } from "node:child_process";
import { once } from "node:events";
import { describe, expect, it, onTestFinished } from "vitest";
import { describeStores } from "../support/each-store.js";
import {
  BRANCHES,
  expectWhole,
  LARGE_TEXT,
  largeTrip,
  putThreads,
  storedFormat,
  TRIP_PATHS,
  walkBranches,
} from "../support/format-1.js";
import { STORES } from "../support/stores.js";
import { contentsOf, opened } from "../support/threads.js";

function startMigrator(...args) {
  const child = fork(new URL("../support/migrator.js", import.meta.url), args, { execArgv: [] });
  onTestFinished(() => child.kill("SIGKILL"));
  return { child, exited: once(child, "exit") };
}

const THREADS = [
  { size: "small", makeTrip: () => BRANCHES.threads.trip, reply: "Yes, at ten." },
  { size: "large", makeTrip: largeTrip, reply: LARGE_TEXT },
];

const SHARED_STORES = STORES.filter(({ isShared, isCluster }) => isShared && !isCluster);

describeStores(SHARED_STORES, (current) => {
  describe.each(THREADS)("a $size thread of format 1", ({ makeTrip, reply }) => {
    const getTrip = async () => (await opened(current.source)).getThread("trip");

    async function expectReplyKept(thread) {
      await thread.rewind(9);
      expect((await contentsOf(thread)).at(-1) === reply).toBe(true);
    }

    it.each(["before", "during"])("opens whole after a kill %s the write that migrates it", async (when) => {
      const store = await putThreads(current.source, { trip: makeTrip() });
      expect(await startMigrator(current.source, "killed", when).exited).toEqual([null, "SIGKILL"]);
      if (when === "before" || !current.hasServer) expect(await storedFormat(store, "trip")).toBe(1);
      const thread = await getTrip();
      await expectWhole(thread, { exceptSeq: 9 });
      expect(await walkBranches(thread)).toEqual(TRIP_PATHS);
      await expectReplyKept(thread);
    });

    it("loses nothing when two processes migrate it at once, and then append", async () => {
      await putThreads(current.source, { trip: makeTrip() });
      const names = ["a", "b"];
      const both = names.map((name) => startMigrator(current.source, name));
      await Promise.all(both.map(({ child, exited }) => Promise.race([once(child, "message"), exited])));
      for (const { child } of both) child.send("go");
      for (const { exited } of both) expect(await exited).toEqual([0, null]);

      const thread = await getTrip();
      const before = BRANCHES.expected.trip.messages.map(({ message }) => message.content);
      const after = await contentsOf(thread);
      expect(after.slice(0, -6)).toEqual(before);
      for (const name of names)
        expect(after.filter((text) => text.startsWith(`${name} `))).toEqual([1, 2, 3].map((at) => `${name} ${at}`));
      expect((await walkBranches(thread)).slice(0, -1)).toEqual(BRANCHES.expected.trip.paths.slice(1));
      await expectReplyKept(thread);
    });
  });
});
