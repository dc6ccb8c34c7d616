import { rangeHandle } from "../../core/handles.js";
import { isCall, isFromUser, isResult, type Message } from "../../core/message.js";
import { renderPart } from "../../formats/render.js";
import type { ArchivedTurn } from "../../workspace/daily-log.js";
import type { Log } from "./log.js";
import { messagesBack, messagesBetween } from "./reading.js";
import type { Head } from "./records.js";

/** Words that the user adds beside a call's results are part of the turn in which it was made. */
export const startsTurn = (message: Message): boolean => isFromUser(message) && !message.parts.some(isResult);

/**
 * The last message before the newest `keepRecent` turns, and 0 where there are no more turns than those. The newest
 * turn always stays, because a request cannot do without it.
 */
export async function endOfOlderTurns(log: Log, head: Head, keepRecent: number): Promise<number> {
  let [turns, end] = [0, 0];
  for await (const message of messagesBack(log, head)) {
    if (turns >= Math.max(1, keepRecent)) end ||= message.seq;
    if (!startsTurn(message)) continue;
    if (end > 0) return end;
    turns++;
  }
  return 0;
}

function turnOf(number: number, messages: readonly Message[]): ArchivedTurn {
  const wordsOf = (role: Message["role"]): string =>
    messages
      .flatMap((message) => (message.role === role ? message.parts : []))
      .filter(({ type }) => type === "text" || type === "media")
      .map(renderPart)
      .join("\n\n");
  const tools = new Set(messages.flatMap(({ parts }) => parts.filter(isCall).map(({ name }) => name)));
  const handle = rangeHandle(messages[0]?.seq ?? 0, messages.at(-1)?.seq ?? 0);
  return { number, handle, user: wordsOf("user"), agent: wordsOf("assistant"), tools: [...tools] };
}

/** The turns after the seq `after`, up to `through`. Those before them are read too, to number these. */
export async function turnsBetween(
  log: Log,
  head: Head,
  after: number,
  through: number,
): Promise<{ turns: ArchivedTurn[]; handle: string }> {
  const turns: ArchivedTurn[] = [];
  let messages: Message[] = [];
  let [number, from] = [0, 0];
  const endTurn = (): void => {
    if (messages.length > 0) turns.push(turnOf(number, messages));
    messages = [];
  };
  for await (const message of messagesBetween(log, head, 0, through)) {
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
