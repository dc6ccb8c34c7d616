// A note of each imported session is kept after its thread is deleted, so that the next import of the agent's log does
// not bring the thread back.
import * as z from "zod";
import type { Store } from "../stores/store.js";
import { InternalValues } from "./internal-values.js";
import { hashText } from "./path-hash.js";
import type { Head } from "./records.js";

const NOTE = z.object({
  /** The thread that it was last imported to. */
  thread: z.string().optional(),
  wasImported: z.literal(true).optional(),
  /** The threads of its subagents, if they were imported before it. */
  waiting: z.array(z.string()).optional(),
});
export type SessionNote = z.infer<typeof NOTE>;

/** The key of a session, in a head and in the notes. */
export const hashSession = (id: string): string => hashText("", id);

export const sessionNotes = (store: Store) => new InternalValues(store, "imported", NOTE);

/** When a thread is deleted, its session's note keeps only the fact that it was imported. */
export async function forgetImportedThread(store: Store, { id, imported }: Head): Promise<void> {
  const notes = sessionNotes(store);
  if (imported?.session && (await notes.get(imported.session))?.thread === id)
    await notes.set(imported.session, { wasImported: true });
}
