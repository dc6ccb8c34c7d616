import { type JsonObject, listOf, objectOf, without, withoutUndefined } from "../../core/json.js";
import { sameValue } from "../../core/values.js";
import { toMessage, toPart } from "./read.js";

function fromPart(part: JsonObject): JsonObject {
  const { type, image_url, file_data, file_url, file_id: id, detail, filename } = part;
  if (type === "input_image") return withoutUndefined({ type, image: image_url ?? { id }, detail });
  return type === "input_file" ? withoutUndefined({ type, file: file_data ?? file_url ?? { id }, filename }) : part;
}

/** A part that was not cut goes back to the original part. */
function toContent(content: unknown, original: unknown): unknown {
  if (typeof content === "string") return content;
  const known = Array.isArray(original) ? original.map(objectOf) : [];
  return listOf(content).map((part) => known.find((one) => sameValue(toPart(one), part)) ?? fromPart(objectOf(part)));
}

function newItem(message: JsonObject, original: JsonObject, nameOf: (callId: unknown) => unknown): JsonObject {
  const { type = "message", call_id: callId, role, content, output } = message;
  const { caller_id: callerId } = objectOf(message.caller);
  const program = callerId !== undefined && { caller: { type: "program", callerId } };
  const rest = { ...without(message, "call_id"), ...program };
  switch (type) {
    case "message": {
      if (role === "user") return { ...rest, content: toContent(content, original.content) };
      const parts = typeof content === "string" ? [{ type: "output_text", text: content }] : content;
      if (role === "assistant")
        return { type, status: "completed", ...rest, content: toContent(parts, original.content) };
      const texts = listOf(parts).map((part) => objectOf(part).text);
      return { ...rest, role: "system", content: texts.join("\n\n") };
    }
    case "function_call_output": {
      const value = typeof output === "string" ? { type: "text", text: output } : toContent(output, original.output);
      return {
        type: "function_call_result",
        name: nameOf(callId),
        callId,
        status: "completed",
        output: value,
        ...program,
      };
    }
    case "reasoning": {
      const { id, summary, encrypted_content: encryptedContent } = message;
      const texts = listOf(summary).map((part) => ({ type: "input_text", text: objectOf(part).text }));
      return { type, id, content: texts, providerData: withoutUndefined({ encryptedContent }) };
    }
    case "computer_call_output":
      return {
        type: "computer_call_result",
        callId,
        output: { type: "computer_screenshot", data: objectOf(output).image_url },
      };
    default:
      // The SDK sends an item that it does not know as its `providerData`.
      return original.type === type || type === "function_call" || type === "compaction"
        ? { ...rest, callId }
        : { type: "unknown", id: message.id, providerData: message };
  }
}

/**
 * The SDK's item for a message that threadfold wrote, or made from `original` by a cut or a repair. `nameOf` gives the
 * tool that a call was to, which the SDK wants in its result too.
 */
export function fromMessage(
  message: JsonObject,
  original: JsonObject | undefined,
  nameOf: (callId: unknown) => unknown,
): JsonObject {
  const before = original && toMessage(original);
  const isSameKind = before && before.type === message.type && before.role === message.role;
  if (!original || !isSameKind) return withoutUndefined(newItem(message, {}, nameOf));
  const kept = without(original, ...["id", "caller"].filter((key) => key in before && message[key] === undefined));
  return { ...kept, ...withoutUndefined(newItem(message, original, nameOf)) };
}

/** Remembers the calls among the messages that it is shown, for `fromMessage`. */
export function trackCallNames(): { see(message: JsonObject): void; nameOf(callId: unknown): unknown } {
  const names = new Map<unknown, unknown>();
  return {
    see: ({ type, call_id, name }) => void (type === "function_call" && names.set(call_id, name)),
    nameOf: (callId) => names.get(callId) ?? "",
  };
}
