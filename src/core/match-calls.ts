import { type CallPart, continuesReply, type Message, type ResultPart } from "./message.js";

interface Queue {
  readonly reply: number;
  readonly calls: CallPart[];
  next: number;
}

/**
 * Maps each result to the call that it answers. Ids repeat in real histories, and some formats have none. So a result
 * takes the first unanswered call with its id (or else its name), in the latest reply that made such a call.
 */
export function matchCalls(messages: readonly Message[]): Map<ResultPart, CallPart> {
  const matches = new Map<ResultPart, CallPart>();
  const answered = new Set<CallPart>();
  const byId = new Map<string, Queue>();
  const byName = new Map<string, Queue>();
  let reply = 0;

  const enqueue = (queues: Map<string, Queue>, key: string, call: CallPart): void => {
    const queue = queues.get(key);
    if (queue?.reply === reply) queue.calls.push(call);
    else queues.set(key, { reply, calls: [call], next: 0 });
  };
  const firstUnanswered = (queue: Queue | undefined): CallPart | undefined => {
    for (; queue && queue.next < queue.calls.length; queue.next++) {
      const call = queue.calls[queue.next];
      if (call && !answered.has(call)) return call;
    }
    return undefined;
  };
  const callFor = ({ id, name }: ResultPart): CallPart | undefined => {
    const withId = id || name === undefined ? firstUnanswered(byId.get(id)) : undefined;
    if (withId || name === undefined) return withId;
    const withName = firstUnanswered(byName.get(name));
    return id && withName?.id ? undefined : withName;
  };

  let previous: Message | undefined;
  for (const message of messages) {
    if (message.role === "assistant" && !continuesReply(message, previous)) reply++;
    previous = message;
    for (const part of message.parts) {
      if (part.type === "call") {
        enqueue(byId, part.id, part);
        enqueue(byName, part.name, part);
      } else if (part.type === "result") {
        const call = callFor(part);
        if (call) matches.set(part, call);
        if (call && !part.running) answered.add(call);
      }
    }
  }
  return matches;
}
