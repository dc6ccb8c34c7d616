import { ThreadfoldError } from "../core/errors.js";
import type { JsonObject } from "../core/json.js";
import { measure } from "../core/values.js";

/** A tool call in a reply, in the Chat Completions format. */
export interface CallToolCall {
  /** The id to pass to `addToolResult`. */
  id: string;
  /** Always `"function"`. */
  type: "function";
  /** The tool's name, and its arguments as JSON text. */
  function: { name: string; arguments: string };
}

/** A reply of the model, in the Chat Completions format. */
export interface CallReply {
  /** Always `"assistant"`. */
  role: "assistant";
  /** What the model said, or `null` if it only called tools. */
  content: string | null;
  /** The tools that it called. Absent if there are none. */
  tool_calls?: CallToolCall[];
}

/** A message in the Chat Completions format. A reply keeps any other fields that its server sent. */
export type CallMessage =
  | { role: "system"; content: string }
  | { role: "user"; content: string }
  | CallReply
  | { role: "tool"; tool_call_id: string; content: string };

/** Returns `reply` with its text replaced by `speech`, or `undefined` if that leaves neither text nor tool calls. */
export function withSpeech(reply: CallReply, speech: string): CallReply | undefined {
  if (speech === (reply.content ?? "")) return speech !== "" || reply.tool_calls ? reply : undefined;
  // The id of a recording would bring all of its words back.
  const { audio: _audio, ...rest }: CallReply & { audio?: unknown } = reply;
  return speech !== "" || reply.tool_calls ? { ...rest, content: speech || null } : undefined;
}

/** Errors end up in logs, so this one never quotes what it was given. */
export function expectText(text: unknown, name: string): string {
  if (typeof text !== "string")
    throw new ThreadfoldError("invalid_input", `${name} is not a string. Pass the text itself.`);
  measure(text, name);
  return text;
}

/** Whether a message that the codec has read is one that a call can hold. */
export function isCallMessage(message: JsonObject): message is JsonObject & CallMessage {
  const { role, content } = message;
  if (role === "assistant") return content === null || typeof content === "string";
  return (role === "system" || role === "user" || role === "tool") && typeof content === "string";
}
