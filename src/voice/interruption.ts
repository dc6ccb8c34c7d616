import { type CallMessage, closing, pendingIn, saying } from "./messages.js";

/** A speech engine reports its own spacing, case and punctuation, so only letters and digits are compared. */
const LETTER = /[\p{L}\p{N}]/gu;

const lettersOf = (text: string): string[] => (text.match(LETTER) ?? []).map((letter) => letter.toLowerCase());
const speechOf = (message: CallMessage | undefined): string => (message?.role === "assistant" && message.content) || "";
const isOnlySpeech = (message: CallMessage | undefined): boolean =>
  message?.role === "assistant" && !message.tool_calls;

/** Otherwise the model is at work on the next one. */
export const endsWithReply = (turn: readonly CallMessage[]): boolean =>
  isOnlySpeech(turn.at(-1)) || pendingIn(turn).length > 0;

/** The message of `turn` with which `heard` begins. It may cover the whole turn, or only what was being said. */
function startOf(turn: readonly CallMessage[], heard: string): number {
  const letters = lettersOf(heard).join("");
  // Nothing was heard of the last reply. A reply that made no call was finished before that one began.
  if (letters === "") return turn.findLastIndex((message, at) => isOnlySpeech(message) && at < turn.length - 1) + 1;
  const speeches = turn.map((message) => lettersOf(speechOf(message)).join(""));
  const start = speeches.findIndex((own, at) => {
    const said = speeches.slice(at).join("");
    return own !== "" && (said.startsWith(letters) || letters.startsWith(said));
  });
  if (start >= 0) return start;
  // The engine has spelt it differently. It is of the reply that the turn ends with, or else of one not yet added.
  return endsWithReply(turn) ? turn.findLastIndex(({ role }) => role === "assistant") : turn.length;
}

/** The messages since the caller last spoke, with only the speech that was `heard`. Calls stay, and pending ones are closed. */
export function cutToHeard(turn: readonly CallMessage[], heard: string): CallMessage[] {
  const start = startOf(turn, heard);
  const lastReply = turn.findLastIndex(({ role }) => role === "assistant");
  let rest = heard;
  const kept = turn.flatMap((message, at) => {
    if (at < start || message.role !== "assistant") return message;
    const next = [...rest.matchAll(LETTER)][lettersOf(speechOf(message)).length];
    const isHeardWhole = next !== undefined && !(at === lastReply && endsWithReply(turn));
    const speech = isHeardWhole ? speechOf(message) : rest;
    rest = isHeardWhole ? rest.slice(next.index) : "";
    return saying(message, speech) ?? [];
  });
  return [
    ...kept,
    ...pendingIn(turn).map(closing),
    ...(rest === "" ? [] : [{ role: "assistant", content: rest } as const]),
  ];
}
