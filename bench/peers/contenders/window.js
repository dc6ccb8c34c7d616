// The baseline: the system prompt, the latest user message, and the newest whole exchanges that fit beside them.

import { sum } from "../../measure.js";
import { exchangesOf, splitPrompt } from "../chat.js";
import { countMessage } from "../count.js";

export function open({ room, timed }) {
  let prompt;
  let kept = [];
  const weigh = (messages) => ({ messages, tokens: sum(messages, countMessage) });
  const next = (added) =>
    timed(() => {
      const [opening, rest] = prompt ? [[], added] : splitPrompt(added);
      prompt ??= weigh(opening);
      kept = kept.concat(exchangesOf(rest).map(weigh));
      const ask = kept.findLast(({ messages }) => messages[0].role === "user");
      let excess = prompt.tokens + sum(kept, ({ tokens }) => tokens) - room;
      kept = kept.filter((exchange) => {
        if (excess <= 0 || exchange === ask) return true;
        excess -= exchange.tokens;
        return false;
      });
      return [prompt, ...kept].flatMap(({ messages }) => messages);
    });
  function save() {
    const saved = kept;
    return () => {
      kept = saved;
    };
  }
  return { next, save };
}
