// One contender's process, so that no other's memo, garbage or compiled code bears on its time.
import { median, sum, time } from "../measure.js";
import { textsOf } from "./chat.js";
import { answer } from "./child.js";
import { countEnvelope, countText } from "./count.js";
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
 * A contender's `open({ tools, budget, room, timed, ...setUp })` gives a function that takes the messages since the last
 * request and gives the next one. Both are Chat Completions messages, and only what it passes to `timed` is its time.
 */
async function replay(open, { messages, tools, stops }, budget, onRequest) {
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
  const next = await open({ tools, budget, room: budget - countEnvelope(tools), timed });
  for (const [index, stop] of stops.entries()) {
    const request = await next(messages.slice(stops[index - 1] ?? 0, stop)).catch((error) => {
      // A bug in our own conversion must stop the run, not count against a peer.
      if (!(error instanceof ContenderError)) throw error;
    });
    onRequest?.(request, index);
  }
  return ms;
}

/** Times the replay and the unit by turns, so that both meet the same load, and gives their medians. */
async function timeReplay(open, session, { budget, runs }, firstMs) {
  // This warms the tokenizer's cache, for contender and unit alike.
  await timeUnit(session.messages);
  const units = [await timeUnit(session.messages)];
  if (firstMs > Math.max(MIN_MS_TO_TIME_ONCE, MAX_UNITS_TO_REPEAT * units[0])) return { ms: firstMs, unitMs: units[0] };
  const times = [];
  for (let run = 0; run < runs; run++) {
    if (run > 0) units.push(await timeUnit(session.messages));
    // An opening that no earlier history had, so that nothing remembered can help.
    const messages = session.messages.toSpliced(1, 0, { role: "user", content: `History ${histories++}.` });
    times.push(await replay(open, { ...session, messages, stops: session.stops.map((at) => at + 1) }, budget));
  }
  return { ms: median(times), unitMs: median(units) };
}

answer(async ({ contender: { file, setUp }, sessions, budget, runs }) => {
  const module = await import(`./contenders/${file}`);
  const open = (options) => module.open({ ...options, ...setUp });
  const result = { requests: [], ms: 0, unitMs: 0 };
  for (const session of sessions) {
    // The scored replay is also the warm-up.
    const score = scorer(session, budget);
    const firstMs = await replay(open, session, budget, (request, index) =>
      result.requests.push(score(request, index)),
    );
    if (runs === 0) continue;
    const { ms, unitMs } = await timeReplay(open, session, { budget, runs }, firstMs);
    result.ms += ms;
    result.unitMs += unitMs;
  }
  return result;
});
