import { eraseText } from "../core/erase-text.js";
import { type JsonObject, objectOf } from "../core/json.js";
import { sum } from "../core/sum.js";
import { eraseParts } from "../formats/erase/erase-parts.js";
import { eraseTextIn } from "../formats/erase/erase-text-in.js";
import { eraseInContent, eraseMatching } from "./erase-in-json.js";
import { fillIn, makeOutline, readOutlines } from "./outline.js";
import { findCodec } from "./reading.js";
import type { MessageRecord, RecordOf } from "./records.js";

/** What to erase: every occurrence of a text, some whole messages, or one part of a message. */
export type Erasable =
  | { readonly text: string }
  | {
      readonly text?: undefined;
      readonly messages: readonly Pick<MessageRecord, "seq" | "hash">[];
      readonly partIndex?: number;
      /**
       * Records to leave alone. They share a seq with one of `messages`, but hold another conversation's system prompt.
       */
      readonly spared?: ReadonlySet<string>;
    };

type Content = Pick<RecordOf<"prompt">, "message" | "format" | "metadata">;

/** The message and the caller's metadata after the erasure. An adapter's own key in the metadata is left as it is. */
export function eraseContent(content: Content, target: Erasable): Pick<Content, "message" | "metadata"> {
  const codec = findCodec(content);
  const { text } = target;
  const message =
    text === undefined
      ? eraseParts(content.message, codec, target.partIndex)
      : eraseTextIn(content.message, codec, text);
  if (!content.metadata) return { message };
  const { threadfold, ...given } = content.metadata;
  const kept =
    text !== undefined
      ? eraseText(given, text)
      : target.partIndex === undefined
        ? {}
        : eraseMatching(given, [content.message], [message]);
  const state =
    readOutlines(content.metadata) || !threadfold
      ? threadfold
      : eraseInCopy(objectOf(threadfold), [content.message], [message], text);
  const isSame = state === threadfold && (kept === given || Object.keys(given).length === 0);
  return {
    message,
    metadata: isSame ? content.metadata : { ...kept, ...(state !== undefined && { threadfold: state }) },
  };
}

/** Erases from a framework's own copy of some messages whatever those messages lost, and any other occurrence of `text`. */
function eraseInCopy(
  copy: JsonObject,
  before: readonly JsonObject[],
  after: readonly JsonObject[],
  text: string | undefined,
): JsonObject {
  const alike = eraseMatching(copy, before, after);
  return text === undefined ? alike : objectOf(eraseInContent(alike, text));
}

/** How many messages, up to the one that has `metadata`, its outlines are filled in from. */
export const countOutlined = (metadata: JsonObject | undefined): number =>
  sum(readOutlines(metadata) ?? [], ({ messages }) => messages);

/** `metadata` with its outlines made again for the messages as they are `after` the erasure. */
export function eraseOutlines(
  metadata: JsonObject,
  before: readonly JsonObject[],
  after: readonly JsonObject[],
  text: string | undefined,
): JsonObject {
  let next = 0;
  const items = readOutlines(metadata)?.map((outline) => {
    const [from, to] = [next, next + outline.messages];
    next = to;
    const [old, fresh] = [before.slice(from, to), after.slice(from, to)];
    const item = eraseInCopy(fillIn(outline, old), old, fresh, text);
    return { ...makeOutline(item, fresh), messages: outline.messages };
  });
  return items ? { ...metadata, threadfold: { ...objectOf(metadata.threadfold), items } } : metadata;
}
