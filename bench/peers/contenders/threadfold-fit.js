import { fit } from "../../../dist/index.js";

export function open({ tools, budget, timed, policy }) {
  let messages = [];
  async function next(added) {
    messages = messages.concat(added);
    const { request } = await timed(() => fit({ messages, ...(tools && { tools }) }, { budget, policy }));
    return request.messages;
  }
  function save() {
    const saved = messages;
    return async () => {
      messages = saved;
      // Only for speed: later questions can then start from this history's plan, and not from its first message.
      await next([]).catch(() => {});
    };
  }
  return { next, save };
}
