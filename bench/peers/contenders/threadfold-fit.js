import { fit } from "../../../dist/index.js";

export function open({ tools, budget, timed }) {
  let messages = [];
  return async (added) => {
    messages = messages.concat(added);
    const { request } = await timed(() => fit({ messages, ...(tools && { tools }) }, { budget }));
    return request.messages;
  };
}
