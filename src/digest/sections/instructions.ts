import type { Section } from "../frame.js";
import { isStanding, type Note } from "../notes/note.js";
import { byMessage, quote } from "../notes/quote.js";
import type { Selection } from "../notes/selection.js";

/** Where the user came back to the subject of `notes`, unless that is in this section anyway. */
function laterWords(notes: readonly Note[], selection: Selection): string {
  const later = notes.flatMap(({ seq, needs }) => selection.withIds(needs).filter((note) => note.seq > seq));
  const handles = new Set(later.filter((note) => !isStanding(note)).map(({ seq }) => `#${seq}`));
  return handles.size === 0 ? "" : ` (${[...handles].slice(-2).join(" and ")} may have changed this.)`;
}

/** Only what the user typed is ever marked as standing. */
export function instructionsSection(selection: Selection): Section {
  return {
    title:
      "The user's standing instructions, preferences and facts (they still apply; a later one overrides an earlier one)",
    lines: byMessage(selection.notes.filter(isStanding)).map((notes) => {
      const [{ seq, label }] = notes;
      return `#${seq} ${label === "user" ? "" : `${label}: `}${quote(notes)}${laterWords(notes, selection)}`;
    }),
  };
}
