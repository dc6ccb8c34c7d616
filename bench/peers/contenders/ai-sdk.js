// https://ai-sdk.dev/cookbook/guides/agent-context-compaction and https://ai-sdk.dev/docs/ai-sdk-core/compaction
import { pruneMessages, splitMessages } from "ai";
import { sum } from "../../measure.js";
import { countMessage, once } from "../count.js";
import { chatMessagesOf, modelMessagesOf } from "../model-messages.js";

export function open({ room, timed, keepLast, splitTo }) {
  const countOnce = once(countMessage);
  const countConverted = once((message) => sum(chatMessagesOf(message), countOnce), new WeakMap());
  const countTokens = (messages) => sum(messages, countConverted);

  /** The guide's `prepareStep`. It acts only over the threshold and its result is carried on, which keeps the cache warm. */
  function prepareStep(messages) {
    if (countTokens(messages) <= room) return messages;
    const pruned = pruneMessages({
      messages,
      reasoning: "all",
      toolCalls: `before-last-${keepLast}-messages`,
      emptyMessages: "remove",
    });
    if (!splitTo || countTokens(pruned) <= splitTo * room) return pruned;
    // `pruneMessages` never removes text. The guide summarizes the older messages, which takes a model, so here they go.
    const { system, recent } = splitMessages({ messages: pruned, maxRecentTokens: splitTo * room, countTokens });
    return [...system, ...recent];
  }

  let state = [];
  async function next(added) {
    state = state.concat(modelMessagesOf(added));
    state = await timed(() => prepareStep(state));
    return state.flatMap(chatMessagesOf);
  }
  function save() {
    const saved = state;
    return () => {
      state = saved;
    };
  }
  return { next, save };
}
