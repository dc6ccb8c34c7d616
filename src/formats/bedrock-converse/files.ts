// Images, documents and recordings. Converse names their types by extension, and holds them as bytes or in S3.
import { isBytes, isObject, type JsonObject, objectOf, scalarText, stringOf } from "../../core/json.js";
import type { MediaKind, MediaPart, Role } from "../../core/message.js";
import { toBuffer } from "../../core/values.js";
import { inlineText } from "../parts.js";

const OFFICE = "application/vnd.openxmlformats-officedocument";

/**
 * The SDK's `ImageFormat`, `DocumentFormat`, `VideoFormat` and `AudioFormat`. If two have the same media type, the
 * first is used for writing.
 */
const MEDIA_TYPES: Readonly<Record<MediaKind, Readonly<Record<string, string>>>> = {
  image: { png: "image/png", jpeg: "image/jpeg", gif: "image/gif", webp: "image/webp" },
  document: {
    pdf: "application/pdf",
    txt: "text/plain",
    md: "text/markdown",
    csv: "text/csv",
    html: "text/html",
    doc: "application/msword",
    docx: `${OFFICE}.wordprocessingml.document`,
    xls: "application/vnd.ms-excel",
    xlsx: `${OFFICE}.spreadsheetml.sheet`,
  },
  video: {
    mp4: "video/mp4",
    mov: "video/quicktime",
    mkv: "video/x-matroska",
    webm: "video/webm",
    flv: "video/x-flv",
    mpeg: "video/mpeg",
    mpg: "video/mpeg",
    wmv: "video/x-ms-wmv",
    three_gp: "video/3gpp",
  },
  audio: {
    mp3: "audio/mpeg",
    mpeg: "audio/mpeg",
    mpga: "audio/mpeg",
    wav: "audio/wav",
    flac: "audio/flac",
    aac: "audio/aac",
    "x-aac": "audio/aac",
    ogg: "audio/ogg",
    opus: "audio/opus",
    m4a: "audio/mp4",
    mp4: "audio/mp4",
    mka: "audio/x-matroska",
    mkv: "audio/x-matroska",
    webm: "audio/webm",
    pcm: "audio/pcm",
  },
};

const KINDS: readonly MediaKind[] = ["image", "document", "video", "audio"];

export function findMediaType(kind: MediaKind, format: unknown): string | undefined {
  return Object.entries(MEDIA_TYPES[kind]).find(([name]) => name === format)?.[1];
}

function findFormat({ kind, mediaType }: MediaPart): string | undefined {
  if (mediaType === "audio/mp3") return "mp3";
  return Object.entries(MEDIA_TYPES[kind]).find(([, type]) => type === mediaType)?.[0];
}

/** The SDK has bytes where the REST body has base64. */
export const toBase64 = (value: unknown): string | undefined =>
  isBytes(value) ? toBuffer(value).toString("base64") : stringOf(value);

/**
 * Bytes that serialise as base64. This suits both the SDK, which would encode a base64 string twice, and a caller who
 * sends the body as JSON.
 */
class FileBytes extends Uint8Array {
  toJSON(): string {
    return toBuffer(this).toString("base64");
  }
}

/** `undefined` if `block` is not a file, or has a source of another kind. */
export function readFile(block: JsonObject): MediaPart | undefined {
  const kind = KINDS.find((key) => isObject(block[key]));
  if (!kind) return undefined;
  const { format, name, source } = objectOf(block[kind]);
  const { bytes, s3Location, text } = objectOf(source);
  const filename = typeof name === "string" ? [name, scalarText(format ?? "")].filter(Boolean).join(".") : undefined;
  if (typeof text === "string") return { ...inlineText(text), filename };
  const [data, url] = [toBase64(bytes), stringOf(objectOf(s3Location).uri)];
  if (data === undefined && url === undefined) return undefined;
  return { type: "media", kind, mediaType: findMediaType(kind, format), data, url, filename };
}

/** Bedrock passes a document to the model as text, unless it is a PDF or has citations. */
export function isTextDocument(block: unknown): boolean {
  const { document } = objectOf(block);
  const { format, citations } = objectOf(document);
  return document != null && format !== "pdf" && objectOf(citations).enabled !== true;
}

/** Converse fetches nothing from the web. */
export function accepts(media: MediaPart, role: Role): boolean {
  const isReachable = media.data !== undefined || media.url?.startsWith("s3://") === true;
  const isAllowedInRole = role === "user" || (role === "tool" && media.kind !== "audio");
  return isReachable && isAllowedInRole && findFormat(media) !== undefined;
}

/** The API reference's limit for `DocumentBlock.name`, minus space for a number that makes the name unique. */
const MAX_NAME_CHARS = 190;

/** A name of only letters, digits, single spaces, hyphens, parentheses and square brackets. */
export function toDocumentName(name = ""): string {
  const words = name.slice(0, MAX_NAME_CHARS).match(/[a-z\d()[\]-]+/gi);
  return words?.join(" ") ?? "Document";
}

export function writeFile(media: MediaPart): JsonObject {
  const { kind, data, url, filename } = media;
  const format = findFormat(media);
  const source =
    data === undefined ? { s3Location: { uri: url } } : { bytes: new FileBytes(Buffer.from(data, "base64")) };
  const name = kind === "document" && { name: toDocumentName(filename?.replace(/\.\w{1,5}$/, "")) };
  return { [kind]: { format, ...name, source } };
}
