// A client resends a reply in its own spelling: without reasoning or ids, with blocks joined or split, or with defaults
// added to a call's arguments. The reply's gist is what survives those changes: its words and its calls.
import { isObject, toJsonText, tryParseJson } from "../core/json.js";
import { type CallPart, isCall, isResult, type Message, textOf } from "../core/message.js";
import { hashText } from "./path-hash.js";

export interface Gist {
  /** With no white space, and no reasoning that was written into the text. */
  readonly words: string;
  readonly calls: readonly CallPart[];
}

export function readGist(messages: readonly Message[]): Gist {
  const parts = messages.flatMap(({ role, parts }) => (role === "assistant" ? parts : []));
  const words = textOf(parts, "")
    .replace(/^\s*<(think(?:ing)?)>.*?<\/\1>/s, "")
    .replace(/\s+/g, "");
  return { words, calls: parts.filter(isCall) };
}

function sortedArguments(call: CallPart): unknown {
  const value = tryParseJson(call.arguments || "{}");
  return isObject(value) ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : call.arguments;
}

/** Two replies are the same if they share either hash. The first knows calls by their ids, and the second by their arguments. */
export function hashGist(salt: string, { words, calls }: Gist): [byIds: string, byArguments: string] {
  const hashWith = (identify: (call: CallPart) => unknown) =>
    hashText(salt, toJsonText([words, calls.map((call) => [call.name, identify(call)])]));
  return [hashWith((call) => call.id || sortedArguments(call)), hashWith(sortedArguments)];
}

/** Tells one message of a reply from the others. */
export function hashOutline(salt: string, message: Message): string {
  const { words, calls } = readGist([message]);
  const kinds = message.parts.map((part) => (part.type === "opaque" ? part.label : part.type));
  return hashText(salt, toJsonText(words || calls.length > 0 ? [words, calls.map(({ name }) => name)] : kinds));
}

/** Whether `echo` is what a client kept of the reply `whole`, which was cut off. It may keep less text, and half a call. */
export function isStartOf(echo: Gist, whole: Gist): boolean {
  if (echo.words !== "") return whole.words.startsWith(echo.words);
  return Boolean(echo.calls[0]?.id) && echo.calls[0]?.id === whole.calls[0]?.id;
}

/**
 * How many of the messages at the start of `turn` may be one reply: those that the model wrote in a row, or all up to its
 * last, because some clients put each result straight after its call.
 */
export function listReplyLengths(turn: readonly Message[]): number[] {
  const countUpTo = (ends: (message: Message) => boolean): number => {
    const end = turn.findIndex(ends);
    return (end < 0 ? turn : turn.slice(0, end)).findLastIndex(({ role }) => role === "assistant") + 1;
  };
  const isOthers = ({ role }: Message) => role === "user" || role === "system";
  const lengths = [countUpTo((one) => isOthers(one) || one.parts.some(isResult)), countUpTo(isOthers)];
  return turn[0]?.role === "assistant" ? [...new Set(lengths)] : [];
}
