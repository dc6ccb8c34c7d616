import { rangeHandle } from "../core/handles.js";
import { isCall, type Message, startsTurn } from "../core/message.js";
import { renderPart } from "../formats/render.js";
import type { ArchivedTurn } from "../workspace/daily-log.js";
import type { Branch } from "./branch.js";

/**
 * The last message before the newest `keepRecent` turns, and 0 where there are no more turns than those. The newest
 * turn always stays, because a request cannot do without it.
 */
export async function endOfOlderTurns(branch: Branch, keepRecent: number): Promise<number> {
  let [turns, end] = [0, 0];
  for await (const message of branch.messagesBack()) {
    if (turns >= Math.max(1, keepRecent)) end ||= message.seq;
    if (!startsTurn(message)) continue;
    if (end > 0) return end;
    turns++;
  }
  return 0;
}

function toArchivedTurn(number: number, messages: readonly Message[]): ArchivedTurn {
  const readWords = (role: Message["role"]): string =>
    messages
      .flatMap((message) => (message.role === role ? message.parts : []))
      .filter(({ type }) => type === "text" || type === "media")
      .map(renderPart)
      .join("\n\n");
  const tools = new Set(messages.flatMap(({ parts }) => parts.filter(isCall).map(({ name }) => name)));
  const handle = rangeHandle(messages[0]?.seq ?? 0, messages.at(-1)?.seq ?? 0);
  return { number, handle, user: readWords("user"), agent: readWords("assistant"), tools: [...tools] };
}

/** The turns up to the seq `through` that are not in the daily log yet. */
export async function unarchivedTurns(
  branch: Branch,
  through: number,
): Promise<{ turns: ArchivedTurn[]; handle: string }> {
  const { seq: after = 0, turn = 0 } = branch.place.archived ?? {};
  // After a rewind to before the last one that was archived, the turns are counted from the start again.
  const isCounted = await branch.has(after);
  const turns: ArchivedTurn[] = [];
  let messages: Message[] = [];
  let [number, from] = [isCounted ? turn : 0, 0];
  const endTurn = (): void => {
    if (messages.length > 0) turns.push(toArchivedTurn(number, messages));
    messages = [];
  };
  for await (const message of branch.messages({ after: isCounted ? after : 0, through })) {
    if (startsTurn(message)) {
      endTurn();
      number++;
    }
    if (message.seq <= after || message.role === "system") continue;
    messages.push(message);
    from ||= message.seq;
  }
  endTurn();
  return { turns, handle: rangeHandle(from, through) };
}
