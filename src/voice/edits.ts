// A change names messages by the call's own ids, and not by seqs, so it still applies after someone else has written.
import { ERASED } from "../core/erase-text.js";
import type { JsonObject } from "../core/json.js";
import { type CallMessage, isCallMessage, withSpeech } from "./messages.js";

export interface Addition {
  readonly kind: "add";
  readonly id: number;
  readonly message: CallMessage;
  /** The message that it must directly follow, or else precede. Default: it goes last. */
  readonly after?: number;
  readonly before?: number;
}

/** Replaces a reply's speech or a tool's result. A reply that is left with nothing is removed. */
interface Replacement {
  readonly kind: "replace";
  readonly id: number;
  readonly content: string;
}

export type Edit = Addition | Replacement;

export type Change =
  | { readonly kind: "edit"; readonly edits: readonly Edit[]; readonly at: number; readonly usage?: JsonObject }
  | { readonly kind: "pin" | "unpin"; readonly fact: string }
  | { readonly kind: "reset" };

/** A message has no `id` if it was appended to the stored thread from outside the call. */
export interface Editable {
  readonly id: number | undefined;
  readonly message: JsonObject | CallMessage;
}

/** `heard` may hold what has been erased from `speech`, so then only its length is used. */
function withoutErased(speech: string, heard: string): string {
  const at = speech.indexOf(ERASED);
  return at < 0 ? heard : speech.slice(0, heard.length <= at ? heard.length : at + ERASED.length).toWellFormed();
}

function withContent(message: JsonObject, content: string): CallMessage | undefined {
  if (!isCallMessage(message)) return undefined;
  return message.role === "assistant"
    ? withSpeech(message, withoutErased(message.content ?? "", content))
    : { ...message, content };
}

function findPosition(items: readonly Editable[], { after, before }: Addition): number {
  const neighbour = after ?? before;
  const at = neighbour === undefined ? -1 : items.findLastIndex(({ id }) => id === neighbour);
  return at < 0 ? items.length : at + Number(after !== undefined);
}

/** The ids of the messages that must be at hand for `edits` to apply. */
export function listNamed(edits: readonly Edit[]): Set<number> {
  const named = new Set(edits.flatMap((edit) => (edit.kind === "add" ? (edit.after ?? edit.before ?? []) : edit.id)));
  for (const { kind, id } of edits) if (kind === "add") named.delete(id);
  return named;
}

/** `items` after `edits`. An item that is not changed is the same object. */
export function applyEdits<T extends Editable>(
  items: readonly T[],
  edits: readonly Edit[],
  makeItem: (id: number, message: CallMessage) => T,
): T[] {
  return edits.reduce<T[]>(
    (edited, edit) => {
      if (edit.kind === "add") return edited.toSpliced(findPosition(edited, edit), 0, makeItem(edit.id, edit.message));
      return edited.flatMap((item) => {
        if (item.id !== edit.id) return item;
        const message = withContent({ ...item.message }, edit.content);
        return message ? { ...item, message } : [];
      });
    },
    [...items],
  );
}
