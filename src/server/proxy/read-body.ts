import type { IncomingMessage } from "node:http";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { messageOf, ThreadfoldError } from "../../core/errors.js";
import { type JsonObject, parseJson } from "../../core/json.js";
import { expectObject } from "../../formats/expect.js";
import { decode, readUpTo } from "./encodings.js";

const unreadable = (what: string, cause: unknown): ThreadfoldError =>
  new ThreadfoldError("invalid_input", `The body is not ${what} (${messageOf(cause)}). Check what the client sends.`, {
    cause,
  });

const tooLarge = (maxBytes: number): ThreadfoldError =>
  new ThreadfoldError(
    "too_large",
    `The body is over the limit of ${maxBytes / 2 ** 20} MB. Send less, or raise --max-body-mb.`,
  );

function parse(bytes: Buffer): unknown {
  try {
    return parseJson(legacyHookDecode(bytes));
  } catch (cause) {
    throw unreadable("valid JSON", cause);
  }
}

/** The body as it came, compressed or not. `onGrowth` is told how much of it has come so far. */
export async function readBytes(
  request: IncomingMessage,
  maxBytes: number,
  onGrowth: (bytes: number) => void,
): Promise<Buffer> {
  if (Number(request.headers["content-length"]) > maxBytes) throw tooLarge(maxBytes);
  const { bytes, isWhole } = await readUpTo(request, maxBytes, onGrowth);
  if (!isWhole) throw tooLarge(maxBytes);
  return bytes;
}

/** `maxBytes` limits the body once it is decompressed. */
export async function parseBody(bytes: Buffer, encoding: string | undefined, maxBytes: number): Promise<JsonObject> {
  const decoded = await decode(bytes, encoding, maxBytes).catch((cause) =>
    Promise.reject(unreadable(`${encoding}`, cause)),
  );
  if (!decoded.isWhole) throw tooLarge(maxBytes);
  return expectObject(parse(decoded.bytes), "The body");
}
