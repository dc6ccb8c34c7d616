import { handleOf } from "../core/handles.js";
import { toJsonText } from "../core/json.js";
import type { Message, Part } from "../core/message.js";
import { abbreviate, head, oneLine } from "../core/text.js";
import { textOfMedia } from "./parts.js";

/** A part as text, in full. A file that is not text is only named. */
export function renderPart(part: Part): string {
  switch (part.type) {
    case "text":
    case "reasoning":
      return part.text;
    case "call":
      return `${part.name}(${part.arguments})`;
    case "result":
      return part.content.map(renderPart).join("\n");
    case "media": {
      const facts = [part.kind, part.filename, part.mediaType, part.url].filter((fact) => fact !== undefined);
      return textOfMedia(part) ?? `[${facts.join(", ")}]`;
    }
    case "opaque":
      return part.text || toJsonText(part.raw);
  }
}

const KINDS: Readonly<Record<Part["type"], string>> = {
  text: "text",
  reasoning: "reasoning",
  call: "call",
  result: "result",
  media: "file",
  opaque: "item",
};

/** A message as text. If it has several parts, each is headed by its handle. */
export function renderMessage(message: Message): string {
  const [only, second] = message.parts;
  if (!second) return only ? renderPart(only) : "";
  return message.parts
    .map((part) => `[${handleOf(message, part)} ${KINDS[part.type]}]\n${renderPart(part)}`)
    .join("\n");
}

const LINE_CHARS = 100;

/** How a message begins, on one line. Its reasoning shows only if it has nothing else. */
export function renderLine({ parts }: Pick<Message, "parts">): string {
  const shown = parts.filter(({ type }) => type !== "reasoning" || parts.length === 1);
  return abbreviate(oneLine(shown.map((part) => head(renderPart(part), 10 * LINE_CHARS)).join(" ")), LINE_CHARS);
}
