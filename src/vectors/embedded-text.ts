import { ERASED } from "../core/erase-text.js";
import type { Message } from "../core/message.js";
import { redact } from "../core/redact.js";
import { head } from "../core/text.js";
import { renderPart } from "../formats/render.js";
import { partText } from "../search/message-text.js";

/** About the 512 tokens that small models read. */
const MAX_CHARS = 2000;

/** Secrets are sought well past the cut, because one that was cut in two might not be recognised. */
const REDACTED_CHARS = 32_000;

/** `text` as an embedder may see it. It is empty if there is nothing to embed. */
export const prepareText = (text: string): string =>
  head(redact(head(text.trimStart(), REDACTED_CHARS)), MAX_CHARS)
    .trim()
    .toWellFormed();

/** A call stays JSON, in which a secret can be told by its name. Reasoning comes first, and would crowd out the reply. */
export function prepareMessage({ parts }: Message): string {
  const findable = parts.filter((part) => !["", ERASED].includes(partText(part)));
  const said = findable.filter(({ type }) => type !== "reasoning");
  return prepareText((said.length > 0 ? said : findable).map(renderPart).join("\n"));
}
