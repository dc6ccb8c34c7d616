// The limiter as `messageHistory: { maxTokens }` sets it up: https://mastra.ai/docs/memory/message-history
import { MessageList } from "@mastra/core/agent";
import { TokenLimiterProcessor } from "@mastra/core/processors";
import { sum } from "../../measure.js";
import { exchangesOf, splitPrompt } from "../chat.js";
import { countMessage, once } from "../count.js";
import { toMastraMessage } from "../mastra-message.js";

export function open({ room, timed }) {
  const exchanges = [];
  const countById = once((id) => sum(exchanges[id], countMessage));
  let prompt;
  let limiter;
  let kept = [];
  async function next(added) {
    const [opening, rest] = prompt ? [[], added] : splitPrompt(added);
    prompt ??= opening;
    limiter ??= new TokenLimiterProcessor({
      limit: Math.max(0, room - sum(prompt, countMessage)),
      trimMode: "memory-only",
      tokenCounter: { countMessage: ({ id }) => countById(id) },
    });
    kept = kept.concat(exchangesOf(rest).map((exchange) => toMastraMessage(exchange, exchanges.push(exchange) - 1)));

    // Only what came from memory may be trimmed, and the current turn has not. As context, its steps keep their own ids.
    const turn = Math.max(
      0,
      kept.findLastIndex(({ id }) => exchanges[id][0].role === "user"),
    );
    const messageList = new MessageList({ threadId: "thread", resourceId: "user" });
    messageList.add(kept.slice(0, turn), "memory").add(kept.slice(turn), "context", { merge: false });
    if (messageList.get.all.db().length !== kept.length) throw new Error("Mastra merged messages, so ids are lost.");

    await timed(() => limiter.processInputStep({ messageList }));
    // An agent stores the boundary, so what was trimmed does not come back.
    const left = new Set(messageList.get.all.db().map(({ id }) => id));
    kept = kept.filter(({ id }) => left.has(id));
    return [...prompt, ...kept.flatMap(({ id }) => exchanges[id])];
  }
  function save() {
    const saved = kept;
    return () => {
      kept = saved;
    };
  }
  return { next, save };
}
