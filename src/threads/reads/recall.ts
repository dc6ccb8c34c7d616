import { ThreadfoldError } from "../../core/errors.js";
import { MAX_CHARS } from "../../core/limits.js";
import { type MediaKind, type MediaPart, mediaIn, type Part } from "../../core/message.js";
import { plural, quoted } from "../../core/text.js";
import { renderMessage, renderPart } from "../../formats/render.js";
import type { HandleTarget } from "../../log/find-handle.js";
import { PAGE_CHARS_PER_TOKEN, pageOf } from "../../tokens/page.js";
import type { CountText } from "../../tokens/tokenizer.js";

export interface RecallOptions {
  /** Where to start, in characters. Pass the previous page's `nextOffset`. Defaults to 0. */
  readonly offset?: number;
  /** The most tokens in one page. Defaults to no limit. */
  readonly maxTokens?: number;
}

/** An image, a recording, a video or a document in a recalled message. */
export interface RecalledFile {
  /** What sort of file it is. */
  readonly kind: MediaKind;
  /** Its media type, such as `image/png`, if the message gave one. */
  readonly mediaType?: string;
  /** Its name, if the message gave one. */
  readonly filename?: string;
  /** Its content in base64, if the message held it inline. */
  readonly data?: string;
  /** Its URL, if the message linked to it. */
  readonly url?: string;
}

export interface Recalled {
  /** The original text, or one page of it. */
  readonly text: string;
  /** Pass this as `offset` to get the next page. Absent on the last page. */
  readonly nextOffset?: number;
  /** The files on this page, which `text` only names. Absent if there are none. */
  readonly files?: readonly RecalledFile[];
}

interface Text {
  readonly text: string;
  readonly parts: readonly Part[];
}

async function* readTexts({ branch, range, partIndex }: HandleTarget): AsyncGenerator<Text> {
  let gap = "";
  for await (const page of branch.pages({ ...range, firstPage: 16 }))
    for (const message of page.map((record) => branch.toMessage(record))) {
      const part = partIndex === undefined ? undefined : message.parts[partIndex];
      const label = range.through > range.after + 1 ? `${gap}[#${message.seq} ${message.role}]\n` : "";
      yield part
        ? { text: renderPart(part), parts: [part] }
        : { text: label + renderMessage(message), parts: message.parts };
      gap = "\n\n";
    }
}

const toFile = ({ kind, mediaType, filename, data, url }: MediaPart): RecalledFile => ({
  kind,
  ...(mediaType && { mediaType }),
  ...(filename && { filename }),
  ...(data === undefined ? url && { url } : { data }),
});

/** Returns one page of the text that `handle` names. A range is read only as far as the page goes. */
export async function recall(
  named: HandleTarget,
  handle: string,
  { offset = 0, maxTokens }: RecallOptions,
  loadCount: () => Promise<CountText>,
): Promise<Recalled> {
  const wanted = maxTokens === undefined ? MAX_CHARS : maxTokens * PAGE_CHARS_PER_TOKEN;
  const files: { readonly at: number; readonly file: MediaPart }[] = [];
  let [text, passed] = ["", 0];
  for await (const piece of readTexts(named)) {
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
      `${quoted(handle)} is too large to return at once. Set maxTokens, and read it in pages.`,
    );
  const page = maxTokens === undefined ? text : pageOf(text, maxTokens, await loadCount());
  const shown = files.filter(({ at }) => at < Math.max(1, page.length)).map(({ file }) => toFile(file));
  return {
    text: page,
    ...(page.length < text.length && { nextOffset: offset + page.length }),
    ...(shown.length > 0 && { files: shown }),
  };
}
