import type { Section } from "../frame.js";
import type { Note } from "../notes/note.js";
import { byMessage, quote } from "../notes/quote.js";

/** Only what the user typed is ever marked as standing. */
export function instructionsSection(chosen: readonly Note[]): Section {
  return {
    title: "The user's standing instructions and preferences (they still apply; a later one overrides an earlier one)",
    lines: byMessage(chosen.filter(({ isStanding }) => isStanding)).map((notes) => {
      const [{ seq, label }] = notes;
      return `#${seq} ${label === "user" ? "" : `${label}: `}${quote(notes)}`;
    }),
  };
}
