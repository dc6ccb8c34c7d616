// A chat as the AI SDK's `useChat` holds it: `UIMessage`s, alone or in the body that it posts.
import type { UIMessage } from "ai";
import { checkPeers } from "../adapters/check-peers.js";
import { isList, isObject, listOf, objectOf, without } from "../core/json.js";
import { loadPeer } from "../core/load-peer.js";
import { CODECS } from "../formats/codecs.js";
import { unexpected } from "../formats/expect.js";
import { readMessage } from "../formats/request.js";
import { openMemory } from "../threads/index.js";
import type { SavedThread, Transcript } from "../transcripts/transcript.js";

/** What `useChat` posts beside the messages, which is not for the model. */
const CHAT_FIELDS = ["id", "trigger", "messageId"];

const listMessages = (input: object): readonly unknown[] => (isList(input) ? input : listOf(objectOf(input).messages));

/** `chatStore` checks the rest. */
const isUiMessage = (value: unknown): value is UIMessage => isObject(value) && isList(value.parts);

/** Gemini's messages also have `parts`, but without a `type`. AI SDK 4's also have `content`, which is read instead. */
const isOnlyUiMessage = (value: unknown): boolean =>
  isUiMessage(value) && !("content" in value) && objectOf(value.parts[0]).type !== undefined;

export const hasUiMessages = ({ input, log }: Transcript): boolean => !log && listMessages(input).some(isOnlyUiMessage);

/** The messages as `chatStore` stores them, so that it can load a chat that was imported. */
async function saveAsChat(items: readonly UIMessage[]): Promise<SavedThread["messages"]> {
  const { chatStore } = await import("../adapters/ai-sdk/index.js");
  const memory = await openMemory("memory:");
  try {
    await chatStore(memory).save("chat", items);
    const saved = await (await memory.openThread("chat")).messages();
    return saved.map(({ message, format, metadata }) => ({ message, format, metadata }));
  } finally {
    await memory.close();
  }
}

function expectUiMessage(value: unknown, at: number): UIMessage {
  if (isUiMessage(value)) return value;
  throw unexpected(objectOf(value).parts, `messages[${at}].parts`, "Make it an array, as in the other UIMessages.");
}

/** Converts a chat with the SDK's own code, to the messages that its model would be sent. */
export async function readUiMessages({ input, warnings }: Transcript): Promise<Transcript> {
  checkPeers("ai-sdk", "A file of UIMessages");
  const { convertToModelMessages, safeValidateUIMessages } = await loadPeer(
    "A file of UIMessages",
    "ai",
    () => import("ai"),
  );
  const items = listMessages(input).map(expectUiMessage);
  const messages = await saveAsChat(items);
  // The SDK's conversion silently skips unknown parts, so they are validated here. Missing ids and empty messages are
  // harmless, so they are filled in first.
  const checked = items.map((item) => ({ ...item, id: "", parts: [{ type: "step-start" }, ...item.parts] }));
  const results = await Promise.all(checked.map((item) => safeValidateUIMessages({ messages: [item] })));
  const invalid = results.findIndex(({ success }) => !success);
  // `chatStore` does not store a leading system message as a message. It belongs in the thread's body.
  const prompt = await convertToModelMessages(items.slice(0, 1).filter(({ role }) => role === "system"));
  const history = [...prompt, ...messages.map(({ message }) => message)];
  const body = isObject(input) ? without(input, ...CHAT_FIELDS) : undefined;
  const codec = CODECS["ai-sdk"];
  const system = prompt.map((message) => readMessage(codec, message, 1, "messages[0]"));
  return {
    input: body ? { ...body, messages: history } : history,
    log: { name: "A file of UIMessages", format: codec.format },
    thread: { body: system.length > 0 ? codec.withPrompt?.(body ?? {}, system) : body, messages },
    warnings:
      invalid < 0
        ? warnings
        : [...warnings, `messages[${invalid}] has a part that is not valid in a UIMessage, and may have been left out`],
  };
}
