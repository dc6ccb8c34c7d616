import { matchCalls } from "../core/match-calls.js";
import { continuesReply, isCall, isResult, type Message } from "../core/message.js";
import type { Branch } from "./branch.js";

/** A tool call in the last reply that has no result yet. */
export interface PendingCall {
  /** The call's id. It is empty in a format that matches results to calls by name. */
  readonly id: string;
  /** The tool's name. */
  readonly name: string;
  /** The call's arguments, as JSON text. */
  readonly arguments: string;
  /** The seq of the message that made the call. */
  readonly seq: number;
}

interface LastReply {
  /** The reply and its results so far, oldest first. Empty if the user has spoken since. */
  readonly messages: readonly Message[];
  /** The seq of the message before them, or 0. */
  readonly seqBefore: number;
}

/** Reads `newestFirst` only as far as the start of the reply that it ends with. */
export async function lastReply(newestFirst: AsyncIterable<Message>): Promise<LastReply> {
  const messages: Message[] = [];
  for await (const message of newestFirst) {
    const next = messages.at(-1);
    const belongs =
      next?.role === "assistant"
        ? continuesReply(next, message)
        : message.role === "assistant" || message.parts.some(isResult);
    if (!belongs) return { messages: messages.reverse(), seqBefore: message.seq };
    messages.push(message);
  }
  return { messages: messages.reverse(), seqBefore: 0 };
}

export async function pendingCalls(branch: Branch): Promise<PendingCall[]> {
  const { messages } = await lastReply(branch.messagesBack());
  const answered = new Set([...matchCalls(messages)].flatMap(([result, call]) => (result.running ? [] : [call])));
  return messages.flatMap(({ seq, parts }) =>
    parts
      .filter(isCall)
      .flatMap((call) =>
        answered.has(call) ? [] : [{ id: call.id, name: call.name, arguments: call.arguments, seq }],
      ),
  );
}
