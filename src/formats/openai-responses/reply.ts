import { isList, type JsonObject, withEach, without } from "../../core/json.js";
import type { Reply } from "../codec.js";

export function readReply({ output, usage, type, role }: JsonObject): Reply | undefined {
  // A call's result has an `output` too, but it also has a type.
  return isList(output) && type === undefined && role === undefined ? { messages: output, usage } : undefined;
}

/** The parsed values are the SDK's own additions. A reasoning item is rejected if its status is null. */
export function sendable(raw: JsonObject): JsonObject {
  const item = without(raw, "parsed_arguments", "created_by", ...(raw.status === null ? ["status"] : []));
  return withEach(item, "content", (part) => without(part, "parsed"));
}
