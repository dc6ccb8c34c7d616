// A harness (the program that runs an agent) has no role of its own. So its notes, the files that it reads and even the
// outputs of commands arrive in the user's role. This module separates them from what the user typed.
import { isText, type Message, type TextPart } from "../core/message.js";
import { oncePer } from "../core/once.js";
import { head } from "../core/text.js";
import { shellActivity } from "../tools/activity.js";
import { rulesFileKey } from "./rules-files.js";
import { splitBlocks } from "./tagged-text.js";

/** A text part in the user's role, split by who wrote it. */
interface UserPart {
  readonly part: TextPart;
  /** What the user typed. A line with only `>` marks where other text was removed. */
  readonly typed: string;
  /** Text that the user may have pasted, such as a document. It is never treated as their instructions. */
  readonly pasted: string;
  /** Present if the part is a rules file. */
  readonly rulesKey?: string;
}

/** The tags in which some harnesses put what the user typed. */
const TYPED_TAG = /^(?:user[_-]?(?:query|message|request|input|prompt)|task|feedback|command-args)$/i;

/** How a harness begins its own text when it uses no tag. The parts that follow such a line are also the harness's. */
const FROM_HARNESS = new RegExp(
  `^(?:${[
    /(?:observation|call id|exit ?code|stdout|stderr|\w{1,20} hook \w{1,20})\b[^\n:]{0,20}:/,
    /(?:tool|function|command|execution|code) (?:output|result|response)s?\b[^\n:]{0,60}:/,
    /\[\w{1,60}(?: for [^\n]{1,400})?\] result:|ran `[^\n]{1,2000}`\n|-{0,3} ?contents? from (?:referenced|@)/,
    /this session is being continued|another language model started/,
  ]
    .map(({ source }) => source)
    .join("|")})`,
  "i",
);

/** Notices that a harness sends as a separate part, next to the user's words. */
const NOTICE = /^(?:caveat: the messages below|\[request interrupted)/i;

/** Cline reports the user's answers as results. */
const REPORTS_USER = /^\[(?:ask_followup_question|attempt_completion)\b/;

/** A line that introduces a document: "Here is the page:", "Context:". */
const INTRODUCES_PASTE =
  /^(?:(?![^\n]{0,200}\b(?:rules?|instructions|requirements|steps|changes)\b)[^\n]{0,160}\b(?:contents?|context|documents?|article|e-?mail|transcript|text|output|page|file|results?|says|said|wrote)\b[^\n]{0,160}: {0,3}$|(?:context|documents?|sources?): )/im;

/** After a document, the user's own question comes last. */
const CLOSING_WORDS = /\n(?:\n[^\n]{1,300}[?？]|(?:question|query|user|task): [^\n]{1,1000})$/i;

function splitPaste(text: string): Pick<UserPart, "typed" | "pasted"> {
  const lead = INTRODUCES_PASTE.exec(head(text, 4000));
  const start = lead ? lead.index + lead[0].length : text.length;
  // A fence or a tag already marks where the paste ends.
  if (/^\s{0,10}(?:```|"""|>|$)/.test(text.slice(start, start + 20))) return { typed: text, pasted: "" };
  const end = CLOSING_WORDS.exec(text.slice(Math.max(start, text.length - 1100)))?.[0] ?? "";
  return { typed: `${text.slice(0, start)}\n>${end}`, pasted: text.slice(start, text.length - end.length) };
}

const innerText = (block: string): string => block.slice(block.indexOf(">") + 1, block.lastIndexOf("</"));

function readText(text: string): Omit<UserPart, "part"> {
  const untaggedKey = text.startsWith("<") ? undefined : rulesFileKey(text);
  if (untaggedKey !== undefined) return { typed: "", pasted: "", rulesKey: untaggedKey };
  const blocks = splitBlocks(text);
  const pieces = blocks.flatMap(({ tag, text, isDoubtful }) => {
    if (isDoubtful || tag === undefined) return isDoubtful ? ">" : text;
    return TYPED_TAG.test(tag)
      ? splitBlocks(innerText(text)).map((inner) => (inner.tag || inner.isDoubtful ? ">" : inner.text))
      : ">";
  });
  // The harness's notes before and after the user's words leave no gap in those words, so they get no `>` marker.
  const [first, last] = [pieces.findIndex((piece) => piece !== ">"), pieces.findLastIndex((piece) => piece !== ">")];
  const words = pieces.slice(first, last + 1).join("\n");
  const { typed, pasted } = splitPaste(words.trim());
  const between = blocks.filter(({ tag, isDoubtful }) => isDoubtful && !tag && blocks[0]?.tag === "system-reminder");
  // A harness sends a rules file ahead of the user's words. One that comes after them is a file that they attached.
  const firstWords = blocks.findIndex(({ tag }) => !tag);
  const leading = firstWords < 0 ? blocks : blocks.slice(0, firstWords);
  return {
    typed,
    pasted: [pasted, ...between.map((block) => block.text)].join("\n").trim(),
    rulesKey: leading.flatMap(({ text, isDoubtful }) => (isDoubtful ? [] : (rulesFileKey(text) ?? [])))[0],
  };
}

const readParts = oncePer(({ parts }: Message): UserPart[] => {
  let header: string | undefined;
  return parts.filter(isText).map((part) => {
    const text = part.text.trim().replaceAll("\r\n", "\n");
    if (FROM_HARNESS.test(text)) header = text;
    if (header !== undefined)
      return {
        part,
        typed: "",
        pasted: REPORTS_USER.test(header) ? text.replace(/<environment_details>[\s\S]*/, "") : "",
      };
    return { part, ...(part.isAttachment || NOTICE.test(text) ? { typed: "", pasted: "" } : readText(text)) };
  });
});

/**
 * Whether `parts` are the output of `command`. In a chat, a reply may also end with a command, but then the user
 * answers in a line or two.
 */
function isOutput(command: string, parts: readonly UserPart[]): boolean {
  const showsText = shellActivity(command).kind !== "command" || /\b(?:curl|wget)\b/.test(command);
  return showsText || parts.some(({ part }) => part.text.trim().split("\n", 3).length > 2 || part.text.startsWith("<"));
}

/** The text parts of a message in the user's role. `answers` is the command with which the previous reply ended. */
export function userParts(message: Message, answers?: string): readonly UserPart[] {
  const parts = readParts(message);
  return answers !== undefined && isOutput(answers, parts)
    ? parts.map(({ part }) => ({ part, typed: "", pasted: "" }))
    : parts;
}

export const isTyped = (message: Message, answers?: string): boolean =>
  userParts(message, answers).some(({ typed }) => typed !== "");
