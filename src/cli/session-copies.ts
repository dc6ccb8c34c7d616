import { isAbsolute } from "node:path";
import type { Memory, Thread } from "../threads/index.js";
import { listStartingWith } from "../threads/internal.js";

/**
 * Returns `thread`, followed by any other copy of the same session. A session that went through `run` and was then
 * imported is stored twice in its folder's project, as `ID@HASH` and as `ID`.
 */
export async function listSessionCopies(memory: Memory, thread: Thread, given: string): Promise<Thread[]> {
  const { project } = await thread.info();
  // Only a folder's project can have copies. An app's project may have millions of threads, so it is not listed.
  if (thread.id !== given || !isAbsolute(project)) return [thread];
  const others = await listStartingWith(memory, `${given}@`, project);
  const copies = others.filter(({ id }) => /^@[\da-f]{32}$/.test(id.slice(given.length)));
  const opened = await Promise.all(copies.map(({ id }) => memory.getThread(id)));
  return [thread, ...opened.filter((one) => one !== undefined)];
}
