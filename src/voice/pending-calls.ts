// Tool calls that have no result yet, and the placeholder results that close them.
import type { CallMessage } from "./messages.js";

/**
 * The result for a tool call that never finished. It says that the outcome is unknown, because the call may still have
 * had its effect.
 */
const CLOSED =
  "[The conversation moved on before this call had finished. It may or may not have run: check before repeating it.]";

export const makeClosingResult = (id: string): CallMessage => ({ role: "tool", tool_call_id: id, content: CLOSED });

export const isClosing = ({ role, content }: CallMessage): boolean => role === "tool" && content === CLOSED;

export const closes = (message: CallMessage, id: string): boolean =>
  message.role === "tool" && message.tool_call_id === id && isClosing(message);

/** The last reply that made calls, and the results right after it. */
export function findLastCalls(messages: readonly CallMessage[]): { from: number; to: number } {
  const from = messages.findLastIndex((message) => message.role === "assistant" && message.tool_calls);
  let to = from + 1;
  while (messages[to]?.role === "tool") to++;
  return { from: Math.max(0, from), to };
}

/** The ids of the last calls that have no result yet. */
export function listPendingCalls(messages: readonly CallMessage[]): string[] {
  const { from, to } = findLastCalls(messages);
  const [reply, ...results] = messages.slice(from, to);
  const ids = reply?.role === "assistant" ? (reply.tool_calls ?? []).map(({ id }) => id) : [];
  // Some servers give every call the same id, so each result answers only one.
  return results.reduce((left, result) => {
    const answered = result.role === "tool" ? left.indexOf(result.tool_call_id) : -1;
    return answered < 0 ? left : left.toSpliced(answered, 1);
  }, ids);
}
