// This process is the clients, the load balancer and the provider.
import { setTimeout } from "node:timers/promises";
import { sum, time } from "../measure.js";
import { audit, forEachFew } from "./audit.js";
import { makeConversation, nextQuestion } from "./conversations.js";
import { Copy } from "./copies.js";
import { startProvider } from "./provider.js";

export const COPIES = 3;
const AT_ONCE = 24;

/** The steady part and the part with faults each have this many turns, or one for each thread if that is more. */
const TURNS_A_PART = 3000;

/** This many threads are sent to a copy that has never seen them. */
const MOVED_THREADS = 500;

const RETRY_MS = 250;
const GIVE_UP_MS = 60_000;

/** Each thread has its own copy, and goes to the next while that is down. A request that fails is sent again. */
async function takeTurn(conversation, copies, tally, shift) {
  const { id, number, messages, acknowledged } = conversation;
  messages.push(nextQuestion(conversation));
  const [body, startedAt] = [JSON.stringify({ model: "gpt-5", messages }), performance.now()];
  for (;;) {
    const copy = copies.map((_, at) => copies[(number + shift + at) % COPIES]).find(({ port }) => port);
    const { status, text } = await copy.post(id, body);
    const ms = performance.now() - startedAt;
    if (status === 200) {
      acknowledged.push({ time: Date.now(), count: messages.length });
      messages.push(JSON.parse(text).choices[0].message);
      return void tally.waits.push(ms);
    }
    if (![0, 503].includes(status) || ms > GIVE_UP_MS) throw new Error(`${id} got ${status}: ${text}`);
    tally.retries++;
    await setTimeout(RETRY_MS);
  }
}

async function runParts({ server, copies, count, say }) {
  const conversations = Array.from({ length: count }, (_, number) => makeConversation(number));
  const rounds = Math.max(1, Math.round(TURNS_A_PART / Math.max(count, 1000)));

  /** `onProgress` is told what share of the turns has begun. */
  async function play(name, threads, { times = 1, shift = 0, onProgress } = {}) {
    const tally = { turns: threads.length * times, retries: 0, waits: [] };
    tally.ms = await time(async () => {
      for (let round = 0; round < times; round++)
        await forEachFew(threads, AT_ONCE, (conversation, at) => {
          onProgress?.((round * threads.length + at) / tally.turns);
          return takeTurn(conversation, copies, tally, shift);
        });
    });
    say(`${name}: ${tally.turns} turns in ${Math.round(tally.ms / 1000)} s`);
    return tally;
  }

  async function withCosts(playing) {
    const cpuMs = () => [sum(copies, (copy) => copy.cpuMs()), server.cpuMs()];
    const before = cpuMs();
    const tally = await playing();
    const [nodeMs, storeMs] = cpuMs().map((after, at) => after - before[at]);
    return { ...tally, nodeMs, storeMs };
  }

  const [victim, ...survivors] = copies;
  const sample = () => Promise.all(survivors.map((copy) => copy.memory()));
  const [emptyBytes, memory] = [await server.bytes(), {}];
  await play("first turns", conversations);
  memory.first = await sample();
  const steady = await withCosts(() => play("steady", conversations, { times: rounds }));
  memory.steady = await sample();
  const storedBytes = (await server.bytes()) - emptyBytes;
  const saidBytes = sum(conversations, ({ messages }) => Buffer.byteLength(JSON.stringify(messages)));

  // They move to the copy that is then killed, so that the memory of the others shows only whether it is flat.
  const own = conversations.filter(({ number }) => number % COPIES === 1).slice(0, MOVED_THREADS);
  const moved = await withCosts(() => play("on a copy that is new to them", own, { shift: COPIES - 1 }));

  let [restart, failover] = [];
  const onProgress = (share) => {
    if (share >= 0.25) restart ??= victim.kill().then(() => victim.start());
    if (share >= 0.5) failover ??= restart.then(server.failOver);
  };
  const faults = await play("with faults", conversations, { times: rounds, onProgress });
  const isUnderLoad = await Promise.race([failover.then(() => true), setTimeout(0, false)]);
  await failover;
  // A short run can end before the store has failed over.
  if (!isUnderLoad) await play("after the failover", conversations);
  memory.last = await sample();

  const unstoredReplies = sum(copies, (copy) => copy.unstoredReplies);
  const found = await audit(server.url, conversations);
  return { threads: count, steady, moved, faults, memory, storedBytes, saidBytes, unstoredReplies, audit: found };
}

export async function runFleet({ name, start }, count) {
  const [server, provider] = [await start(), await startProvider()];
  const copies = Array.from({ length: COPIES }, () => new Copy(server.url, provider.url));
  const removeAll = async () => {
    await Promise.all(copies.map((copy) => copy.kill()));
    await Promise.all([server.remove(), provider.remove()]);
  };
  // The servers are detached, so they would outlive an interrupt.
  const abandon = () => removeAll().then(() => process.exit(1));
  process.once("SIGINT", abandon).once("SIGTERM", abandon);
  try {
    await Promise.all(copies.map((copy) => copy.start()));
    const say = (line) => console.error(`${name}, ${line}`);
    return { name, version: await server.version(), ...(await runParts({ server, copies, count, say })) };
  } finally {
    process.off("SIGINT", abandon).off("SIGTERM", abandon);
    await removeAll();
  }
}
