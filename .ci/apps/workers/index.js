import assert from "node:assert/strict";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { install, run } from "../../support/commands.js";
import { addPrograms, SAMPLES, SESSION } from "../../support/samples.js";
import { slowStore } from "./slow-store.js";
import { SUMMARY, withWorkerd } from "./workerd.js";

/** The free plan's earlier limit, which is stricter than today's 64 MiB: https://developers.cloudflare.com/workers/platform/limits/ */
const MAX_GZIPPED_BYTES = 3_000_000;

const { messages, ...body } = SESSION;
const OPTIONS = { format: "anthropic", budget: 6000, body };

const threadIn =
  (ask, store, id) =>
  (method, ...args) =>
    ask("thread", { store, id, options: OPTIONS, method, args });

/** Each step is a request of its own, and finds what the last one left running. */
async function tryThread(ask, store) {
  const thread = threadIn(ask, store, "agent");
  await thread("append", messages);
  const { report } = await thread("context");
  assert.ok(report.tokensBefore > 6000 && report.tokensAfter <= 6000);
  const notes = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot"];
  await Promise.all(notes.map((content) => thread("append", { role: "user", content })));
  for (const hits of await Promise.all(notes.map((note) => thread("search", note))))
    assert.ok(hits[0].seq > messages.length);
  if (store === "helped") {
    await Promise.all([thread("compact"), thread("idle")]);
    assert.ok(JSON.stringify(await thread("context")).includes(SUMMARY));
  }
  await thread("append", messages);
  await thread("erase", { text: "charlie" });
  assert.ok(!JSON.stringify(await thread("messages")).includes("charlie"));
  await thread("append", messages);
  assert.equal((await ask("delete", { store, id: "agent" })).threads, 1);
}

async function tryCall(ask) {
  for (const turn of [1, 2, 3]) assert.equal(await ask("say", { text: `Turn ${turn}.` }), 1 + 2 * turn);
  // The call is stored though no request waits for that.
  for (let tries = 0; !JSON.stringify(await ask("dump")).includes("Turn 3."); await setTimeout(50))
    assert.ok(tries++ < 600);
  await ask("hangUp");
  const stored = await ask("thread", { store: "own", id: "call", method: "messages" });
  assert.deepEqual(
    stored.slice(-2).map(({ message }) => message.content),
    ["Turn 3.", "Noted"],
  );
}

/** What one runtime stores, the other reads with the same hashes: no thinking is lost, and the index is not made again. */
async function tryMoving(ask, { openMemory }) {
  const inWorker = threadIn(ask, "own", "Zoë's 🧵");
  const reply = {
    role: "assistant",
    content: [
      { type: "thinking", thinking: "Nearly done.", signature: "c2ln" },
      { type: "text", text: "Yes." },
    ],
  };
  await inWorker("append", messages);
  await inWorker("context");
  await inWorker("append", [reply, { role: "user", content: "Thanks." }]);
  const { request } = await inWorker("context");
  assert.match(JSON.stringify(request), /Nearly done/);
  const hits = await inWorker("search", "part 42");
  await inWorker("idle");

  const data = await ask("dump");
  const before = JSON.stringify(data);
  const memory = await openMemory(slowStore(data));
  const onNode = await memory.getThread("Zoë's 🧵");
  assert.deepEqual((await onNode.context()).request, request);
  assert.equal(JSON.stringify(await onNode.search("part 42")), JSON.stringify(hits));
  await onNode.idle();
  assert.ok(JSON.stringify(data) === before, "Node stored something again.");
  await onNode.append([reply, ...messages]);
  const next = await onNode.context();
  await memory.close();
  await ask("load", data);
  assert.deepEqual((await inWorker("context")).request, next.request);
}

async function tryTheRest(ask) {
  const { compactions, health, ...counts } = await ask("look", { id: "Zoë's 🧵" });
  assert.ok(compactions > 0 && health);
  assert.deepEqual(counts, { added: 1, copied: 2 * messages.length + 4 });
  assert.deepEqual(await ask("chat", { text: "Hi." }), ["Hi.", "Hello."]);
  assert.match(JSON.stringify(await ask("discuss", { text: "Is this lock safe?" })), /Is this lock safe/);
  const refusal = { code: "invalid_config", message: /needs Node, Bun or Deno/ };
  for (const address of ["sqlite:chat.db", "redis://db.test", "postgres://db.test/chat"])
    await assert.rejects(ask("open", { address }), refusal);
  await assert.rejects(ask("open", { options: { workspace: "notes" } }), refusal);
  await ask("open");
}

export default async function workers({ tarball, folder }) {
  Object.assign(process.env, {
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_SEND_ERROR_REPORTS: "false",
    // The banner is what checks for an update.
    WRANGLER_HIDE_BANNER: "true",
    WRANGLER_LOG_PATH: join(folder, "logs"),
  });
  install(folder, tarball, "wrangler", "workerd", "ai");
  const expected = addPrograms(folder);
  for (const name of ["worker.js", "slow-store.js"]) cpSync(join(import.meta.dirname, name), join(folder, name));
  const load = createRequire(join(folder, "package.json"));
  const sizes = [];
  for (const [date, flags] of [
    ["2025-09-01", []],
    [load("workerd").compatibilityDate, ["nodejs_compat"]],
  ]) {
    const config = { name: "app", main: "worker.js", compatibility_date: date, compatibility_flags: flags };
    writeFileSync(join(folder, "wrangler.json"), JSON.stringify(config));
    run(folder, join(folder, "node_modules/.bin/wrangler"), "deploy", "--dry-run", "--outdir", "out");
    const script = readFileSync(join(folder, "out/worker.js"));
    const gzipped = gzipSync(script).length;
    assert.ok(gzipped < MAX_GZIPPED_BYTES, `It takes ${gzipped} bytes gzipped.`);
    sizes.push(`${(script.length / 1e6).toFixed(1)} MB (${(gzipped / 1e6).toFixed(1)} gzipped)`);
    await withWorkerd(folder, config, async (ask) => {
      for (const result of await Promise.all([1, 2].map(() => ask("fit", { samples: SAMPLES }))))
        assert.equal(result, expected);
      for (const store of ["memory", "own", "helped"]) await tryThread(ask, store);
      await tryCall(ask);
      await tryMoving(ask, load("threadfold"));
      await tryTheRest(ask);
      for (const store of ["memory", "own", "helped"]) await ask("close", { store });
      assert.deepEqual(await ask("failures"), []);
    });
  }
  return `fit, threads and calls work across requests. The Worker takes ${sizes[0]}, or ${sizes[1]} with nodejs_compat.`;
}
