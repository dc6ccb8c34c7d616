import type { IncomingHttpHeaders } from "node:http";
import { finished } from "node:stream/promises";
import { type JsonObject, objectOf, tryParseJson } from "../../core/json.js";
import type { UsageReader } from "../../formats/endpoints/endpoint.js";
import { failureIn } from "../../formats/endpoints/failure.js";
import type { ReplyAssembler } from "../../formats/replies/assembler.js";
import { collectReply, type ReplyCollector } from "./collect-reply.js";
import { decoderFor } from "./encodings.js";
import { MAX_EVENT_CHARS, splitEvents } from "./split-events.js";

/** Most events of a stream hold none of these, and are not searched. */
const WORTH_SEARCHING = /"(usage|error|prompt_eval_count|base_resp|model_context_window_exceeded)/;

export interface ReplyDetails {
  usage?: JsonObject;
  /** Why the reply failed after it had begun. */
  failure?: unknown;
  /** Present if the reply was to be put together. */
  reply?: ReplyCollector;
}

export interface Watcher {
  see(chunk: Buffer): void;
  /** What was found, even if the reply was cut short. It never throws. */
  end(): Promise<ReplyDetails>;
}

/** Reads a copy of a reply as it passes. Of a stream it holds one event at a time, and what `assemble` keeps. */
export function watchReply(
  usageIn: UsageReader,
  headers: IncomingHttpHeaders,
  assemble?: () => ReplyAssembler,
): Watcher | undefined {
  const decoder = decoderFor(headers["content-encoding"]);
  if (!decoder) return undefined;
  const reply = assemble && collectReply(assemble);
  const found: ReplyDetails = { reply };
  const events = splitEvents(headers["content-type"] ?? "", (json, isWhole) => {
    const parsed = reply?.add(json, isWhole);
    if (!WORTH_SEARCHING.test(json)) return;
    const event = objectOf(parsed ?? tryParseJson(json));
    const figures = Object.entries(objectOf(usageIn(event))).filter(([, value]) => value !== null);
    if (figures.length > 0) found.usage = { ...found.usage, ...Object.fromEntries(figures) };
    found.failure ??= failureIn(event);
  });
  decoder.on("data", (chunk: Buffer) => {
    if (decoder.destroyed || events.feed(chunk)) return;
    decoder.destroy();
    reply?.giveUp(new Error(`It is malformed, or over ${MAX_EVENT_CHARS / 2 ** 20} MB.`));
  });
  const isDone = finished(decoder).catch(() => {});
  return {
    see: (chunk) => void (decoder.destroyed || decoder.write(chunk)),
    async end() {
      decoder.end();
      await isDone;
      events.end?.();
      return found;
    },
  };
}
