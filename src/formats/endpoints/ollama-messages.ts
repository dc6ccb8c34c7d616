// Converts Ollama's messages to those of Chat Completions, and back. Unknown fields pass through unchanged in both
// directions.
import {
  isList,
  isObject,
  type JsonObject,
  listOf,
  objectOf,
  stringOf,
  tryParseJson,
  without,
  withoutUndefined,
} from "../../core/json.js";
import { argumentsText, DATA_URL } from "../parts.js";

/**
 * The field that saves a role which Chat Completions cannot express: a model's custom role, or a result with no call.
 */
const OWN_ROLE = "ollama_role";

/**
 * Ollama's calls may have no ids. These are made from a call's position, so they are stable as a history grows. Every
 * model accepts them.
 */
const makeId = (count: number): string => `ollm${count.toString(36).padStart(5, "0")}`;
const ownId = (id: unknown): unknown => (/^ollm[a-z\d]{5}$/.test(stringOf(id) ?? "") ? undefined : id);

/** Ollama's images are bare base64, so their type is read from how they begin. */
const IMAGE_TYPES = [
  ["/9j/", "jpeg"],
  ["R0lGOD", "gif"],
  ["UklGR", "webp"],
] as const;

function imagePart(data: string): JsonObject {
  const type = IMAGE_TYPES.find(([start]) => data.startsWith(start))?.[1] ?? "png";
  return { type: "image_url", image_url: { url: `data:image/${type};base64,${data}` } };
}

function withChatContent(message: JsonObject): JsonObject {
  const { images, thinking } = message;
  const content = message.content ?? "";
  const plain = withoutUndefined({ ...without(message, "thinking"), content, reasoning: thinking || undefined });
  if (!isList(images) || images.length === 0 || !images.every((data) => typeof data === "string")) return plain;
  const text = content === "" ? [] : [{ type: "text", text: content }];
  return { ...without(plain, "images"), content: [...text, ...images.map(imagePart)] };
}

interface OpenCall {
  readonly id: string;
  readonly name: unknown;
}

/**
 * Removes and returns the open call that a result answers: the one with its id, or else its tool's name, or else the
 * first.
 */
function takeCall(open: OpenCall[], { tool_call_id, tool_name, name = tool_name }: JsonObject): OpenCall | undefined {
  const byId = open.findIndex(({ id }) => id === tool_call_id);
  const at = byId >= 0 ? byId : open.findIndex((call) => call.name === name);
  return open.splice(Math.max(at, 0), 1)[0];
}

/** `ids.made` counts the calls that have been given an id. */
function toChat(messages: readonly unknown[], ids: { made: number }): unknown[] {
  let open: OpenCall[] = [];
  const toChatCall = (call: unknown): unknown => {
    if (!isObject(call) || !isObject(call.function)) return call;
    const id = stringOf(call.id) || makeId(ids.made++);
    open.push({ id, name: call.function.name });
    return { ...call, id, function: { ...call.function, arguments: argumentsText(call.function.arguments) } };
  };
  return messages.map((given) => {
    if (!isObject(given) || typeof given.role !== "string") return given;
    const role = given.role.toLowerCase();
    const message = { ...withChatContent(given), role };
    const call = role === "tool" && takeCall(open, given);
    if (call) return { ...message, tool_call_id: call.id };
    open = [];
    if (role === "system" || role === "user") return message;
    if (role !== "assistant") return { ...message, role: role === "tool" ? "user" : "system", [OWN_ROLE]: given.role };
    const calls = listOf(given.tool_calls).map(toChatCall);
    return calls.length > 0 ? { ...message, tool_calls: calls } : without(message, "tool_calls");
  });
}

function toOllamaCall(call: JsonObject): JsonObject {
  const called = objectOf(call.function);
  const input = objectOf(tryParseJson(argumentsText(called.arguments)));
  return withoutUndefined({ ...call, id: ownId(call.id), function: { ...called, arguments: input } });
}

function toOllamaMessage(message: JsonObject): JsonObject {
  const { role, content, reasoning, tool_calls, tool_call_id } = message;
  const parts = typeof content === "string" ? [{ text: content }] : listOf(content).map(objectOf);
  const images = parts.flatMap((part) => stringOf(objectOf(part.image_url).url)?.replace(DATA_URL, "") ?? []);
  return withoutUndefined({
    ...without(message, OWN_ROLE, "reasoning", "reasoning_content"),
    role: message[OWN_ROLE] ?? role,
    content: parts.flatMap((part) => stringOf(part.text) ?? []).join("\n\n"),
    thinking: reasoning || undefined,
    images: images.length > 0 ? images : undefined,
    tool_calls: isList(tool_calls) ? tool_calls.map(objectOf).map(toOllamaCall) : undefined,
    tool_call_id: ownId(tool_call_id),
  });
}

interface TranslatedMessages {
  readonly chat: readonly unknown[];
  /** How many of its calls had no id. */
  readonly madeIds: number;
  /** Converts a fitted `chat` back. A message that was not edited becomes the client's own object again. */
  toOllama(fitted: readonly unknown[]): unknown[];
}

export function translateMessages(messages: readonly unknown[]): TranslatedMessages {
  const ids = { made: 0 };
  const chat = toChat(messages, ids);
  const originals = new Map(chat.map((message, at) => [message, messages[at]]));
  return {
    chat,
    madeIds: ids.made,
    toOllama: (fitted) => fitted.map((one) => originals.get(one) ?? toOllamaMessage(objectOf(one))),
  };
}

/** Converts a reply to the form that `translateMessages` will give it when the client resends it. */
export const translateReply = (message: JsonObject, madeIds: number): JsonObject =>
  objectOf(toChat([message], { made: madeIds })[0]);
