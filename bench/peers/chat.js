// Reads Chat Completions messages. Nothing here comes from threadfold, so it cannot mark its own work.

export const isSystem = ({ role }) => role === "system" || role === "developer";

export const textOf = ({ content }) =>
  Array.isArray(content) ? content.flatMap((part) => part.text ?? []).join("\n") : (content ?? "");

export const imagesOf = ({ content }) =>
  Array.isArray(content) ? content.flatMap((part) => part.image_url?.url ?? []) : [];

export const callsOf = ({ tool_calls }) => tool_calls ?? [];

/** All that is tokenized: the text, and the arguments of each call. */
export const textsOf = (message) => [textOf(message), ...callsOf(message).map((call) => call.function.arguments)];

/** A model can write arguments that are not JSON. They are then one string. */
export function inputOf(call) {
  try {
    return JSON.parse(call.function.arguments);
  } catch {
    return call.function.arguments;
  }
}

/** The system messages that open a history, and the rest. */
export function splitPrompt(messages) {
  const end = messages.findIndex((message) => !isSystem(message));
  return end < 0 ? [messages, []] : [messages.slice(0, end), messages.slice(end)];
}

/** Each message with the results of its calls. */
export function exchangesOf(messages) {
  const exchanges = [];
  for (const message of messages)
    if (message.role === "tool" && exchanges.length > 0) exchanges.at(-1).push(message);
    else exchanges.push([message]);
  return exchanges;
}

/** Where each recorded reply starts, which is where a request is built. */
export const replyPositions = (messages) =>
  messages.flatMap(({ role }, at) => (role === "assistant" && at > 0 && messages[at - 1].role !== role ? [at] : []));
