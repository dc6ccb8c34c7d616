import { describe, expect, it, onTestFinished } from "vitest";
import { failure } from "../support/fitting.js";
import { startLink } from "../support/link.js";
import { startPostgresPair, startRedisPair, startReplicatedCluster } from "../support/replicas.js";
import {
  HAS_POSTGRES,
  HAS_REDIS,
  startCluster,
  startPostgres,
  startRedis,
  until,
  VALKEY_BIN,
} from "../support/servers.js";
import { contentsOf, opened, user } from "../support/threads.js";

async function started(starting) {
  const server = await starting;
  onTestFinished(server.remove ?? server.close);
  return server;
}

/** Twelve threads are appended to while `failOver` runs, and a little after. Each must then hold each message once. */
async function expectNothingLost(url, failOver) {
  const memory = await opened(url);
  const threads = await Promise.all(Array.from({ length: 12 }, (_, at) => memory.createThread({ id: `t${at}` })));
  const sent = threads.map(() => []);
  let isOver = false;
  const writers = threads.map(async (thread, at) => {
    for (let left = 3; left > 0; left -= isOver ? 1 : 0) {
      const key = `note ${sent[at].length}`;
      await until(() => thread.append(user(key), { key }));
      sent[at].push(key);
    }
  });
  await until(() => expect(sent.every(({ length }) => length > 2)).toBe(true));
  await failOver().finally(() => {
    isOver = true;
  });
  await Promise.all(writers);
  expect(await Promise.all(threads.map((thread) => contentsOf(thread)))).toEqual(sent);
  expect((await memory.listThreads()).threads).toHaveLength(12);
}

const RESTRICTED = ["ACL", "SETUSER", "app", "on", ">secret", "~*", "&*", "+@all", "-@dangerous"];
const asApp = (url) => Object.assign(new URL(url), { username: "app", password: "secret" }).href;

for (const [name, bin, isInstalled] of [
  ["Redis", undefined, HAS_REDIS],
  ["Valkey", VALKEY_BIN, VALKEY_BIN],
])
  describe.skipIf(!isInstalled)(name, () => {
    it("loses nothing when the replica is promoted, and the old primary stays up as its replica", async () => {
      const { url, primary, replica, promote } = await started(startRedisPair({ bin }));
      await expectNothingLost(url, async () => {
        await promote();
        await primary.cli("REPLICAOF", "127.0.0.1", String(replica.port));
      });
    });

    it("leaves an old primary that nobody has told, for a user with no dangerous commands", async () => {
      const { url, primary, replica, promote } = await started(startRedisPair({ bin }));
      for (const server of [primary, replica]) await server.cli(...RESTRICTED);
      await expectNothingLost(asApp(url), promote);
    });

    it("writes with no error after a failover that came while it was idle", async () => {
      const { url, primary, replica, promote } = await started(startRedisPair({ bin }));
      const thread = await (await opened(url)).createThread();
      await promote();
      await primary.cli("REPLICAOF", "127.0.0.1", String(replica.port));
      await until(async () => expect(await primary.cli("ROLE")).toContain("connected"));
      await thread.append(user("after"));
      expect(await contentsOf(thread)).toEqual(["after"]);
    });

    it("stops reading from a primary that has become a replica, though it never writes", async () => {
      const { url, primary, replica, promote } = await started(startRedisPair({ bin }));
      const reader = await opened(url);
      await primary.cli("CONFIG", "SET", "masterauth", "out of date");
      await promote();
      await primary.cli("REPLICAOF", "127.0.0.1", String(replica.port));
      await (await opened(url)).createThread({ id: "new" });
      await until(async () => expect(await reader.getThread("new")).toBeDefined());
    });

    it("loses nothing in a cluster when one primary is killed and then another freezes", async () => {
      const { url, primaries, replicas } = await started(startReplicatedCluster({ bin }));
      for (const node of [...primaries, ...replicas]) await node.cli(...RESTRICTED);
      const untilPromoted = (at) =>
        until(async () =>
          expect(await primaries[2].cli("CLUSTER", "NODES")).toMatch(new RegExp(`:${replicas[at].port}@.* master`)),
        );
      await expectNothingLost(asApp(url), async () => {
        await primaries[0].stop();
        await untilPromoted(0);
        await primaries[1].signal("SIGSTOP");
        await untilPromoted(1);
      });
    });

    it("takes writes from a user who may not WAIT, whose name is in the refusal", async () => {
      const server = await started(startRedis({ bin }));
      await server.cli(...RESTRICTED.with(2, "app-replica-2"), "-wait");
      const url = Object.assign(new URL(asApp(server.url)), { username: "app-replica-2" }).href;
      const thread = await (await opened(url)).createThread();
      await thread.append(user("stored"));
      expect(await contentsOf(thread)).toEqual(["stored"]);
    });

    it("follows a thread while its slot moves to another node, and after", async () => {
      const { url, nodes } = await started(startCluster({ bin }));
      const thread = await (await opened(url)).createThread({ id: "t" });
      const key = "threadfold:thread:{t}";
      const [to, , from] = nodes;
      const [slot, toId, fromId] = await Promise.all([
        to.cli("CLUSTER", "KEYSLOT", key),
        to.cli("CLUSTER", "MYID"),
        from.cli("CLUSTER", "MYID"),
      ]);
      await to.cli("CLUSTER", "SETSLOT", slot, "IMPORTING", fromId);
      await from.cli("CLUSTER", "SETSLOT", slot, "MIGRATING", toId);
      const password = decodeURIComponent(new URL(url).password);
      expect(await from.cli("MIGRATE", "127.0.0.1", String(to.port), key, "0", "30000", "AUTH", password)).toBe("OK");
      await thread.append(user("during"));
      for (const node of nodes) await node.cli("CLUSTER", "SETSLOT", slot, "NODE", toId);
      await thread.append(user("after"));
      expect(await contentsOf(thread)).toEqual(["during", "after"]);
    });
  });

