import type { Note } from "./note.js";

/** Groups consecutive notes from one speaker in one message. */
export function groupByMessage(notes: readonly Note[]): [Note, ...Note[]][] {
  const groups: [Note, ...Note[]][] = [];
  for (const note of notes) {
    const group = groups.at(-1);
    if (group?.[0].seq === note.seq && group[0].label === note.label) group.push(note);
    else groups.push([note]);
  }
  return groups;
}

/** Joins the notes of one message into a line, with "…" wherever something is left out. */
export function quoteNotes(notes: readonly Note[]): string {
  const pieces = notes.map(({ id, text, startsMessage }, at) =>
    startsMessage || notes[at - 1]?.id === id - 1 ? text : `… ${text}`,
  );
  return pieces.join(" ") + (notes.at(-1)?.endsMessage ? "" : " …");
}
