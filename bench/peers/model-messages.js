import { callsOf, exchangesOf, imagesOf, inputOf, isSystem, textOf } from "./chat.js";

/** An exchange as the AI SDK's messages, which Mastra's prompts also are. The results of one step share a message. */
function toModelMessages([first, ...results]) {
  const text = textOf(first);
  if (isSystem(first)) return [{ role: "system", content: text }];
  const calls = callsOf(first);
  const content = [
    ...(text ? [{ type: "text", text }] : []),
    ...imagesOf(first).map((data) => ({ type: "file", mediaType: "image/*", data })),
    ...calls.map((call) => ({
      type: "tool-call",
      toolCallId: call.id,
      toolName: call.function.name,
      input: inputOf(call),
    })),
  ];
  const outputs = results.map((result) => ({
    type: "tool-result",
    toolCallId: result.tool_call_id,
    toolName: calls.find(({ id }) => id === result.tool_call_id)?.function.name ?? "unknown",
    output: { type: "text", value: textOf(result) },
  }));
  return [{ role: first.role, content }, ...(outputs.length > 0 ? [{ role: "tool", content: outputs }] : [])];
}

/** Converts messages, and notes on each where it came from. A peer's copy of a message keeps the note. */
export const modelMessagesOf = (messages) =>
  exchangesOf(messages).flatMap((exchange) =>
    toModelMessages(exchange).map((message, at) => ({
      ...message,
      originals: at === 0 ? exchange.slice(0, 1) : exchange.slice(1),
    })),
  );

/** The recorded messages, less the calls and results that a peer took out. */
export function chatMessagesOf({ role, content, originals }) {
  if (role === "system" || role === "user") return originals;
  const kept = new Set(content.map(({ toolCallId }) => toolCallId));
  if (role === "tool") return originals.filter(({ tool_call_id }) => kept.has(tool_call_id));
  const calls = callsOf(originals[0]).filter(({ id }) => kept.has(id));
  return calls.length === callsOf(originals[0]).length ? originals : [{ ...originals[0], tool_calls: calls }];
}
