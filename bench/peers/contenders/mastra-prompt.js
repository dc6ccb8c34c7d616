// https://mastra.ai/reference/processors/token-limiter-processor
import { TokenLimiterProcessor } from "@mastra/core/processors";
import { chatMessagesOf, modelMessagesOf } from "../model-messages.js";

/** In these modes the limiter takes no counter, so `share` leaves a margin for its estimates. */
export function open({ room, timed, trimMode, share }) {
  const limiter = new TokenLimiterProcessor({ limit: Math.floor(share * room), trimMode });
  let prompt = [];
  async function next(added) {
    prompt = prompt.concat(modelMessagesOf(added));
    const trimmed = await timed(() => limiter.processLLMRequest({ prompt }));
    return (trimmed?.prompt ?? prompt).flatMap(chatMessagesOf);
  }
  function save() {
    const saved = prompt;
    return () => {
      prompt = saved;
    };
  }
  return { next, save };
}
