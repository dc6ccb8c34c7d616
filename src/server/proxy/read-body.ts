import type { IncomingMessage } from "node:http";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { messageOf, ThreadfoldError } from "../../core/errors.js";
import { type JsonObject, parseJson } from "../../core/json.js";
import { quoted } from "../../core/text.js";
import { expectObject } from "../../formats/expect.js";
import { HttpError } from "../faults.js";
import { decode, take } from "./encodings.js";

export interface RequestBody {
  /** As they came, compressed or not. */
  readonly bytes: Buffer;
  readonly json: JsonObject;
}

const unreadable = (what: string, cause: unknown): ThreadfoldError =>
  new ThreadfoldError("invalid_input", `The body is not ${what} (${messageOf(cause)}). Check what the client sends.`, {
    cause,
  });

function parse(bytes: Buffer): unknown {
  try {
    return parseJson(legacyHookDecode(bytes));
  } catch (cause) {
    throw unreadable("valid JSON", cause);
  }
}

/** `maxBytes` holds both before and after it is decompressed. */
export async function readBody(request: IncomingMessage, maxBytes: number): Promise<RequestBody> {
  const { "content-length": length = 0, "content-encoding": encoding } = request.headers;
  const tooLarge = (): never => {
    const message = `The body is over the limit of ${maxBytes / 2 ** 20} MB. Send less, or raise --max-body-mb.`;
    throw new ThreadfoldError("too_large", message);
  };
  if (Number(length) > maxBytes) tooLarge();
  const { bytes, isWhole } = await take(request, maxBytes);
  if (!isWhole) tooLarge();
  const decoded = await decode(bytes, encoding, maxBytes).catch((cause) =>
    Promise.reject(unreadable(`${encoding}`, cause)),
  );
  if (!decoded)
    throw new HttpError(
      415,
      "invalid_input",
      `The encoding ${quoted(`${encoding}`)} cannot be read. Use gzip, deflate, br or none.`,
    );
  if (!decoded.isWhole) tooLarge();
  return { bytes, json: expectObject(parse(decoded.bytes), "The body") };
}
