// A message that is appended to a chat's thread, as by a human agent, is part of the chat, though no client sent it.
import { type JsonObject, objectOf, withoutUndefined } from "../../core/json.js";
import { isMedia, isResult, isText, type Message, type Part, textOf } from "../../core/message.js";
import { CODECS } from "../../formats/codecs.js";
import { readMessage } from "../../formats/request.js";
import { type Branch, type Incoming, type MessageRecord, readOutlines } from "../../log/index.js";
import { carriesItems, copyAppended, isUnsaved } from "../saved-items.js";

const ID_PREFIX = "appended-";

export const isAppendedItem = ({ id }: JsonObject): boolean => typeof id === "string" && id.startsWith(ID_PREFIX);

/**
 * A message that only the model sees becomes an item with no parts. It keeps its position, but `load` never returns it.
 */
export const isHiddenItem = (item: JsonObject): boolean => isAppendedItem(item) && item.role === "system";

function toUIParts(part: Part): JsonObject[] {
  if (isText(part)) return [{ type: "text", text: part.text }];
  if (!isMedia(part)) return [];
  const { kind, mediaType = `${kind}/*`, filename, data } = part;
  const url = data === undefined ? part.url : `data:${mediaType};base64,${data}`;
  return url === undefined ? [] : [withoutUndefined({ type: "file", mediaType, filename, url })];
}

/**
 * Converts an appended message to a `UIMessage` with its text and files. System messages, calls and results are hidden.
 */
export function toAppendedItem(record: MessageRecord, branch: Branch): JsonObject {
  const { role, parts } = branch.toMessage(record);
  const shown = role === "user" || role === "assistant" ? parts.flatMap(toUIParts) : [];
  return { id: ID_PREFIX + record.seq, role: shown.length > 0 ? role : "system", parts: shown };
}

function isAppended(record: MessageRecord): boolean {
  const saved = readOutlines(record.metadata)?.at(-1);
  if (saved) return isAppendedItem(saved.item);
  return (
    objectOf(record.metadata?.threadfold).appended === true || (!isUnsaved(record) && record.resentAfter === undefined)
  );
}

/** A thread is known to be a chat once it has been saved. Before that, any thread in its first turn might be a chat. */
const mayBeChat = ({ head }: Branch, userCount: number): boolean => head.chatOpening !== undefined || userCount <= 1;

/** Whether a stored message must stay on the current branch, given a history with `userCount` user messages. */
export const mustStay =
  (userCount: number) =>
  (record: MessageRecord, current: Branch): boolean =>
    carriesItems(record) || (isAppended(record) && mayBeChat(current, userCount));

const isUserMessage = ({ role }: Message): boolean => role === "user";

function describe({ role, parts }: Message): string {
  const ids = parts.flatMap((part) => (part.type === "call" || isResult(part) ? part.id : []));
  return JSON.stringify([role, textOf(parts.filter(isText)), ids]);
}

/**
 * Inserts the thread's appended messages into a client's history, which matches the current branch for its first
 * `shared` messages. A client that has not reloaded the chat lacks them, and one that has may send them in another
 * form.
 */
export async function includeAppended(
  current: Branch,
  history: readonly Incoming[],
  shared: number,
): Promise<readonly Incoming[]> {
  const seqs = await current.seqs();
  const records = await current.readWithoutPieces(seqs.slice(Math.max(0, shared - 1)));
  const rest = shared > 0 ? records.slice(1) : records;
  if (!rest.some(isAppended)) return history;
  const given = history.map(({ message, path }) => readMessage(CODECS["ai-sdk"], message, 1, path));
  if (!records.some(carriesItems) && !mayBeChat(current, given.filter(isUserMessage).length)) return history;

  const stored = (await current.log.withPieces(rest)).map((record) => ({ record, message: current.toMessage(record) }));
  const texts = given.map(describe);
  const [first, last] = [given.findIndex(isUserMessage), given.findLastIndex(isUserMessage)];
  const storedFirst = stored.find(({ message }) => isUserMessage(message))?.message;
  // A history with a different first user message belongs to a side call.
  if (first >= shared && storedFirst && describe(storedFirst) !== texts[first]) return history;

  const before = history.map((): Incoming[] => []);
  const amended = [...history];
  let next = shared;
  for (const { record, message } of stored) {
    const at = texts.indexOf(describe(message), next);
    if (at >= 0 && (at === next || !isAppended(record))) {
      if (isAppended(record)) amended[at] = copyAppended(record);
      next = at + 1;
    } else if (isAppended(record)) {
      // A request must end as the client's did, and a result must follow its call.
      while (given[next]?.role === "tool") next++;
      before[next < history.length ? next : last]?.push(copyAppended(record));
    }
  }
  return amended.flatMap((message, at) => [...(before[at] ?? []), message]);
}
