// The threads of the run. Each is a client that resends its whole history, as the providers' SDKs do.
import { agentTurns, take } from "../turns.js";

/** Of each hundred threads, one is a long agent session that is over the budget, nine are short ones, and the rest are chats. */
const LONG_STEPS = 150;
const SHORT_STEPS = 15;
const STEPS = take(agentTurns(0), 4 * LONG_STEPS);

const say = (role, number, at) => ({
  role,
  content: `Order ${number}-${at} has ${(number * 7 + at) % 90} parcels for depot ${at * 31 + number}. `.repeat(
    role === "user" ? 2 : 6,
  ),
});

function agentHistory(number, steps) {
  const from = number % (STEPS.length - steps);
  // Token counts are remembered by line, so no two threads share one.
  const own = (message) =>
    message.role === "tool" ? { ...message, content: message.content.replace(/^/gm, `${number}:`) } : message;
  return [
    say("user", number, 0),
    ...STEPS.slice(from, from + steps)
      .flat()
      .map(own),
    say("assistant", number, 1),
  ];
}

function openingHistory(number) {
  if (number % 100 === 50) return agentHistory(number, LONG_STEPS);
  if (number % 10 === 0) return agentHistory(number, SHORT_STEPS);
  return Array.from({ length: 2 * (number % 10) }, (_, at) => say(at % 2 ? "assistant" : "user", number, at));
}

/** `acknowledged` has, for each request that got a 200, the time and how many messages it held. */
export const makeConversation = (number) => ({
  number,
  id: `c${number}`,
  messages: openingHistory(number),
  acknowledged: [],
});

export const nextQuestion = ({ number, messages }) => say("user", number, messages.length);
