import { ERASED } from "../core/erase-text.js";
import {
  isBytes,
  isList,
  isObject,
  type JsonObject,
  objectOf,
  stringOf,
  toJsonText,
  tryParseJson,
} from "../core/json.js";
import {
  type CallPart,
  edit,
  isResult,
  type MediaKind,
  type MediaPart,
  type OpaquePart,
  type Part,
  type Role,
  textOf,
} from "../core/message.js";
import { toBuffer, wellFormed } from "../core/values.js";

/** Wraps a writer so that a part that was not edited is written exactly as it came. */
export function unlessUnchanged<P extends Part>(write: (part: P) => JsonObject): (part: P) => JsonObject {
  return (part) => (part.raw && !part.edited ? part.raw : write(part));
}

/** Writes a string if the parts are plain text that came from one, and otherwise an array. */
export function writeContent<P extends Part>(
  parts: readonly P[],
  write: (part: P) => JsonObject,
): string | JsonObject[] {
  return parts.every((part) => part.type === "text" && !part.raw) ? textOf(parts, "\n\n") : parts.map(write);
}

/** The role of a user-side message, in formats that send tool results in such messages. */
export const userSideRole = (parts: readonly Part[]): Role =>
  parts.length > 0 && parts.every(isResult) ? "tool" : "user";

export const parseArguments = (call: CallPart): unknown => wellFormed(tryParseJson(call.arguments)) ?? {};

export const freeformArguments = (input: string): string => JSON.stringify({ input });
export const freeformInput = (call: CallPart): string =>
  stringOf(objectOf(parseArguments(call)).input) ?? call.arguments;

/** Arguments that should be JSON text, though some clients keep them parsed or leave them out. */
export const argumentsText = (value: unknown): string => stringOf(value) ?? toJsonText(value ?? {});

export function toMediaKind(mediaType: string | undefined, fallback: MediaKind = "document"): MediaKind {
  const kind = mediaType?.split("/")[0];
  return kind === "image" || kind === "audio" || kind === "video" ? kind : fallback;
}

export const DATA_URL = /^data:([^;,]{0,100})(?:;[^;,]{1,100}){0,4};base64,/;

/** Reads a data URL as inline data, and any other URL as a link. */
export function mediaAt(url: string | undefined, kind: MediaKind): MediaPart {
  const match = DATA_URL.exec(url ?? "");
  if (!url || !match) return { type: "media", kind, url };
  return { type: "media", kind: toMediaKind(match[1], kind), mediaType: match[1], data: url.slice(match[0].length) };
}

export function inlineText(text: string): MediaPart {
  return {
    type: "media",
    kind: "document",
    mediaType: "text/plain",
    data: Buffer.from(text.toWellFormed()).toString("base64"),
  };
}

/** The content of a text file that is sent inline. */
export function textOfMedia({ mediaType, data }: MediaPart): string | undefined {
  if (data === undefined || !mediaType?.startsWith("text/")) return undefined;
  return data.includes(ERASED)
    ? ERASED
    : new TextDecoder("utf-8", { ignoreBOM: true }).decode(Buffer.from(data, "base64"));
}

export const toMediaUrl = ({ data, mediaType, url }: MediaPart): string | undefined =>
  data === undefined ? url : `data:${mediaType};base64,${data}`;

export const isOnWeb = (media: MediaPart): boolean => /^https?:/i.test(media.url ?? "");
export const isInlinePdf = (media: MediaPart): boolean =>
  media.data !== undefined && media.mediaType === "application/pdf";

/** The four image types that OpenAI and Anthropic both read. */
export function isCommonImage(media: MediaPart): boolean {
  if (media.kind !== "image") return false;
  return media.data === undefined ? isOnWeb(media) : /^image\/(png|jpeg|gif|webp)$/.test(media.mediaType ?? "");
}

export const isSealedField = (key: string): boolean => /^encrypted|signature$|^fingerprint$/i.test(key);

/** The first bytes of a PNG, JPEG, GIF, WebP or PDF file, in base64. */
const BASE64_FILE = /^(iVBORw0KGg|\/9j\/|R0lGOD|UklGR|(JVBERi0))[A-Za-z0-9+/]{64}/;

/** Reads a part of unknown shape just well enough to count it: its text, its files and its encrypted fields. */
export function opaquePart(raw: JsonObject, label = stringOf(raw.type) ?? "unknown"): OpaquePart {
  const words: string[] = [];
  const media: MediaPart[] = [];
  let sealed = "";
  const visit = (value: unknown, key: string, detail?: string): void => {
    if (isList(value)) for (const item of value) visit(item, key);
    else if (isObject(value))
      for (const [name, inner] of Object.entries(value)) visit(inner, name, stringOf(value.detail));
    else if (typeof value === "string" && isSealedField(key)) sealed += value;
    else if (isBytes(value)) visit(toBuffer(value).toString("base64"), key);
    else if (value != null) {
      const text = String(value);
      const file = BASE64_FILE.exec(text);
      if (file) media.push({ type: "media", kind: file[2] ? "document" : "image", data: text, detail });
      else if (DATA_URL.test(text)) media.push({ ...mediaAt(text, "document"), detail });
      else words.push(`${key}: ${text}`);
    }
  };
  visit(raw, "");
  return { type: "opaque", label, text: words.join("\n"), media, signature: sealed || undefined, raw };
}

/** The single part of a system message that has no content, and only changes settings. */
export const settingsPart = (raw: JsonObject): OpaquePart => ({ ...opaquePart(raw, "settings"), isSetting: true });

/**
 * `part` with shorter JSON, which is read again for counting. It no longer provides the tools and pages that were cut
 * from it.
 */
export function withJson(part: OpaquePart, raw: JsonObject): OpaquePart {
  const { text, media, signature } = opaquePart(raw);
  const provides = part.provides?.filter(
    ({ kind, id }) => (kind !== "tool" && kind !== "web page") || text.includes(id),
  );
  return edit(part, { raw, text, media, signature, provides });
}
