import { ThreadfoldError } from "../../core/errors.js";
import { type JsonObject, listOf, objectOf, scalarText } from "../../core/json.js";
import { quoted } from "../../core/text.js";
import { encode, hashText, opensLike } from "../../log/index.js";
import type { AnyThread, Memory } from "../../threads/index.js";
import { accessThread, findDeleted } from "../../threads/internal.js";
import type { Saving } from "../change-items.js";
import { opensWith } from "../open-for-call.js";
import { isEdited, splitTurns } from "./chat-turns.js";
import { mergeChat } from "./merge-chat.js";
import { findOutdated, markReplaced, wasAskedBefore } from "./replaced-turns.js";

/** A shorter id, such as "1", may be used again in the next chat. */
const UNIQUE_ID_CHARS = 8;

/** Hashes the user's first message, which distinguishes this chat from a later chat with the same id. */
function hashOpening(salt: string, items: readonly JsonObject[]): string | undefined {
  const { id, parts } = items.find(({ role }) => role === "user") ?? {};
  return parts ? hashText(salt, encode(scalarText(id).length < UNIQUE_ID_CHARS ? { id, parts } : { id })) : undefined;
}

/**
 * Returns the thread to save `items` in, and creates it if there is none.
 *
 * @throws {ThreadfoldError} `not_found` if they are those of a chat that has just been deleted.
 */
export async function openChat(
  memory: Memory,
  id: string,
  project: string,
  items: readonly JsonObject[],
): Promise<AnyThread> {
  const found = await memory.getThread(id, { project });
  const head = found && (await accessThread(found).read((branch) => branch.head));
  if (found && head?.chatOpening && head.chatOpening === hashOpening(head.salt, items)) return found;

  const deleted = await findDeleted(memory, id);
  const parts = listOf(items.find(({ role }) => role === "user")?.parts).map(objectOf);
  const words = parts.flatMap(({ type, text }) => (type === "text" ? String(text) : [])).join("\n");
  // A chat that was never saved has no message id to recognise it by. It was deleted in its first turn, so the only
  // late save can be the one with its first reply.
  const isSameChat = deleted?.chatOpening
    ? deleted.chatOpening === hashOpening(deleted.salt, items)
    : deleted && items.at(-1)?.role === "assistant" && opensLike(deleted, words);
  const isStartedAgain = isSameChat && found && !head?.chatOpening && (await opensWith(found, words));
  if (!isSameChat || isStartedAgain) return found ?? memory.openThread(id, { project });
  throw new ThreadfoldError(
    "not_found",
    `The chat ${quoted(id)} has been deleted, so its messages were not stored again. To keep them, save them under a new id.`,
  );
}

/**
 * Whether the copy's last turn was edited while its reply was on the way, as after a stop. The middleware stored the
 * two versions of its message in the order in which they were sent.
 */
async function isOvertaken({ stored, current, findSeq }: Saving, copy: readonly JsonObject[]): Promise<boolean> {
  const last = splitTurns(copy).at(-1);
  const own = splitTurns(stored.map(({ item }) => item)).find(({ key }) => key === last?.key);
  const at = stored.findIndex(({ item }) => item === own?.items[0]);
  if (!last || !own || !isEdited(last, own) || (await wasAskedBefore(current, last))) return false;
  const seq = await findSeq([...stored.slice(0, at).map(({ item }) => item), ...last.items.slice(0, 1)]);
  return seq !== undefined && seq < (stored[at]?.records[0]?.seq ?? 0);
}

async function mergeCopy(saving: Saving, copy: readonly JsonObject[]): Promise<readonly JsonObject[]> {
  const { stored, current } = saving;
  const outdated = await findOutdated(
    current,
    copy,
    stored.map(({ item }) => item),
  );
  const items = !(await isOvertaken(saving, copy)) && mergeChat(stored, copy, ({ key }) => outdated.has(key));
  if (items) return items;
  throw new ThreadfoldError(
    "conflict",
    `These messages are an older copy of the chat ${quoted(current.log.id)}, so nothing was saved. Load it again, or pass { replace: true } to remove messages on purpose.`,
  );
}

/** Merges `copy` into the saved chat, or with `replace` overwrites the saved chat. */
export const saveCopy =
  (copy: readonly JsonObject[], replace: boolean) =>
  async (saving: Saving): Promise<readonly JsonObject[]> => {
    const { stored, draft, current } = saving;
    const items = replace ? copy : await mergeCopy(saving, copy);
    markReplaced(
      current,
      draft,
      stored.map(({ item }) => item),
      items,
      replace,
    );
    draft.set({ chatOpening: hashOpening(current.head.salt, items) });
    return items;
  };
