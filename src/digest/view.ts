import { textOf } from "../core/message.js";
import { oneLine } from "../core/text.js";
import { lineKey } from "./excerpts/passages.js";
import type { DigestExchange, DigestSettings } from "./input.js";
import type { Note } from "./notes/note.js";
import { findNames } from "./sections/names.js";
import { listSources } from "./sources.js";

/** An exchange that stays in the context, with its messages as they are sent. */
export interface ShownExchange extends DigestExchange {
  readonly isCut: boolean;
}

/** What the model can see without the digest, which need not be repeated. */
export interface View {
  readonly lines: ReadonlySet<number>;
  readonly names: ReadonlySet<string>;
  /** The seqs of the messages that stay uncut. */
  readonly seqs: ReadonlySet<number>;
  shows(note: Note): boolean;
}

export function buildView(visible: readonly ShownExchange[], { policy }: DigestSettings): View {
  const lines = new Set<number>();
  const names = new Set<string>();
  const seqs = new Set<number>();
  const clipped = new Map<number, string>();
  for (const exchange of visible) {
    for (const source of listSources(exchange, policy)) {
      for (const line of `${source.text}\n${source.write?.replaced ?? ""}`.split("\n")) lines.add(lineKey(line));
      for (const name of findNames(`${source.path ?? ""} ${source.text}`)) names.add(name);
    }
    for (const { seq, parts } of exchange.messages)
      if (exchange.isCut) clipped.set(seq, oneLine(textOf(parts)));
      else seqs.add(seq);
  }
  return { lines, names, seqs, shows: ({ seq, text }) => seqs.has(seq) || clipped.get(seq)?.includes(text) === true };
}
