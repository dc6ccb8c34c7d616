// Takes turns on many threads at once, as a server would, while the store is broken and mended under them.
import { setImmediate, setTimeout } from "node:timers/promises";
import { openMemory } from "../../dist/index.js";
import { sum } from "../measure.js";
import { textsOf } from "../peers/chat.js";
import { countText } from "../peers/count.js";
import { agentTurns } from "../turns.js";
import { PAST_DEADLINE_MS } from "./faults.js";

/** Small, so that compactions are frequent. */
export const BUDGET = 4000;

const RETRY_MS = 50;
const GIVE_UP_MS = 60_000;
export const HEAP_SAMPLES = 50;

/** Every third outage outlasts the deadline of a call. */
const outageMs = (number) => (number % 3 === 1 ? PAST_DEADLINE_MS : 300);

/** By the report, or by a count of the texts alone. threadfold's `countTokens` has a memo, which would grow the heap. */
const isOverBudget = ({ request, report }) =>
  Math.max(sum(request.messages.flatMap(textsOf), countText), report.tokensAfter) > BUDGET;

/**
 * Breaks `target` `outages` times, evenly over the turns. Each blow comes just as an append is acknowledged, which is
 * when that one is most at risk, and while those of other threads are on their way.
 */
function saboteur(target, { turns, outages }, seen) {
  let outage;
  let onAppend = () => {};
  const nextAppend = (isWanted) =>
    new Promise((resolve) => {
      onAppend = (isAcknowledged) => isAcknowledged === isWanted && resolve();
      setTimeout(GIVE_UP_MS, undefined, { ref: false }).then(resolve);
    });
  async function breakAndMend() {
    await nextAppend(true);
    await target.strike(seen.outages);
    if (target.isGradual) await nextAppend(false);
    await setTimeout(outageMs(seen.outages));
    await target.mend();
    seen.outages++;
    outage = undefined;
  }
  return {
    async append(thread, messages, options) {
      if (seen.outages < outages && seen.turns >= (turns * (seen.outages + 1)) / (outages + 1))
        outage ??= breakAndMend();
      try {
        await thread.append(messages, options);
        onAppend(true);
      } catch (error) {
        seen.failedAppends++;
        onAppend(false);
        throw error;
      }
    },
    mended: () => outage,
  };
}

/** Returns what it saw. Of each thread, that is the try on which each turn was acknowledged, and its last request. */
export async function runLoad(target, options) {
  const seen = { turns: 0, outages: 0, failedAppends: 0, overBudget: 0, errors: new Map(), heap: [] };
  const sabotage = saboteur(target, options, seen);
  const memory = await openMemory(target.url);

  async function retrying(call) {
    for (let tries = 1, giveUpAt = performance.now() + GIVE_UP_MS; ; tries++) {
      try {
        return await call(tries);
      } catch (error) {
        const kind = String(error).replace(/thread-\d+/, "");
        seen.errors.set(kind, { error, count: (seen.errors.get(kind)?.count ?? 0) + 1 });
        if (error.code !== "store_unavailable") return undefined;
        if (performance.now() > giveUpAt) throw error;
        await setTimeout(RETRY_MS);
      }
    }
  }

  async function converse(_, number) {
    const id = `thread-${number}`;
    const open = () => memory.openThread(id, { budget: BUDGET });
    const acknowledgedOn = new Uint16Array(options.turns / options.threads);
    const turns = agentTurns(number);
    let context;
    for (const turn of acknowledgedOn.keys()) {
      const messages = turns.next().value;
      await retrying(async (tries) => {
        await sabotage.append(await open(), messages, { key: `turn-${turn}`, metadata: { turn, tries } });
        acknowledgedOn[turn] = tries;
      });
      context = await retrying(async () => (await open()).context());
      if (context && isOverBudget(context)) seen.overBudget++;
      if (++seen.turns % (options.turns / HEAP_SAMPLES) === 0) {
        globalThis.gc();
        const { heapUsed, external } = process.memoryUsage();
        seen.heap.push(heapUsed + external);
      }
      // SQLite never waits, and would keep the timers from running.
      await setImmediate();
    }
    return { id, acknowledgedOn, context };
  }

  try {
    const threads = await Promise.all(Array.from({ length: options.threads }, converse));
    return { ...seen, threads };
  } finally {
    await sabotage.mended();
    await memory.close();
  }
}
