import type { Section } from "../frame.js";
import { isStanding, type Note } from "../notes/note.js";
import { groupByMessage, quoteNotes } from "../notes/quote.js";

/** What was said, in order. `open` has the ids of the notes on a request that the user asked to continue. */
export function eventsSection(chosen: readonly Note[], open: readonly number[]): Section {
  return {
    title: "What happened",
    lines: groupByMessage(chosen.filter((note) => !isStanding(note))).map((notes) => {
      const [{ seq, label, speaker }] = notes;
      const status = notes.find(({ id, outcome }) => outcome && !open.includes(id))?.outcome?.status;
      const text = speaker === "other" ? JSON.stringify(quoteNotes(notes)) : quoteNotes(notes);
      return `#${seq} ${label}${status ? ` (${status})` : ""}: ${text}`;
    }),
  };
}
