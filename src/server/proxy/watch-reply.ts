import type { IncomingHttpHeaders } from "node:http";
import { finished } from "node:stream/promises";
import { createParser } from "eventsource-parser";
import { type JsonObject, listOf, objectOf, tryParseJson } from "../../core/json.js";
import { type Endpoint, failureIn } from "../../formats/endpoints.js";
import { decoderFor } from "./encodings.js";

/** Of one event, or of a reply that is not a stream. A longer one is passed on unread. */
const MAX_CHARS = 32 * 2 ** 20;

export interface Findings {
  usage?: JsonObject;
  /** Why the reply failed after it had begun. */
  failure?: unknown;
}

export interface Watcher {
  see(chunk: Buffer): void;
  /** What was found, even if the reply was cut short. It never throws. */
  end(): Promise<Findings>;
}

/** Reads a copy of a reply as it passes. Of a stream, it holds one event at a time. */
export function watchReply(endpoint: Endpoint, headers: IncomingHttpHeaders): Watcher | undefined {
  const decoder = decoderFor(headers["content-encoding"]);
  if (!decoder) return undefined;
  const found: Findings = {};
  const read = (json: string): void => {
    if (!/"(usage|error)/.test(json)) return;
    // Gemini streams one long array unless it is asked for events.
    for (const event of listOf(tryParseJson(json)).map(objectOf)) {
      const figures = Object.entries(objectOf(endpoint.usageIn(event))).filter(([, value]) => value !== null);
      if (figures.length > 0) found.usage = { ...found.usage, ...Object.fromEntries(figures) };
      found.failure ??= failureIn(event);
    }
  };
  const isStream = /event-stream/i.test(headers["content-type"] ?? "");
  const events = createParser({
    onEvent: ({ data }) => read(data),
    onError: ({ type }) => type === "max-buffer-size-exceeded" && decoder.destroy(),
    maxBufferSize: MAX_CHARS,
  });
  let whole = "";
  decoder.setEncoding("utf8").on("data", (text: string) => {
    if (decoder.destroyed) return;
    if (isStream) events.feed(text);
    else if (whole.length > MAX_CHARS) decoder.destroy();
    else whole += text;
  });
  const isDone = finished(decoder).catch(() => {});
  return {
    see: (chunk) => void (decoder.destroyed || decoder.write(chunk)),
    async end() {
      decoder.end();
      await isDone;
      read(whole);
      return found;
    },
  };
}
