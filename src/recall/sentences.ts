// Splits a message into the sentences that recall chooses from. Unlike the digest's sentences, these have offsets,
// because a thread records passages by reference. Lines of code and of tool output count as sentences too.

import { tryParseJson } from "../core/json.js";
import { isFromUser, isText, type Message, type Part, textOf } from "../core/message.js";
import { oncePer } from "../core/once.js";
import { isQuestion, SENTENCE_END } from "../digest/notes/sentences.js";
import { userParts } from "../digest/user-text.js";
import { indexTerms, type Term, visitWords } from "../search/index-terms.js";
import { partText } from "../search/message-text.js";
import { commandInText } from "../tools/activity.js";

/**
 * `"shown"` is text in the user's role that the user may not have written, such as a paste, a file or a harness's note.
 */
export const SPEAKERS = ["user", "assistant", "call", "tool", "shown"] as const;
export type Speaker = (typeof SPEAKERS)[number];

export interface Sentence {
  /** The index of its part in the message, and its offsets in that part's text. */
  readonly part: number;
  readonly start: number;
  readonly end: number;
  readonly text: string;
  readonly isQuestion: boolean;
}

/** A longer sentence is split, between words where there are any. */
const MAX_CHARS = 400;
const PIECE = new RegExp(`\\S.{0,${MAX_CHARS - 1}}(?=\\s|$)|\\S.{0,${MAX_CHARS - 1}}`, "gsu");
const BREAK = new RegExp(`\\n|${SENTENCE_END.source}`, "gu");

function splitPart(whole: string, part: number, sentences: Sentence[]): void {
  let from = 0;
  const addUpTo = (to: number): void => {
    for (const { 0: piece, index } of whole.slice(from, to).matchAll(PIECE)) {
      const text = piece.trimEnd();
      sentences.push({
        part,
        start: from + index,
        end: from + index + text.length,
        text,
        isQuestion: isQuestion(text),
      });
    }
    from = to;
  };
  for (const { index } of whole.matchAll(BREAK)) addUpTo(index);
  addUpTo(whole.length);
}

/** Thinking is not quoted, because the user never saw it and it is often wrong on its way to an answer. */
const isQuotable = ({ type }: Part): boolean => type !== "reasoning";

function splitMessage({ role, parts }: Message): Sentence[] {
  const sentences: Sentence[] = [];
  if (role !== "system")
    for (const [at, part] of parts.entries()) if (isQuotable(part)) splitPart(partText(part), at, sentences);
  return sentences;
}

export const listSentences = oncePer(splitMessage);

export const termsIn = oncePer(({ text }: Sentence): ReadonlySet<Term> => indexTerms(text));

/**
 * All the terms of a message in order, and the index at which each sentence's terms end. They are cached, because a
 * message that matches once tends to match again.
 */
export const termsBySentence = oncePer((message: Message): { terms: Int32Array; ends: Int32Array } => {
  const all = listSentences(message);
  const terms: Term[] = [];
  const ends = new Int32Array(all.length);
  let at = 0;
  for (const [part, content] of message.parts.entries()) {
    while ((all[at]?.part ?? part) < part) at++;
    if (all[at]?.part !== part) continue;
    visitWords(partText(content), (found, start) => {
      while (all[at + 1]?.part === part && (all[at + 1]?.start ?? 0) <= start) at++;
      for (const term of found) ends[at] = terms.push(term);
    });
  }
  return { terms: new Int32Array(terms), ends };
});

/**
 * Who wrote `sentence`. `previous` is needed to tell whether a message in the user's role is the output of a command.
 */
export function findSpeaker(message: Message, sentence: Sentence, previous: Message | undefined): Speaker {
  const part = message.parts[sentence.part];
  if (part?.type === "call") return "call";
  if (!part || !isText(part)) return part?.type === "media" && message.role === "user" ? "shown" : "tool";
  if (message.role === "assistant") return "assistant";
  if (!isFromUser(message)) return "tool";
  const command = previous?.role === "assistant" ? commandInText(textOf(previous.parts)) : undefined;
  const typed = userParts(message, command).find((one) => one.part === part)?.typed;
  return typed?.includes(sentence.text) && !isQuoted(part.text, sentence.start) ? "user" : "shown";
}

const FENCE = /(?:^ {0,12}(`{3,12}|~{3,12}|""")[^`"]{0,200}|(`{3,12})\w{0,20})$/;
const FORWARDED = /^[- ]{0,40}(?:begin )?(?:forwarded|original) message/i;

/** Whether `at` is in JSON, inside a fence, in a forwarded mail, or on a line that begins with `>`. */
function isQuoted(text: string, at: number): boolean {
  if (/^\s{0,20}[{[]/.test(text) && tryParseJson(text) !== undefined) return true;
  const start = text.lastIndexOf("\n", at) + 1;
  let fence: string | undefined;
  for (const line of text.slice(0, start).split(/\r?\n/)) {
    if (fence === undefined && FORWARDED.test(line)) return true;
    const [, opening, marks = opening] = FENCE.exec(line) ?? [];
    if (fence === undefined) fence = marks;
    else if (marks?.startsWith(fence)) fence = undefined;
  }
  return fence !== undefined || /^ {0,12}>/.test(text.slice(start, start + 13));
}
