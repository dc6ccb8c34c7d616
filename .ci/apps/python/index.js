// The official Python clients of OpenAI, Anthropic and Google, through `threadfold serve`.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { freePort, startRedis } from "../../../test/support/servers.js";
import { textIn } from "../../../test/support/texts.js";
import { install, ROOT, run } from "../../support/commands.js";
import { runWith, startStandIn } from "../../support/stand-in.js";

const [PAGES, WINDOW, TOKEN] = [10, 4000, "a-token-for-the-python-clients"];
const TASK = "Read every page of the ship's log.";
const COMMAND = "node_modules/.bin/threadfold";
const ENV = { NO_PROXY: "127.0.0.1", no_proxy: "127.0.0.1", PYTHONDONTWRITEBYTECODE: "1" };

function think({ history }) {
  const last = textIn(history.at(-1));
  if (last.includes("Thanks.")) return { say: "Welcome." };
  const page = Number(/Page (\d+)/.exec(last)?.[1] ?? 0);
  return page < PAGES ? { call: { name: "read_page", input: { page: page + 1 } } } : { say: "I have read it all." };
}

/** Returns its origin. It is stopped by one of `stops`. */
async function serve(folder, stops, flags) {
  const server = spawn(COMMAND, ["serve", "--port", "0", ...flags], {
    cwd: folder,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(server, "exit");
  stops.push(() => server.kill("SIGKILL") && exited);
  for await (const line of createInterface(server.stderr)) {
    const [origin] = /(?<=at )http:\/\/127\.0\.0\.1:\d+/.exec(line) ?? [];
    if (origin) return setImmediate(() => server.stderr.resume()) && origin;
  }
  throw new Error("threadfold serve printed no address.");
}

async function tryClients(folder, stops) {
  const [strict, small, redis] = [
    await startStandIn(think, WINDOW),
    await startStandIn(think, WINDOW),
    await startRedis(),
  ];
  stops.push(strict.close, small.close, redis.remove);
  const start = (upstream, store, ...flags) =>
    serve(folder, stops, ["--upstream", upstream, "--store", store, "--token", TOKEN, ...flags]);
  const proxies = {
    fitting: await start(strict.origin, "sqlite:chat.db", "--budget", "3000", "--max-body-mb", "1"),
    overflowing: await start(small.origin, "sqlite:chat.db", "--budget", "50k"),
    down: await start(`http://127.0.0.1:${await freePort()}`, redis.url, "--budget", "3000"),
  };
  await redis.stop();

  const given = JSON.stringify({ ...proxies, token: TOKEN, task: TASK, pages: PAGES });
  const threads = JSON.parse(
    await runWith(ENV, folder, "venv/bin/python", join(import.meta.dirname, "main.py"), given),
  );
  assert.deepEqual(
    strict.refused.map(({ refusal }) => refusal),
    [],
  );
  assert.equal(new Set(small.refused.map(({ format }) => format)).size, 4);
  assert.ok(small.refused.every(({ tokens }) => tokens > WINDOW));
  assert.ok([...strict.requests, ...small.requests].every(({ body }) => textIn(body).includes(TASK)));
  return threads;
}

/** Each reply is stored once, in whatever spelling its client resent it. */
async function checkThreads(folder, ids) {
  const program = `import { openMemory } from "threadfold";
    const memory = await openMemory("sqlite:chat.db");
    const found = {};
    for (const { id } of (await memory.listThreads({ limit: 100 })).threads) {
      const thread = await memory.getThread(id);
      found[id.split("@")[0]] = [(await thread.branches()).length, (await thread.messages()).length];
    }
    console.log(JSON.stringify(found));
    await memory.close();`;
  const found = JSON.parse(run(folder, process.execPath, "--input-type=module", "--eval", program));
  // One more is the system message in Chat Completions, or the second chunk of a text that Google's client streamed.
  const expected = (id) => [1, 2 * PAGES + (/OpenAIChat|Google-True/.test(id) ? 5 : 4)];
  assert.equal(ids.length, 16);
  assert.deepEqual(
    ids.map((id) => [id, found[id]]),
    ids.map((id) => [id, expected(id)]),
  );
}

async function tryExample(folder, stops) {
  const provider = await startStandIn(({ history }) => ({ say: `That makes ${history.length}.` }));
  stops.push(provider.close);
  const store = ["--store", "sqlite:example.db"];
  const url = await serve(folder, stops, ["--upstream", provider.origin, "--budget", "32k", ...store]);
  writeFileSync(join(folder, "typed.txt"), "Hello.\nMy booking is QX7731.\n");
  const env = { ...ENV, THREADFOLD_URL: url, OPENAI_API_KEY: "test", EXAMPLE: join(ROOT, "examples/python-chat.py") };
  assert.match(
    await runWith(env, folder, "sh", "-c", 'venv/bin/python "$EXAMPLE" < typed.txt'),
    /That makes 1\.\nThat makes 3\.\n$/,
  );
  assert.match(run(folder, COMMAND, "recall", "python-chat", "3", ...store), /QX7731/);
}

export default async function python({ tarball, folder }) {
  install(folder, tarball, "redis");
  run(folder, "python3", "-m", "venv", "venv");
  run(folder, "venv/bin/pip", "install", "--quiet", "--no-compile", "openai", "anthropic", "google-genai");
  const stops = [];
  try {
    await checkThreads(folder, await tryClients(folder, stops));
    await tryExample(folder, stops);
  } finally {
    for (const stop of stops) await stop();
  }
  const versions = run(folder, "venv/bin/pip", "freeze").match(/^(openai|anthropic|google-genai)==.*/gm);
  return `${versions.join(", ")} work streamed and not, with tools, threads and overflows, and raise their own errors.`;
}
