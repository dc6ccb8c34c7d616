import { isObject, type JsonObject, objectOf, tryParseJson, without } from "../../core/json.js";
import type { Message, Part, TextPart } from "../../core/message.js";
import { parseArguments, unlessUnchanged } from "../parts.js";
import { writeFile } from "./files.js";

export function write({ raw, role, parts }: Message): JsonObject[] {
  return [{ ...raw, role: role === "tool" ? "user" : role, content: parts.flatMap(writeWithCachePoint) }];
}

/** A part's `raw` also holds the cache point that followed it. */
export function writeWithCachePoint(part: Part): JsonObject[] {
  const cachePoint = part.raw?.cachePoint;
  const block = writeBlock(part);
  return cachePoint == null ? [block] : [without(block, "cachePoint"), { cachePoint }];
}

function writeText({ raw, text }: TextPart): JsonObject {
  const guarded = objectOf(raw?.guardContent).text;
  if (isObject(guarded)) return { ...raw, guardContent: { text: { ...guarded, text } } };
  const json = raw?.json === undefined ? undefined : tryParseJson(text);
  return { ...without(raw, "json", "citationsContent"), ...(isObject(json) ? { json } : { text }) };
}

const writeBlock: (part: Part) => JsonObject = unlessUnchanged((part) => {
  const { raw } = part;
  switch (part.type) {
    case "text":
      return writeText(part);
    case "call":
      return {
        ...raw,
        toolUse: { ...objectOf(raw?.toolUse), toolUseId: part.id, name: part.name, input: parseArguments(part) },
      };
    case "result": {
      const content = part.content.map(writeBlock);
      const status = part.isError && { status: "error" };
      return { ...raw, toolResult: { ...objectOf(raw?.toolResult), toolUseId: part.id, content, ...status } };
    }
    case "reasoning":
      // Only unsigned reasoning is ever edited.
      return { ...raw, reasoningContent: { reasoningText: { text: part.text } } };
    case "media":
      return raw ?? writeFile(part);
    case "opaque":
      return { ...raw };
  }
});
