// What each recorded reply copied from earlier in its session, and so needed to see.
import { callsOf, inputOf, textOf } from "./chat.js";

const MIN_LINE_CHARS = 30;
const WORD = /\w[\w./-]{3,}\w/g;
/** What no plain word has: a slash, an underscore, a dot between words, an inner capital, or a letter beside a digit. */
const NAME_MARK = /\w\/\w|_|\w\w\.[a-z]|[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]/;

const stringsIn = (value) =>
  typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap((inner) => stringsIn(inner));

/** A message's text as the model reads it: code in a call's arguments is unescaped, so that it matches the file's. */
export const wordsOf = (message) =>
  [textOf(message), ...callsOf(message).flatMap((call) => stringsIn(inputOf(call)))].join("\n");

const namesIn = (text) => (text.match(WORD) ?? []).filter((word) => NAME_MARK.test(word));

/** A patch's own sign is not part of the line that it copies. */
const linesIn = (text) =>
  text
    .split("\n")
    .map((line) => line.replace(/^[+-]/, "").trim())
    .filter((line) => line.length >= MIN_LINE_CHARS);

/** Returns `{ names, lines }` for each stop. Lines are sought as substrings, because file reads number theirs. */
export function needsOf({ messages, stops }) {
  const texts = messages.map(wordsOf);
  const whole = texts.join("\n");
  const earlierNames = new Set();
  let [read, readChars] = [0, 0];
  return stops.map((stop) => {
    for (; read < stop; read++) {
      for (const name of namesIn(texts[read])) earlierNames.add(name);
      readChars += texts[read].length + 1;
    }
    let end = stop;
    while (messages[end]?.role === "assistant") end++;
    const reply = texts.slice(stop, end).join("\n");
    const earlier = whole.slice(0, readChars);
    return {
      names: [...new Set(namesIn(reply))].filter((name) => earlierNames.has(name)),
      lines: [...new Set(linesIn(reply))].filter((line) => earlier.includes(line)),
    };
  });
}
