import type { JsonObject } from "../core/json.js";
import { isText, textOf } from "../core/message.js";
import { CODECS } from "../formats/codecs.js";
import { DEFAULT_PROJECT, opensLike, readFirstWords } from "../log/index.js";
import type { AnyThread, Memory } from "../threads/index.js";
import { accessThread, findDeleted } from "../threads/internal.js";

/** Whether the user's first message in `thread` says `words`. */
export const opensWith = async (thread: AnyThread, words: string): Promise<boolean> =>
  (await accessThread(thread).read(readFirstWords)) === words;

/**
 * Whether `history` goes on from a conversation that has just been deleted, and not from a new one that opens alike.
 */
async function continuesDeleted(memory: Memory, id: string, history: readonly JsonObject[]): Promise<boolean> {
  const at = history.findIndex(({ role }) => role === "user");
  const first = history[at];
  const deleted = first && at < history.length - 1 && (await findDeleted(memory, id));
  if (!deleted) return false;
  const words = textOf(CODECS["ai-sdk"].read(first, "message").parts.filter(isText));
  const thread = await memory.getThread(id);
  return opensLike(deleted, words) && !(thread && (await opensWith(thread, words)));
}

/**
 * Returns the thread for a model call with `history`, and creates it on first use. Returns `undefined` for a
 * conversation that has been deleted, so that it is not stored again. Without `history`, it never creates a thread.
 */
export async function openForCall(
  memory: Memory,
  id: string,
  project: string | undefined,
  history?: readonly JsonObject[],
): Promise<AnyThread | undefined> {
  if (!history) return memory.getThread(id, { project: project ?? DEFAULT_PROJECT });
  return (await continuesDeleted(memory, id, history)) ? undefined : memory.openThread(id, { project });
}
