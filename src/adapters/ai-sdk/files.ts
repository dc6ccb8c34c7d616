// Files are the only part of a prompt whose shape differs between major versions of the SDK. A thread stores them in
// the shape of version 7, so that a history still matches after an upgrade.
import {
  isBytes,
  isList,
  isObject,
  type JsonObject,
  listOf,
  objectOf,
  scalarText,
  stringOf,
  withEach,
  withoutUndefined,
} from "../../core/json.js";
import { toBuffer } from "../../core/values.js";
import { mediaAt } from "../../formats/parts.js";

/**
 * Before version 7, files in a tool's output have the types `media`, `image-data`, `image-url`, `file-data` and
 * `file-url`.
 */
const FILE_TYPE = /^((reasoning-)?file|image|media|(image|file)-(data|url))$/;

const isFile = ({ type }: JsonObject): boolean => FILE_TYPE.test(scalarText(type));

function listOutput({ output }: JsonObject): readonly unknown[] {
  const { type, value } = objectOf(output);
  return type === "content" ? listOf(value) : [];
}

const holdsFile = (part: unknown): boolean => isObject(part) && (isFile(part) || listOutput(part).some(holdsFile));

/** Returns `message` itself if it has no file. */
function mapFiles(message: JsonObject, change: (file: JsonObject, isOutput: boolean) => JsonObject): JsonObject {
  if (!isList(message.content) || !message.content.some(holdsFile)) return message;
  return withEach(message, "content", (part) => {
    if (isFile(part)) return change(part, false);
    if (!holdsFile(part)) return part;
    return {
      ...part,
      output: withEach(objectOf(part.output), "value", (one) => (isFile(one) ? change(one, true) : one)),
    };
  });
}

/** `given` is the URL as the user wrote it. The SDK keeps that too when parsing changes it. */
function tagSource(source: unknown, given: unknown = source): unknown {
  if (isBytes(source)) return { type: "data", data: source instanceof Uint8Array ? source : new Uint8Array(source) };
  if (typeof source !== "string" && !(source instanceof URL)) return source;
  if (!URL.canParse(String(source))) return { type: "data", data: source };
  const url = new URL(source);
  return withoutUndefined({ type: "url", url, originalUrl: String(given) === url.href ? undefined : given });
}

function tagFile(file: JsonObject): JsonObject {
  const { type, image, url, data = image ?? url, originalUrl, mediaType, filename, providerOptions, ...rest } = file;
  const link = objectOf(data).url ?? data;
  const inline = mediaAt(link instanceof URL ? link.href : stringOf(link), "document");
  // Version 7 writes "image" for an image of any type, and those before it write "image/*".
  const untagged = stringOf(mediaType)?.replace(/\/\*$/, "") ?? (/^image/.test(scalarText(type)) ? "image" : undefined);
  // The fields are in the SDK's order, because within a tool's output that is part of a message's identity.
  return withoutUndefined({
    type: type === "reasoning-file" ? type : "file",
    mediaType: inline.mediaType ?? (isObject(data) ? mediaType : untagged),
    filename,
    data: inline.data === undefined ? tagSource(data, originalUrl) : { type: "data", data: inline.data },
    providerOptions,
    ...rest,
  });
}

/** `message` with its files as in a prompt of version 7: tagged, and with a data URL taken apart. */
export const tagFiles = (message: JsonObject): JsonObject => mapFiles(message, tagFile);

function untagFile(file: JsonObject, isOutput: boolean, specification: "v2" | "v3"): JsonObject {
  const { data, url, originalUrl, text } = objectOf(file.data);
  const { filename, providerOptions } = file;
  const mediaType = stringOf(file.mediaType)?.replace(/^[^/]+$/, "$&/*");
  // Only version 7 has inline text and provider references, so this file was stored before a downgrade.
  if (data === undefined && url === undefined)
    return { type: "text", text: stringOf(text) ?? "[A file that is not available here]" };
  if (!isOutput) return withoutUndefined({ ...file, mediaType, data: data ?? url, originalUrl });

  const kind = mediaType?.startsWith("image/") ? "image" : "file";
  if (url !== undefined) {
    const link = String(originalUrl ?? url);
    if (specification === "v2") return { type: "text", text: link };
    return withoutUndefined({ type: `${kind}-url`, url: link, ...(kind === "file" && { mediaType }), providerOptions });
  }
  const base64 = isBytes(data) ? toBuffer(data).toString("base64") : data;
  const type = specification === "v2" ? "media" : `${kind}-data`;
  return withoutUndefined({ type, data: base64, mediaType, filename, providerOptions });
}

/**
 * Converts the tagged files in `message` for a model's `specification`: `v2` in version 5 of the SDK, `v3` in version
 * 6.
 */
export function convertFilesFor(specification: string, message: JsonObject): JsonObject {
  if (specification !== "v2" && specification !== "v3") return message;
  return mapFiles(message, (file, isOutput) => untagFile(file, isOutput, specification));
}
