import { ThreadfoldError } from "../../core/errors.js";
import { parseHandle, rangeHandle, type Span } from "../../core/handles.js";
import { MAX_CHARS } from "../../core/limits.js";
import { type MediaPart, mediaIn, type Part } from "../../core/message.js";
import { plural, quoted } from "../../core/text.js";
import { unexpected } from "../../formats/expect.js";
import { renderMessage, renderPart } from "../../formats/render.js";
import { PAGE_CHARS_PER_TOKEN, pageOf } from "../../tokens/page.js";
import type { CountText } from "../../tokens/tokenizer.js";
import { liveRuns, pagesOf, type Run, runsThrough } from "../log/branch.js";
import type { Log } from "../log/log.js";
import { readingOf } from "../log/reading.js";
import { type Head, headAt, versionOf } from "../log/records.js";

export interface RecallOptions {
  /** Where to start, in characters: the `nextOffset` of the page before. Default 0. */
  readonly offset?: number;
  /** The most tokens in one page. Default: no limit. */
  readonly maxTokens?: number;
}

/** An image, a recording or a document. `data` is base64. */
export type RecalledFile = Pick<MediaPart, "kind" | "mediaType" | "filename" | "data" | "url">;

export interface Recalled {
  readonly text: string;
  /** Present when there is more. */
  readonly nextOffset?: number;
  /** Present when the page has any. `text` only names them. */
  readonly files?: readonly RecalledFile[];
}

interface Piece {
  readonly text: string;
  readonly parts: readonly Part[];
}

function spanOf(handle: string, head: Head): Span {
  const span = typeof handle === "string" ? parseHandle(handle) : undefined;
  if (!span)
    throw unexpected(
      handle,
      "The handle",
      "Write #42 for a message, #42.2 for one of its parts, or #3-57 for a range.",
    );
  if (span.to <= versionOf(head)) return span;
  const newest = versionOf(head) === 0 ? "It has no messages." : `Its handles run from #1 to #${versionOf(head)}.`;
  throw new ThreadfoldError("not_found", `The thread has no message #${span.to}. ${newest}`);
}

/** The messages that the log has of a span. That is all of them, unless the thread was imported from a snapshot. */
async function heldRuns(log: Log, head: Head, { from, to }: Span): Promise<Run[]> {
  const origin = head.origin === undefined ? undefined : await log.readOne("snapshot", head.origin);
  if (!origin || from > origin.version) return [{ from, to }];
  const copied = await liveRuns(log, headAt(head, origin), from - 1);
  const runs = runsThrough([...copied, { from: origin.version + 1, to: Number.POSITIVE_INFINITY }], to);
  if (runs.length > 0) return runs;
  throw new ThreadfoldError(
    "not_found",
    `This thread was imported from a snapshot, and ${rangeHandle(from, to)} had been abandoned by then. Look in the thread that it came from.`,
  );
}

/** The live messages of a range. One that ends on an abandoned message is from before a rewind, so it has them all. */
async function runsOf(log: Log, head: Head, span: Span): Promise<Run[]> {
  const runs = runsThrough(await liveRuns(log, head, span.from - 1), span.to);
  return runs.at(-1)?.to === span.to ? runs : heldRuns(log, head, span);
}

async function* piecesOf(log: Log, head: Head, span: Span): AsyncGenerator<Piece> {
  if (span.from < span.to) {
    let gap = "";
    for await (const page of pagesOf(log, await runsOf(log, head, span), { order: "asc", firstPage: 16 })) {
      for (const message of page.map((record) => readingOf(record, log))) {
        yield { text: `${gap}[#${message.seq} ${message.role}]\n${renderMessage(message)}`, parts: message.parts };
        gap = "\n\n";
      }
    }
    return;
  }
  await heldRuns(log, head, span);
  const message = readingOf(await log.readOne("message", span.from), log);
  const part = span.partIndex === undefined ? undefined : message.parts[span.partIndex];
  if (span.partIndex !== undefined && !part)
    throw new ThreadfoldError(
      "not_found",
      `The message #${span.from} has ${plural(message.parts.length, "part")}. Ask for #${span.from} itself.`,
    );
  yield part ? { text: renderPart(part), parts: [part] } : { text: renderMessage(message), parts: message.parts };
}

const fileOf = ({ kind, mediaType, filename, data, url }: MediaPart): RecalledFile => ({
  kind,
  ...(mediaType && { mediaType }),
  ...(filename && { filename }),
  ...(data === undefined ? url && { url } : { data }),
});

/** The original that `handle` names. A range is read only as far as the page goes. */
export async function recall(
  log: Log,
  head: Head,
  handle: string,
  { offset = 0, maxTokens }: RecallOptions,
  loadCount: () => Promise<CountText>,
): Promise<Recalled> {
  const wanted = maxTokens === undefined ? MAX_CHARS : maxTokens * PAGE_CHARS_PER_TOKEN;
  const files: { readonly at: number; readonly file: MediaPart }[] = [];
  let [text, passed] = ["", 0];
  for await (const piece of piecesOf(log, head, spanOf(handle, head))) {
    if (passed >= offset) for (const file of piece.parts.flatMap(mediaIn)) files.push({ at: passed - offset, file });
    text += piece.text.slice(Math.max(0, offset - passed));
    passed += piece.text.length;
    if (text.length > wanted) break;
  }
  if (offset > passed)
    throw new ThreadfoldError(
      "invalid_input",
      `The offset is ${offset}, but ${quoted(handle)} has ${plural(passed, "character")}. Start again from 0.`,
    );
  if (maxTokens === undefined && text.length > wanted)
    throw new ThreadfoldError(
      "too_large",
      `${quoted(handle)} is too large to give at once. Set maxTokens, and read it in pages.`,
    );
  const page = maxTokens === undefined ? text : pageOf(text, maxTokens, await loadCount());
  const shown = files.filter(({ at }) => at < Math.max(1, page.length)).map(({ file }) => fileOf(file));
  return {
    text: page,
    ...(page.length < text.length && { nextOffset: offset + page.length }),
    ...(shown.length > 0 && { files: shown }),
  };
}
