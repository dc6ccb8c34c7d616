import type { Note } from "./note.js";

/** Runs of notes from one speaker in one message. */
export function byMessage(notes: readonly Note[]): [Note, ...Note[]][] {
  const groups: [Note, ...Note[]][] = [];
  for (const note of notes) {
    const group = groups.at(-1);
    if (group?.[0].seq === note.seq && group[0].label === note.label) group.push(note);
    else groups.push([note]);
  }
  return groups;
}

/** Notes of one message on one line, with a mark wherever something is left out. */
export function quote(notes: readonly Note[]): string {
  const pieces = notes.map(({ id, text, startsMessage }, at) =>
    startsMessage || notes[at - 1]?.id === id - 1 ? text : `… ${text}`,
  );
  return pieces.join(" ") + (notes.at(-1)?.endsMessage ? "" : " …");
}
