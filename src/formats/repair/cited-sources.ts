import { ERASED } from "../../core/erase-text.js";
import { isList, isObject } from "../../core/json.js";
import { ANY_ID, isSource, type LinkKind, type Need } from "../../core/links.js";
import { type Message, mediaIn, type Part } from "../../core/message.js";
import { oncePer } from "../../core/once.js";
import { textOfMedia } from "../parts.js";

/** Whitespace is ignored, because a provider joins a quotation that spans several blocks in its own way. */
const withoutSpace = (text: string): string => text.replace(/\s+/g, "");

function textsIn(value: unknown, key = ""): string[] {
  if (isList(value)) return value.flatMap((item) => textsIn(item, key));
  if (isObject(value)) return Object.entries(value).flatMap(([name, inner]) => textsIn(inner, name));
  return typeof value === "string" && /^(text|data|content)$/.test(key) ? [value] : [];
}

/** The text that a citation can quote. It is unknown for a PDF, or for a file that is only named. */
const quotableText = oncePer((part: Part): string | undefined => {
  if (part.type === "opaque" && !part.media.some(({ kind }) => kind === "document"))
    return withoutSpace(textsIn(part.raw).join(""));
  const text = part.type === "media" ? textOfMedia(part) : undefined;
  return text && withoutSpace(text);
});

const withContent = (part: Part): readonly Part[] => (part.type === "result" ? [part, ...part.content] : [part]);

/** Whether an erasure removed all of `outer`, or some of a source in it. */
const showsErasure = (outer: Part): boolean =>
  withContent(outer).some((part) =>
    part.type === "text" ? part.text === ERASED : part.provides?.some(isSource) && quotableText(part)?.includes(ERASED),
  );

/**
 * Tracks the sources that come before a point in a history. A provider may leave a cited source out of its reply, so a
 * citation is trusted unless something before it was cut or erased. What follows a citation never affects it.
 */
export class CitedSources {
  readonly #pages = new Set<string>();
  readonly #byPosition = new Map<LinkKind, { readonly id: string; readonly part: Part }[]>();
  #isAnySourcePossible = false;
  #mayHaveLostPages = false;
  #mayHaveMoved = false;
  #followsErasure = false;

  /** Call before adding the parts of `message`. */
  enter({ edited, from, role }: Message): void {
    if (!edited && from !== "threadfold") return;
    this.#mayHaveMoved = true;
    // Web pages come only in replies, so clipping a tool's output cannot remove one.
    this.#mayHaveLostPages ||= role !== "tool";
  }

  /** Records that a part which may have contained a source is gone. */
  lose(cause: "erased" | "dropped"): void {
    this.#mayHaveMoved = true;
    this.#mayHaveLostPages = true;
    this.#followsErasure ||= cause === "erased";
  }

  add(outer: Part): void {
    if (showsErasure(outer)) this.lose("erased");
    for (const part of withContent(outer)) {
      this.#isAnySourcePossible ||= part.type === "opaque" || mediaIn(part).some(({ kind }) => kind === "document");
      for (const { kind, id } of part.provides?.filter(isSource) ?? []) {
        if (kind === "web page") this.#pages.add(id);
        const sources = this.#byPosition.get(kind) ?? [];
        this.#byPosition.set(kind, sources);
        // A clip may have taken a source out, so no position after it is certain.
        if (!sources.at(-1)?.part.edited) sources.push({ id, part });
      }
    }
  }

  has({ kind, id, position }: Need): boolean {
    if (!position) return this.#mayHaveLostPages ? this.#pages.has(id) : this.#isAnySourcePossible;
    if (!this.#mayHaveMoved) return this.#isAnySourcePossible;
    const source = this.#byPosition.get(kind)?.[position.index];
    if (!source || source.part.edited || (source.id !== id && source.id !== ANY_ID)) return false;
    const text = quotableText(source.part);
    if (text !== undefined) return !text.includes(ERASED) && text.includes(withoutSpace(position.quote));
    // With no title or text to compare, it could be another source that has moved into the position of an erased one.
    return !this.#followsErasure || (source.id === id && id !== "");
  }
}
