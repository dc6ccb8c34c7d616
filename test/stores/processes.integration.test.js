import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { inspect } from "node:util";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { openMemory } from "../../src/index.ts";
import { folder, node, ROOT, threadfold } from "../support/command.js";
import { describeStores } from "../support/each-store.js";
import { failure } from "../support/fitting.js";
import { startLink } from "../support/link.js";
import { accepted } from "../support/provider.js";
import { certificate, HAS_OPENSSL, HAS_REDIS, PASSWORD, startCluster, startRedis, until } from "../support/servers.js";
import { STORES } from "../support/stores.js";
import { contentsOf, opened, user } from "../support/threads.js";

const WRITER = "test/support/writer.js";

/** The names of a thread's batches, each of which must be whole. */
async function batchesIn(thread) {
  const names = (await contentsOf(thread)).map((content) => content.split(" ")[0]);
  const firsts = names.filter((_, at) => at % 3 === 0);
  expect(names).toEqual(firsts.flatMap((name) => [name, name, name]));
  expect(new Set(firsts).size).toBe(firsts.length);
  return firsts;
}

describeStores(
  STORES.filter(({ isShared }) => isShared),
  (store) => {
    it("loses, doubles and splits nothing when eight processes start at once and share a thread", async () => {
      const runs = await Promise.all([..."abcdefgh"].map((name) => node([WRITER, store.source, name, "12"])));
      expect(runs.map(({ stderr, code }) => code && stderr)).toEqual(runs.map(() => 0));
      const thread = await (await opened(store.source)).getThread("shared");
      const batches = await batchesIn(thread);
      for (const { stdout } of runs)
        expect(batches.filter((name) => name[0] === stdout[0])).toEqual(stdout.trim().split("\n"));
      expect(batches).toHaveLength(96);

      const context = await thread.context();
      await accepted("openai-chat", context.request);
      const { stdout } = await threadfold(["context", "shared", "--json", "--store", store.source]);
      expect(JSON.stringify(JSON.parse(stdout))).toBe(JSON.stringify(context));
    });

    it("keeps all that was acknowledged to a writer that is killed", async () => {
      const acknowledged = new Set();
      // Each writer starts again from its first batch, under the same keys. The kill lands wherever it has got to by then.
      for (const lastSeen of [1, 6, 14, 27]) {
        const child = spawn(process.execPath, [WRITER, store.source, "w", "100000"], {
          cwd: ROOT,
          stdio: ["ignore", "pipe", "inherit"],
        });
        const exit = once(child, "exit");
        const seenBefore = acknowledged.size;
        for await (const name of createInterface(child.stdout))
          if (acknowledged.add(name).size === seenBefore + lastSeen)
            setTimeout(() => child.kill("SIGKILL"), lastSeen % 5);
        expect((await exit)[1]).toBe("SIGKILL");
        const thread = await (await opened(store.source)).getThread("shared");
        expect((await batchesIn(thread)).slice(0, acknowledged.size)).toEqual([...acknowledged]);
        await accepted("openai-chat", (await thread.context()).request);
      }
    });

    if (!store.hasServer) return;

    const expectOutage = (error) => {
      expect(error).toMatchObject({ code: "store_unavailable", message: expect.stringContaining("127.0.0.1") });
      expect(inspect(error, { depth: 9 })).not.toMatch(new RegExp(`${PASSWORD}|${encodeURIComponent(PASSWORD)}`));
    };

    it("reports a crash of the server as an outage, and heals when it is back", async () => {
      const memory = await opened(store.source);
      const thread = await memory.createThread({ id: "t", budget: 1000 });
      await thread.append(user("before"));
      await store.server.stop();
      const calls = [
        ...["lost", "behind it"].map((words) => thread.append(user(words))),
        thread.context(),
        memory.getThread("t"),
        memory.getThread("never made"),
        memory.listThreads(),
        memory.values().get("a", "fallback"),
        openMemory(store.source),
      ];
      const errors = await Promise.all(calls.map(failure));
      await store.server.start();
      errors.forEach(expectOutage);
      await until(() => thread.append(user("after"), { key: "after" }));
      expect(await contentsOf(thread)).toEqual(["before", "after"]);
    });

    it("gives up on a server that has gone silent, and heals when it answers", async () => {
      const memory = await opened(store.source);
      await memory.createThread({ id: "t" });
      await store.server.signal("SIGSTOP");
      const errors = await Promise.allSettled([memory.getThread("t"), openMemory(store.source)]);
      await store.server.signal("SIGCONT");
      for (const { reason } of errors) expectOutage(reason);
      expect((await until(() => memory.getThread("t"))).id).toBe("t");
    });

    // A cluster's nodes give their own addresses, so a proxy cannot stand before them.
    if (!store.isCluster)
      it("leaves connections that have gone silent for good, and opens new ones", async () => {
        const proxy = await startLink(store.server);
        const memory = await openMemory(proxy.url);
        await memory.createThread({ id: "t" });
        proxy.silence();
        expectOutage(await failure(memory.getThread("t")));
        expect((await memory.getThread("t")).id).toBe("t");
        await memory.close();
        await until(() => expect(proxy.connections()).toBe(0));
        proxy.close();
      });
  },
);

