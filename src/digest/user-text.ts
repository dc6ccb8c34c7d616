// A harness has no role of its own, so its notes, and even the outputs of commands, arrive in the user's role.
import { isText, type Message, type TextPart } from "../core/message.js";
import { rulesFileKey } from "./rules-files.js";

const OPENING_TAG = /^<([a-z][\w-]{2,40})[ >]/i;
const CLOSING_TAG = /<\/([a-z][\w-]{2,40})>$/i;

/** The tags in which some harnesses put what the user typed. */
const TYPED = /^<(user[_-](?:query|message|request|input)|task|feedback)>([\s\S]*)<\/\1>$/;

/** How harnesses begin their own text when they use no tag. */
const FROM_HARNESS =
  /^(?:(?:observation|(?:tool|function|command) (?:output|result|response)s?)\b[^\n:]{0,60}:|caveat: the messages below|this session is being continued|\[request interrupted|ran `[^\n]{1,2000}`\n|\[\w{1,60}(?: for [^\n]{1,400})?\] result:)/i;

/** A harness puts a few notes at most on either side of the user's words. */
const MAX_NOTES = 8;

/** A note ends at the last tag that could close it, so that nothing which it quotes can end it early. */
function withoutLeadingNotes(text: string): string {
  let rest = text;
  for (let notes = 0; notes < MAX_NOTES; notes++) {
    const name = OPENING_TAG.exec(rest)?.[1];
    const end = name === undefined ? -1 : rest.lastIndexOf(`</${name}>`);
    if (end < 0) break;
    rest = rest.slice(end + `</${name}>`.length).trimStart();
  }
  return rest;
}

/** The same for the notes after the user's words, and for whatever they pasted in tags: each is from its first tag. */
function withoutLaterNotes(text: string): string {
  let rest = text;
  for (let notes = 0; notes < MAX_NOTES; notes++) {
    const start = /^<([a-z][\w-]{2,40})[ >]/im.exec(rest);
    const closing = `</${start?.[1]}>`;
    const end = start ? rest.lastIndexOf(closing) : -1;
    if (!start || end < start.index) break;
    rest = `${rest.slice(0, start.index)}> …\n${rest.slice(end + closing.length)}`;
  }
  return rest;
}

/** What the user typed, of one text part in their role. Empty if it is all the harness's. */
export function typedText(part: string): string {
  const text = part.trim();
  const typed = TYPED.exec(text)?.[2];
  if (typed !== undefined) return withoutLaterNotes(typed.trim());
  if (FROM_HARNESS.test(text)) return "";
  if (!OPENING_TAG.test(text)) return rulesFileKey(text) === undefined ? withoutLaterNotes(text) : "";
  return CLOSING_TAG.test(text.slice(-50)) ? "" : withoutLaterNotes(withoutLeadingNotes(text));
}

export const isFromHarness = (part: string): boolean => typedText(part) === "";

export const ownTextParts = ({ parts }: Message): TextPart[] =>
  parts.filter(isText).filter((part) => !part.isAttachment);
