import { callsOf, imagesOf, inputOf, textOf } from "./chat.js";

const EPOCH = Date.UTC(2026, 0, 1);

/** An exchange as Mastra stores it: one message, with each result inside its call. Mastra orders messages by their time. */
export function toMastraMessage([first, ...results], position) {
  const text = textOf(first);
  const parts = [
    ...(text ? [{ type: "text", text }] : []),
    ...imagesOf(first).map((data) => ({ type: "file", mimeType: "image/png", data })),
    ...callsOf(first).map((call) => ({
      type: "tool-invocation",
      toolInvocation: {
        state: "result",
        toolCallId: call.id,
        toolName: call.function.name,
        args: inputOf(call),
        result: textOf(results.find(({ tool_call_id }) => tool_call_id === call.id) ?? {}),
      },
    })),
  ];
  return {
    id: String(position),
    threadId: "thread",
    resourceId: "user",
    role: first.role === "assistant" ? "assistant" : "user",
    createdAt: new Date(EPOCH + 1000 * position),
    content: { format: 2, parts },
  };
}