describe.skipIf(!HAS_REDIS)("Redis", () => {
  it("expires a thread's one key by itself, and refuses a wrong password without showing it", async () => {
    const server = await startRedis();
    onTestFinished(server.remove);
    const thread = await (await opened(server.url)).createThread({ id: "t", ttlSeconds: 500 });
    await thread.append(user("hello"), { key: "k" });
    expect(await server.cli("KEYS", "*{t}*")).toBe("threadfold:thread:{t}");
    expect(Number(await server.cli("TTL", "threadfold:thread:{t}"))).toBeGreaterThan(400);
    const error = await failure(openMemory(`redis://:hunter2@127.0.0.1:${server.port}`));
    expect(error).toMatchObject({ code: "store_unavailable", message: expect.stringContaining("WRONGPASS") });
    expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
  });

  it.each([
    ["a server", startRedis],
    ["a cluster", startCluster],
  ])("says that %s refuses connections when a call has waited for one in vain", async (_, start) => {
    const server = await start();
    onTestFinished(server.remove);
    const memory = await opened(server.url);
    await memory.createThread({ id: "t" });
    await server.stop();
    // The first call may still have found the old connection.
    await until(async () => expect((await failure(memory.getThread("t"))).message).toContain("ECONNREFUSED"));
  });

  it("lets the process end when the package refuses an address with TLS", async () => {
    const server = await startRedis();
    onTestFinished(server.remove);
    const program = `import { openMemory } from "./dist/index.js";
      await openMemory("rediss://127.0.0.1:${server.port}/chats").catch(({ code }) => console.log(code));`;
    expect(await node(["--input-type=module", "-e", program])).toMatchObject({
      code: 0,
      stdout: "store_unavailable\n",
    });
  });

  it.skipIf(process.platform !== "linux")("probes a connection with TLS after under a minute of quiet", async () => {
    const server = createServer().listen(0, "127.0.0.1");
    onTestFinished(() => server.close());
    await once(server, "listening");
    const opening = failure(openMemory(`rediss://127.0.0.1:${server.address().port}`));
    const [socket] = await once(server, "connection");
    await once(socket, "data");
    // The timer 02 is that of keep-alive, and its time is in hundredths of a second.
    const port = socket.remotePort.toString(16).padStart(4, "0");
    const row = new RegExp(`: 0100007F:${port} \\S+ 01 \\S+ 02:(\\w+)`, "i");
    const [, time] = await until(() => row.exec(readFileSync("/proc/net/tcp", "utf8")).slice());
    socket.destroy();
    await opening;
    expect(Number.parseInt(time, 16)).toBeLessThan(6000);
  });

  it.skipIf(!HAS_OPENSSL).each([
    ["a server", startRedis],
    ["a cluster", startCluster],
  ])("reaches %s over TLS, but only with a certificate that it trusts", async (_, start) => {
    const tls = await certificate(folder());
    const server = await start({ tls });
    onTestFinished(server.remove);
    expect(await failure(openMemory(server.url))).toMatchObject({
      code: "store_unavailable",
      message: expect.stringMatching(/self.signed/),
    });
    vi.stubEnv("NODE_EXTRA_CA_CERTS", tls.cert);
    onTestFinished(() => vi.unstubAllEnvs());
    expect(await node([WRITER, server.url, "w", "2"])).toMatchObject({ code: 0, stdout: "w_0\nw_1\n" });
  });
});
