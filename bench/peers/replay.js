// One contender's process, so that no other's memo, garbage or compiled code bears on its time.
import { median, sum, time } from "../measure.js";
import { textsOf } from "./chat.js";
import { answer } from "./child.js";
import { countEnvelope, countText } from "./count.js";
import { runProbes } from "./probes.js";
import { scorer } from "./score.js";

/** A replay that takes longer than this is timed once: repeats would take minutes, and change no conclusion. */
const MAX_UNITS_TO_REPEAT = 25;
/** A shorter one is repeated anyway, because it may have been slow only while its code was loaded and compiled. */
const MIN_MS_TO_TIME_ONCE = 2000;

let histories = 0;

class ContenderError extends Error {}

const timeUnit = (messages) => {
  const texts = messages.flatMap(textsOf);
  return time(() => sum(texts, countText));
};

/**
 * A contender's `open({ tools, budget, room, timed, ...setUp })` returns two functions. `next` takes the messages since the
 * last request and returns the next request, both as Chat Completions messages. `save` returns a function that restores
 * the present state. Only the work that the contender passes to `timed` counts as its time.
 *
 * This returns that time, and `askNext`, which builds the request for one more user message and then takes it back.
 */
async function replay(open, { messages, tools, stops, budget }, onRequest) {
  let ms = 0;
  async function timed(work) {
    const started = performance.now();
    try {
      return await work();
    } catch (cause) {
      throw new ContenderError("The contender threw.", { cause });
    } finally {
      ms += performance.now() - started;
    }
  }
  const { next, save } = await open({ tools, budget, room: budget - countEnvelope(tools), timed });
  const build = (added) =>
    next(added).catch((error) => {
      // A bug in our own conversion must stop the run, not count against a peer.
      if (!(error instanceof ContenderError)) throw error;
    });
  for (const [index, stop] of stops.entries()) {
    const request = await build(messages.slice(stops[index - 1] ?? 0, stop));
    onRequest?.(request, index);
  }
  async function askNext(message) {
    const restore = await save();
    const request = await build([...messages.slice(stops.at(-1)), message]);
    await restore();
    return request;
  }
  return { ms, askNext };
}

/** Times the replay and the unit by turns, so that both meet the same load, and returns their medians. */
async function timeReplay(open, session, runs, firstMs) {
  // This warms the tokenizer's cache, for contender and unit alike.
  await timeUnit(session.messages);
  const units = [await timeUnit(session.messages)];
  if (firstMs > Math.max(MIN_MS_TO_TIME_ONCE, MAX_UNITS_TO_REPEAT * units[0])) return { ms: firstMs, unitMs: units[0] };
  const times = [];
  for (let run = 0; run < runs; run++) {
    if (run > 0) units.push(await timeUnit(session.messages));
    // An opening that no earlier history had, so that nothing remembered can help.
    const messages = session.messages.toSpliced(1, 0, { role: "user", content: `History ${histories++}.` });
    const { ms } = await replay(open, { ...session, messages, stops: session.stops.map((at) => at + 1) });
    times.push(ms);
  }
  return { ms: median(times), unitMs: median(units) };
}

answer(async ({ contender: { file, setUp }, sessions, runs }) => {
  const module = await import(`./contenders/${file}`);
  const open = (options) => module.open({ ...options, ...setUp });
  const results = [];
  for (const session of sessions) {
    // The scored replay is also the warm-up.
    const score = scorer(session);
    const requests = [];
    const { ms, askNext } = await replay(open, session, (request, index) => requests.push(score(request, index)));
    results.push({
      requests,
      probes: session.probes && (await runProbes(session, askNext)),
      ...(runs > 0 && (await timeReplay(open, session, runs, ms))),
    });
  }
  return results;
});
