// Scores requests by the definitions in docs/peers.md.

import { sum } from "../measure.js";
import { callsOf, exchangesOf, imagesOf, textOf } from "./chat.js";
import { countEnvelope, countMessage, once } from "./count.js";
import { wordsOf } from "./needs.js";

const [HIT_PRICE, MISS_PRICE] = [0.1, 1.25];
/** A user's message that was clipped is still there if it starts with this many of its characters. */
const ASK_CHARS = 200;

function isPaired([first, ...results]) {
  const ids = callsOf(first).map(({ id }) => id);
  const answered = results.map(({ tool_call_id }) => tool_call_id);
  return first.role !== "tool" && ids.sort().join() === answered.sort().join();
}

/** `ask` is the latest user message, which the request must still have. */
export function findFaults(request, tokens, budget, ask) {
  const users = request.filter(({ role }) => role === "user");
  const opening = ask && textOf(ask).slice(0, ASK_CHARS);
  return [
    tokens > budget && "over",
    (users.length === 0 || !exchangesOf(request).every(isPaired)) && "invalid",
    ask && !users.some((message) => textOf(message).startsWith(opening)) && "lost",
  ].filter(Boolean);
}

/** Leaves out what a provider would not see, such as the order of keys, so that our conversions cannot break the cache. */
const cacheKey = (message) =>
  JSON.stringify([
    message.role,
    textOf(message),
    imagesOf(message),
    message.tool_call_id,
    callsOf(message).map((call) => [call.id, call.function.name, call.function.arguments]),
  ]);

/** Returns a function to call with each of a session's requests in turn, or with nothing where the contender threw. */
export function scorer({ messages, tools, stops, needs, budget }) {
  const envelope = countEnvelope(tools);
  const readings = new Map();
  const read = once((message) => {
    const key = cacheKey(message);
    if (!readings.has(key)) readings.set(key, { tokens: countMessage(message), words: wordsOf(message) });
    return readings.get(key);
  }, new WeakMap());
  const tokensOf = (some) => envelope + sum(some, ({ tokens }) => tokens);
  let previous;

  return (request, index) => {
    const { names, lines } = needs[index];
    if (!request) return { faults: ["threw"], tokens: 0, cached: 0, cost: 0, names: names.length, lines: lines.length };
    const sent = request.map(read);
    const firstNew = sent.findIndex((reading, at) => reading !== previous?.[at]);
    const tokens = tokensOf(sent);
    const cached = previous ? tokensOf(firstNew < 0 ? sent : sent.slice(0, firstNew)) : 0;
    previous = sent;
    const ask = messages.findLast(({ role }, at) => at < stops[index] && role === "user");
    const visible = sent.map(({ words }) => words).join("\n");
    const missed = (needed) => needed.filter((text) => !visible.includes(text)).length;
    return {
      faults: findFaults(request, tokens, budget, ask),
      tokens,
      cached,
      cost: HIT_PRICE * cached + MISS_PRICE * (tokens - cached),
      names: missed(names),
      lines: missed(lines),
    };
  };
}
