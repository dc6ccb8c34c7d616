import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { splitAwsEvents } from "./aws-event-stream.js";
import { splitJsonArray } from "./split-json-array.js";

/** The limit for one event, or for a reply that is not streamed. A longer one is forwarded without being read. */
export const MAX_EVENT_CHARS = 32 * 2 ** 20;

/** `isWhole` is set for a reply that is not a stream. */
type OnEvent = (json: string, isWhole?: boolean) => void;

interface Splitter<Chunk = Buffer> {
  /** Returns false once no more can be read. */
  feed(chunk: Chunk): boolean;
  end?(): void;
}

function splitServerSent(onEvent: OnEvent): Splitter<string> {
  let isReadable = true;
  const parser = createParser({
    onEvent: ({ data }) => onEvent(data),
    onError: ({ type }) => {
      if (type === "max-buffer-size-exceeded") isReadable = false;
    },
    maxBufferSize: MAX_EVENT_CHARS,
  });
  return {
    feed(piece) {
      parser.feed(piece);
      return isReadable;
    },
    // Some servers leave out the blank line after their last event.
    end: () => void (isReadable && parser.feed("\n\n")),
  };
}

function splitText(onEvent: OnEvent, { isByLine }: { readonly isByLine: boolean }): Splitter<string> {
  let held = "";
  return {
    feed(piece) {
      const [first = "", ...lines] = isByLine ? piece.split("\n") : [piece];
      held += first;
      for (const line of lines) {
        onEvent(held);
        held = line;
      }
      return held.length <= MAX_EVENT_CHARS;
    },
    end: () => onEvent(held, !isByLine),
  };
}

/** `opening` is the reply's first character. It identifies a stream whose content type is missing or wrong. */
function chooseSplitter(contentType: string, opening: string, onEvent: OnEvent): Splitter<string> {
  if (/event-stream/i.test(contentType) || !"[{".includes(opening)) return splitServerSent(onEvent);
  if (opening === "{") return splitText(onEvent, { isByLine: /ndjson/i.test(contentType) });
  // Gemini streams one long array unless it is asked for events.
  const feed = splitJsonArray(onEvent);
  return { feed: (piece) => feed(piece) <= MAX_EVENT_CHARS };
}

/** Splits a reply into the JSON text of each event. One that is not a stream is one event. */
export function splitEvents(contentType: string, onEvent: OnEvent): Splitter {
  if (/amazon\.eventstream/i.test(contentType)) return { feed: splitAwsEvents(onEvent, MAX_EVENT_CHARS) };
  const text = new StringDecoder();
  let splitter: Splitter<string> | undefined;
  return {
    feed(chunk) {
      const piece = splitter ? text.write(chunk) : text.write(chunk).trimStart();
      if (piece === "") return true;
      splitter ??= chooseSplitter(contentType, piece.charAt(0), onEvent);
      return splitter.feed(piece);
    },
    end: () => splitter?.end?.(),
  };
}
