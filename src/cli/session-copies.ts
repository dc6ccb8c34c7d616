import { isAbsolute } from "node:path";
import type { Memory, Thread } from "../threads/index.js";
import { listStartingWith } from "../threads/internal.js";

/**
 * `thread`, and any other copy of its session that `given` names too. A session that went through `run` and was then
 * imported is there twice, in the project of its folder, as `ID@HASH` and `ID`.
 */
export async function withCopies(memory: Memory, thread: Thread, given: string): Promise<Thread[]> {
  const { project } = await thread.info();
  // An app's project may have millions of threads, and is no folder.
  if (thread.id !== given || !isAbsolute(project)) return [thread];
  const others = await listStartingWith(memory, `${given}@`, project);
  const copies = others.filter(({ id }) => /^@[\da-f]{32}$/.test(id.slice(given.length)));
  const opened = await Promise.all(copies.map(({ id }) => memory.getThread(id)));
  return [thread, ...opened.filter((one) => one !== undefined)];
}
