import { extname } from "../../core/file-names.js";
import { isObject, type JsonObject, objectOf, tryParseJson, without, withoutUndefined } from "../../core/json.js";
import {
  isCall,
  isText,
  type MediaPart,
  type Message,
  type Part,
  type ResultPart,
  textOf,
} from "../../core/message.js";
import { isOnWeb, parseArguments, unlessUnchanged } from "../parts.js";
import { findWrapperKey } from "./read.js";
import { PLACEHOLDER_SIGNATURE } from "./signature.js";
import { keyIn } from "./spelling.js";

const TYPE_BY_EXTENSION: Readonly<Record<string, string>> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".webp": "image/webp",
  ".pdf": "application/pdf",
};

/** Gemini wants the type of a linked file, which other formats leave out. */
function guessMediaType({ mediaType, url = "", kind }: MediaPart): string | undefined {
  const extension = extname(url.split(/[?#]/)[0] ?? "").toLowerCase();
  return mediaType ?? TYPE_BY_EXTENSION[extension] ?? (kind === "image" ? "image/jpeg" : undefined);
}

export const accepts = (media: MediaPart): boolean =>
  (media.data !== undefined || isOnWeb(media)) && guessMediaType(media) !== undefined;

export function write({ raw, role, parts }: Message): JsonObject[] {
  // Calls from another format have no signature, and Gemini 3 wants one on the first call of each step.
  const unsigned = raw ? undefined : parts.find(isCall);
  const written = parts.map((part) =>
    part === unsigned ? { ...writePart(part), thoughtSignature: PLACEHOLDER_SIGNATURE } : writePart(part),
  );
  return [{ ...raw, role: role === "assistant" ? "model" : "user", parts: written }];
}

const writePart: (part: Part) => JsonObject = unlessUnchanged((part) => {
  switch (part.type) {
    case "text":
    case "reasoning":
      return { ...part.raw, text: part.text };
    case "call": {
      const key = keyIn(part.raw, "functionCall");
      const call = {
        ...objectOf(part.raw?.[key]),
        id: part.id || undefined,
        name: part.name,
        args: parseArguments(part),
      };
      return { ...part.raw, [key]: withoutUndefined(call) };
    }
    case "result":
      return writeResult(part);
    case "media": {
      const mimeType = guessMediaType(part);
      if (part.data === undefined) return { fileData: { mimeType, fileUri: part.url } };
      return { inlineData: { mimeType, data: part.data } };
    }
    case "opaque":
      return { ...part.raw };
  }
});

function writeResult({ raw, id, name, content, isError }: ResultPart): JsonObject {
  const key = keyIn(raw, "functionResponse");
  const original = objectOf(raw?.[key]);
  const text = textOf(content, "\n\n");
  const wrapper = findWrapperKey(objectOf(original.response));
  const parsed = raw && !wrapper ? tryParseJson(text) : undefined;
  const files = content.filter((part) => !isText(part)).map(writePart);
  const result = {
    ...without(original, "parts"),
    id: id || undefined,
    name,
    response: isObject(parsed) ? parsed : { [wrapper ?? (isError ? "error" : "output")]: text },
    parts: files.length > 0 ? files : undefined,
  };
  return { ...raw, [key]: withoutUndefined(result) };
}
