import type { Section } from "../frame.js";
import { isStanding, type Note } from "../notes/note.js";
import { groupByMessage, quoteNotes } from "../notes/quote.js";
import type { Selection } from "../notes/selection.js";

/**
 * Points to later messages in which the user returned to the subject of `notes`, unless those are in this section too.
 */
function writeChangeWarning(notes: readonly Note[], selection: Selection): string {
  const later = notes.flatMap(({ seq, needs }) => selection.withIds(needs).filter((note) => note.seq > seq));
  const handles = new Set(later.filter((note) => !isStanding(note)).map(({ seq }) => `#${seq}`));
  return handles.size === 0 ? "" : ` (${[...handles].slice(-2).join(" and ")} may have changed this.)`;
}

/** Only what the user typed is ever marked as standing. */
export function instructionsSection(selection: Selection): Section {
  return {
    title:
      "The user's standing instructions, preferences and facts (they still apply; a later one overrides an earlier one)",
    lines: groupByMessage(selection.notes.filter(isStanding)).map((notes) => {
      const [{ seq, label }] = notes;
      return `#${seq} ${label === "user" ? "" : `${label}: `}${quoteNotes(notes)}${writeChangeWarning(notes, selection)}`;
    }),
  };
}
