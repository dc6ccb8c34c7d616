// One contender's process, so that no other's memo, garbage or compiled code bears on its time.
import { inUnits, median } from "../measure.js";
import { answer } from "./child.js";
import { countEnvelope } from "./count.js";
import { scorer } from "./score.js";

/** A replay that takes longer than this is timed once: repeats would take minutes, and change no conclusion. */
const MAX_UNITS_TO_REPEAT = 25;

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

class ContenderError extends Error {}

async function timeReplay(open, session, budget, firstMs) {
  const { unitMs: roughUnitMs } = await inUnits(session.messages, () => {});
  if (firstMs > MAX_UNITS_TO_REPEAT * roughUnitMs && firstMs > 1000) return { ms: firstMs, unitMs: roughUnitMs };
  const times = [];
  const { unitMs } = await inUnits(session.messages, async (messages) => {
    const opening = messages.length - session.messages.length;
    times.push(await replay(open, { ...session, messages, stops: session.stops.map((at) => at + opening) }, budget));
  });
  return { ms: median(times.slice(1)), unitMs };
}

answer(async ({ contender: { file, setUp }, sessions, budget, wantsTime }) => {
  const module = await import(`./contenders/${file}`);
  const open = (options) => module.open({ ...options, ...setUp });
  const result = { requests: [], ms: 0, unitMs: 0 };
  for (const session of sessions) {
    const score = scorer(session, budget);
    const firstMs = await replay(open, session, budget, (request, index) =>
      result.requests.push(score(request, index)),
    );
    if (!wantsTime) continue;
    const { ms, unitMs } = await timeReplay(open, session, budget, firstMs);
    result.ms += ms;
    result.unitMs += unitMs;
  }
  return result;
});
