import { sum } from "../measure.js";
import { conversation } from "../workload.js";
import { replyPositions, textOf } from "./chat.js";
import { countEnvelope, countMessage } from "./count.js";
import { readSessionFiles } from "./session-files.js";

/** The generated coding session, with a probe for the ticket that each user message names. */
function generatedSession() {
  const messages = conversation(1000);
  const probes = messages
    .filter(({ role }) => role === "user")
    .map((message) => {
      const [, path, ticket] = textOf(message).match(/tidy (\S+)\. .* (TF-\d+\.)/);
      return { question: `Which ticket was the work on ${path} for?`, needles: [ticket] };
    });
  return { messages, probes, set: "generated" };
}

const overflows = ({ messages, tools, stops, budget }) =>
  countEnvelope(tools) + sum(messages.slice(0, stops.at(-1) ?? 0), countMessage) > budget;

/**
 * The sessions that overflow their budget, which is their set's or else `budget`. `stops` are the lengths of history at
 * which a request is built.
 */
export function loadSessions(folder, budget, setBudgets) {
  const sessions = (folder ? readSessionFiles(folder) : [generatedSession()]).map(({ set = "other", ...session }) => ({
    ...session,
    set,
    budget: setBudgets.get(set) ?? budget,
    stops: replyPositions(session.messages),
  }));
  for (const name of setBudgets.keys())
    if (!sessions.some(({ set }) => set === name))
      throw new Error(`--budget names the set "${name}", but no file does.`);
  return sessions.filter(overflows);
}

/** One request, from a history that the contender has never seen. */
export function longHistory(length, budget) {
  const messages = conversation(length);
  return { messages, budget, stops: [messages.length] };
}
