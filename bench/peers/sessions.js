import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sum } from "../measure.js";
import { conversation } from "../workload.js";
import { replyPositions } from "./chat.js";
import { countEnvelope, countMessage } from "./count.js";

function readBodies(folder) {
  return readdirSync(folder)
    .filter((file) => file.endsWith(".json"))
    .sort()
    .map((file) => {
      const body = JSON.parse(readFileSync(join(folder, file), "utf8"));
      if (!Array.isArray(body?.messages))
        throw new Error(`${file} is not a Chat Completions body: it has no messages.`);
      return body;
    });
}

/** The sessions that overflow the budget. `stops` are the lengths of history at which a request is built. */
export function loadSessions(folder, budget) {
  return (folder ? readBodies(folder) : [{ messages: conversation(1000) }])
    .map(({ messages, tools }) => ({ messages, tools, stops: replyPositions(messages) }))
    .filter(
      ({ messages, tools, stops }) =>
        countEnvelope(tools) + sum(messages.slice(0, stops.at(-1) ?? 0), countMessage) > budget,
    );
}

/** One request, from a history that the contender has never seen. */
export function longHistory(length) {
  const messages = conversation(length);
  return { messages, stops: [messages.length] };
}
