import { isObject, objectOf, stringOf } from "../../core/json.js";
import { type Content, edit, isResult, type Message, mapParts, type Part, textPart } from "../../core/message.js";
import { type Repair, repairAt } from "../repair/repair.js";
import { toDocumentName, writeFile } from "./files.js";

const VALID_NAME = /^(?!.*\s\s)[\p{L}\p{N}\s()[\]-]{1,200}$/su;

const isDocument = (part: Part): boolean =>
  part.raw ? isObject(part.raw.document) : part.type === "media" && part.kind === "document";

const hasText = ({ parts }: Message): boolean => parts.some(({ type }) => type === "text");

/**
 * Gives each document a valid, unique name, and makes sure that its message has some text. The first to use a name
 * keeps it.
 */
export function repairDocuments(messages: readonly Message[], repairs: Repair[]): readonly Message[] {
  const taken = new Set<string>();
  const repeats = new Map<string, number>();
  const claim = (wanted: string): string => {
    let name = wanted;
    while (taken.has(name)) {
      const count = (repeats.get(wanted) ?? 1) + 1;
      repeats.set(wanted, count);
      name = `${toDocumentName(wanted)} (${count})`;
    }
    taken.add(name);
    return name;
  };
  const rename = (content: Content, message: Message, owner: Part): Content => {
    if (!isDocument(content)) return content;
    const raw = content.raw ?? (content.type === "media" ? writeFile(content) : {});
    const document = objectOf(raw.document);
    const given = stringOf(document.name) ?? "";
    const name = claim(VALID_NAME.test(given) ? given : toDocumentName(given));
    if (content.raw && name === given) return content;
    // A document from another format had no name, so naming it is not a repair.
    if (content.raw)
      repairs.push(repairAt(message, owner, "a document's name is not valid, or is used twice", `renamed it ${name}`));
    return edit(content, { raw: { ...raw, document: { ...document, name } } });
  };

  return messages.map((original, at) => {
    const message = mapParts(original, (part) => {
      if (part.type === "call" || part.type === "reasoning") return part;
      if (!isResult(part)) return rename(part, original, part);
      if (!part.content.some(isDocument)) return part;
      const content = part.content.map((inner) => rename(inner, original, part));
      return content.every((inner, index) => inner === part.content[index]) ? part : edit(part, { content });
    });
    if (!message.parts.some(isDocument) || hasText(message)) return message;
    const neighbours = [messages[at - 1], messages[at + 1]];
    if (neighbours.some((other) => other?.role === "user" && hasText(other) && !other.parts.some(isResult)))
      return message;
    const added = [textPart("[See the attachment.]")];
    repairs.push({ ...repairAt(message, undefined, "a document has no text beside it", "added a line"), added });
    return edit(message, { parts: [...message.parts, ...added] });
  });
}
