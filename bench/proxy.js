// The delay that the proxy adds to a long history, and what 200 streams at once cost it.
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { countTokens } from "../dist/index.js";
import { median, report, sum, time } from "./measure.js";
import { scratchFolder } from "./scratch-folder.js";
import { post, startServer, startUpstream } from "./serving.js";
import { conversation } from "./workload.js";

const CHAT = "/v1/chat/completions";
const TURNS = 60;
const STREAMS = 200;
const folder = scratchFolder();
const flags = (upstream, budget) => [
  "--upstream",
  upstream,
  "--budget",
  budget,
  "--store",
  `sqlite:${folder}/threads.db`,
];

/** The bodies of a session's turns, from the first that has 100,000 tokens. */
async function longBodies() {
  const history = conversation(2000);
  const bodies = [];
  for (const [at, { role }] of history.entries()) {
    const body = { model: "gpt-5", messages: history.slice(0, at) };
    if (role === "assistant" && (bodies.length > 0 || (await countTokens(body)).total >= 100_000))
      if (bodies.push(Buffer.from(JSON.stringify(body))) > TURNS) break;
  }
  return bodies;
}

async function measureDelay(bodies, budget, prefix) {
  const upstream = await startUpstream((response) =>
    response.end('{"usage":{"prompt_tokens":20000,"completion_tokens":9}}'),
  );
  const server = await startServer(flags(upstream, budget));
  const [added, parsing] = [[], []];
  for (const body of bodies) {
    const through = await time(async () => buffer(await post(server.origin + prefix + CHAT, body)));
    added.push(through - (await time(async () => buffer(await post(upstream + CHAT, body)))));
    parsing.push(await time(() => Buffer.from(JSON.stringify(JSON.parse(body.toString())))));
  }
  await server.stop();
  // The first turn has not been seen before.
  const [ms, unit] = [added, parsing].map((times) => median(times.slice(1)));
  const mean = sum(added.slice(1)) / TURNS;
  const label = `Delay at ${budget} ${prefix ? "with a thread" : "with no thread"}, times parsing and writing the body`;
  report(label, ms / unit, 10, `${ms.toFixed(1)} ms, or ${mean.toFixed(1)} on average, against ${unit.toFixed(1)}`);
}

/** Each round's streams are all open at once, and each carries a megabyte. A tenth of the clients read slowly. */
async function measureStreams() {
  const event = `data: ${JSON.stringify({ choices: [{ delta: { content: "word ".repeat(1000) } }], usage: null })}\n\n`;
  const ending = 'data: {"usage":{"prompt_tokens":20,"completion_tokens":9}}\n\n';
  const EVENTS = 200;
  let go;
  const upstream = await startUpstream(async (response) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    await go.half;
    for (let sent = 0; sent < EVENTS; sent++) if (!response.write(event)) await once(response, "drain");
    await go.end;
    response.end(ending);
  });
  const server = await startServer(flags(upstream, "32k"));
  const [held, faults] = [[], []];
  for (let round = 0; round < 6; round++) {
    const open = {};
    go = Object.fromEntries(
      ["half", "end"].map((name) => [name, new Promise((resolve) => Object.assign(open, { [name]: resolve }))]),
    );
    const body = JSON.stringify({
      model: "gpt-5",
      stream: true,
      messages: [{ role: "user", content: `Round ${round}.` }],
    });
    const paths = Array.from({ length: STREAMS }, (_, at) => (at % 2 ? `/threads/s${at}` : "") + CHAT);
    const replies = await Promise.all(paths.map((path) => post(server.origin + path, body)));
    const before = await server.megabytes();
    open.half();
    const sizes = replies.map(() => 0);
    const reading = replies.map(async (reply, at) => {
      for await (const chunk of reply) {
        sizes[at] += chunk.length;
        if (at % 10 === 0) await setTimeout(20);
      }
    });
    while (sizes.some((size) => size < EVENTS * event.length))
      await Promise.race([setTimeout(50), Promise.all(reading)]);
    held.push({ before, after: await server.megabytes() });
    open.end();
    await Promise.all(reading);
    faults.push(...sizes.filter((size) => size !== EVENTS * event.length + ending.length));
  }
  await server.stop();
  const [first, last] = [held[1], held.at(-1)];
  report(`Faults in ${held.length} rounds of ${STREAMS} streams at once`, faults.length, 0);
  const detail = (from, to) => `${from.toFixed(1)} MB, then ${to.toFixed(1)}`;
  report(
    "Memory after 200 MB has streamed, less the replies that threads will store, times that before",
    (last.after - ((STREAMS / 2) * EVENTS * event.length) / 1e6) / last.before,
    1.2,
    detail(last.before, last.after),
  );
  report(
    "Memory in the last round, times that in the second",
    last.after / first.after,
    1.2,
    detail(first.after, last.after),
  );
}

/** A reply may take minutes, and must not keep its request's history all that time. */
async function measureHeld(body, prefix) {
  const upstream = await startUpstream((response) =>
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders(),
  );
  const server = await startServer(flags(upstream, "32k"));
  const replies = [await post(server.origin + prefix + CHAT, body)];
  const before = await server.megabytes();
  while (replies.length <= STREAMS) replies.push(await post(server.origin + prefix + CHAT, body));
  const bytes = (1e6 * ((await server.megabytes()) - before)) / STREAMS;
  for (const reply of replies) reply.destroy();
  await server.stop();
  const label = `Held for an open stream ${prefix ? "with a thread" : "with no thread"}, in % of its request`;
  report(label, (100 * bytes) / body.length, 15, `${(bytes / 1000).toFixed(0)} kB`);
}

const bodies = await longBodies();
for (const budget of ["32k", "200k"])
  for (const prefix of ["", `/threads/${budget}`]) await measureDelay(bodies, budget, prefix);
await measureStreams();
for (const prefix of ["", "/threads/held"]) await measureHeld(bodies[0], prefix);
