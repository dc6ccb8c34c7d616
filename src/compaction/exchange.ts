import { continuesReply, findProgram, isFromUser, isResult, isText, type Message } from "../core/message.js";

/** The unit that is cut, because providers reject a result without its call, and reasoning without its reply. */
export interface Exchange {
  readonly kind: "instruction" | "user" | "reply";
  readonly messages: readonly Message[];
  /** Whether other messages come between a call and its result, as OpenAI's Responses API allows. */
  readonly isInterrupted?: boolean;
}

function classifyMessage({ role, from }: Message): Exchange["kind"] {
  if (role === "system" || from === "system") return "instruction";
  return role === "user" && from !== "tool" ? "user" : "reply";
}

/**
 * Whether `message` belongs to the exchange. `open` has the ids of the programs that the exchange starts or continues.
 */
function continues({ kind, messages: exchange }: Exchange, open: ReadonlySet<string>, message: Message): boolean {
  const [last, first] = [exchange.at(-1), message.parts[0]];
  if (last?.from === "threadfold") return true;
  // A result with no call must not join a system message or a pinned one, where it could not be clipped.
  if (message.from === "tool" || (first?.type === "result" && first.standsAlone)) return kind === "reply";
  if (message.role === "tool" || message.parts.some(isResult)) return true;
  if (last && continuesReply(message, last) && (exchange.length > 1 || !last.parts.every(isText))) return true;
  // A program's later steps take no room, so they stay in this exchange. Any other reply starts a new exchange, even if
  // it finishes a call that this one began. A request was made before that reply, and a loop of such replies would
  // otherwise leave nowhere to cut.
  return open.size > 0 && message.parts.every((part) => open.has(findProgram(part)?.id ?? ""));
}

/**
 * Groups a repaired history into exchanges. A filler message that repair added is grouped with the message after it.
 */
export function toExchanges(messages: readonly Message[]): Exchange[] {
  type Draft = { kind: Exchange["kind"]; messages: Message[]; isInterrupted?: boolean };
  const exchanges: Draft[] = [];
  const callers = new Map<string, Draft>();
  const open = new Set<string>();
  for (const message of messages) {
    let exchange = exchanges.at(-1);
    const [first] = message.parts;
    const caller = first?.type === "result" ? callers.get(first.id) : undefined;
    if (caller && caller !== exchange) {
      exchange = caller;
      exchange.isInterrupted = true;
    } else if (!exchange || !continues(exchange, open, message)) {
      if (open.size > 0) open.clear();
      exchange = { kind: classifyMessage(message), messages: [] };
      exchanges.push(exchange);
    } else if (exchange.messages.at(-1)?.from === "threadfold") exchange.kind = classifyMessage(message);
    exchange.messages.push(message);
    for (const part of message.parts) {
      if (part.type === "opaque" && part.id) open.add(part.id);
      const program = findProgram(part);
      if (program) open.add(program.id);
      // An asynchronous result may come many requests later, so it stays in the exchange in which it arrived.
      if (part.type === "call" && !part.async) callers.set(part.id, exchange);
      else if (part.type === "call" || part.type === "result") callers.delete(part.id);
    }
  }
  return exchanges;
}

/**
 * Whether a request was made between the two exchanges: `next` is a new reply, and not the rest of the previous one.
 */
export const startsReply = (next: Exchange, previous: Exchange): boolean =>
  next.kind === "reply" && previous.messages.at(-1)?.role !== "assistant";

/**
 * Some formats let the user speak in the message that carries tool results, so even a reply's exchange can have user
 * text.
 */
export const hasUserWords = ({ messages }: Exchange): boolean => messages.some(isFromUser);

export function seqRange({ messages }: Exchange): { from: number; to: number } {
  return messages.reduce(({ from, to }, { seq }) => ({ from: Math.min(from, seq), to: Math.max(to, seq) }), {
    from: Number.POSITIVE_INFINITY,
    to: 0,
  });
}

/** The exchange's messages, without the fillers that repair added. */
export const loggedIn = ({ messages }: Exchange): Message[] => messages.filter(({ from }) => from !== "threadfold");