describe.skipIf(!HAS_REDIS)("a Redis replica that has frozen", () => {
  it.each([
    ["is reported once, and writes go on without it", "", 1],
    ["is not waited for with replicas=0", "?replicas=0", 0],
  ])("%s", async (_, query, warnings) => {
    const { url, replica } = await started(startRedisPair());
    const events = [];
    const thread = await (await opened(url + query, { onEvent: (event) => events.push(event) })).createThread();
    await replica.signal("SIGSTOP");
    for (const words of ["one", "two"]) await thread.append(user(words));
    expect(await contentsOf(thread)).toEqual(["one", "two"]);
    expect(events.filter(({ message }) => /replica .* did not confirm/.test(message))).toHaveLength(warnings);
  });

  it("cannot be left out by a number of replicas that is none", async () => {
    const error = await failure(opened(`${(await started(startRedis())).url}?replicas=all`));
    expect(error).toMatchObject({ code: "invalid_config", message: expect.stringContaining("whole number") });
  });
});

describe.skipIf(!HAS_POSTGRES)("Postgres", () => {
  it("loses nothing when the primary crashes and its standby is promoted", async () => {
    const { url, primary, promote } = await started(startPostgresPair());
    await expectNothingLost(url, () => primary.stop().then(promote));
  });

  it("leaves a primary that has been made read-only, with no error, and searches on the new one", async () => {
    const { url, primary, promote } = await started(startPostgresPair());
    const thread = await (await opened(url)).createThread();
    await thread.append(Array.from({ length: 70 }, (_, at) => user(`parcel number${at}`)));
    await thread.idle();
    await primary.set("default_transaction_read_only", "on");
    await promote();
    await thread.append(user("after"));
    expect((await contentsOf(thread)).slice(69)).toEqual(["parcel number69", "after"]);
    expect((await thread.search("number7"))[0].excerpt).toContain("number7");
  });

  it("shows nobody a write that a frozen standby does not have", async () => {
    const { url, replica } = await started(startPostgresPair());
    const thread = await (await opened(url)).createThread();
    await replica.signal("SIGSTOP");
    onTestFinished(() => replica.signal("SIGCONT"));
    const append = () => thread.append(user("held"), { key: "held" });
    for (let tries = 0; tries < 2; tries++) expect((await failure(append())).code).toBe("store_unavailable");
    await replica.signal("SIGCONT");
    await until(append);
    expect(await contentsOf(thread)).toEqual(["held"]);
  });

  it("warns of a standby that it does not wait for", async () => {
    const { url, primary } = await started(startPostgresPair({ isSynchronous: false }));
    async function warnings() {
      const events = [];
      await opened(url, { onEvent: ({ message }) => events.push(message) });
      return events;
    }
    expect(await warnings()).toEqual([expect.stringContaining("Set synchronous_standby_names")]);
    await primary.set("synchronous_standby_names", "*");
    await until(async () => expect(await warnings()).toEqual([]));
  });
});

for (const [name, start, isInstalled, deletion] of [
  ["Redis", startRedis, HAS_REDIS, "UNLINK"],
  ["Postgres", startPostgres, HAS_POSTGRES, "DELETE FROM threadfold.threads WHERE id = "],
])
  describe.skipIf(!isInstalled)(`the link to ${name}`, () => {
    it("doubles and loses nothing when it breaks between a change and its answer", async () => {
      const server = await started(start());
      const link = await started(startLink(server));
      const [memory, direct] = [await opened(link.url), await opened(server.url)];
      const [thread, other] = [await memory.createThread({ id: "t" }), await direct.getThread("t")];
      link.loseAnswerTo("alone");
      expect(await thread.append(user("alone"))).toMatchObject({ seq: 1 });

      link.loseAnswerTo("overtaken", () => other.append(user("other")));
      expect((await failure(thread.append(user("overtaken")))).code).toBe("store_unavailable");
      expect(await contentsOf(thread)).toEqual(["alone", "overtaken", "other"]);

      link.loseAnswerTo(deletion, async () => (await direct.createThread({ id: "t" })).append(user("successor")));
      expect((await failure(memory.delete({ thread: "t" }))).code).toBe("store_unavailable");
      expect(await contentsOf(await memory.getThread("t"))).toEqual(["successor"]);
    });

    it("is no outage when one record takes longer than the deadline to cross it", async () => {
      const server = await started(start());
      const link = await started(startLink(server, { bytesPerSecond: 100_000 }));
      const text = "slow ".repeat(140_000);
      await (await (await opened(server.url)).createThread({ id: "t" })).append(user(text));
      expect(await contentsOf(await (await opened(link.url)).getThread("t"))).toEqual([text]);
    });
  });
