// Recognises the recall tool's calls and answers in a history. Each agent wraps them in its own way.
import { stringsIn, tryParseJson } from "../core/json.js";
import { type CallPart, isText, type ResultPart } from "../core/message.js";
import { head } from "../core/text.js";
import { isRecallTool, RECALL_MARK, RECALL_TOOL_NAME } from "./recall-tool-name.js";

/** Codex's header, and Gemini CLI's tag. */
const HEADER = /^(?:Script .{1,60}\n)?Wall time.{1,40}\nOutput:\n{0,2}|^<untrusted_context.{0,200}>\n/;
const HARNESS_NOTE = /^\s{0,9}(?:$|<system-reminder>)/;

/** `RECALL_MARK` is within this many characters of the start, however the answer is wrapped. */
const WRAPPER_CHARS = 400;
const MAX_JSON_DEPTH = 2;

/** Extracts the recall answers from a text. An MCP result may have been serialised as JSON. */
function unwrap(text: string, depth = 0): string[] {
  if (!head(text, WRAPPER_CHARS).includes(RECALL_MARK)) return [];
  const bare = text.replace(HEADER, "");
  if (bare.startsWith(RECALL_MARK)) return [bare];
  return depth < MAX_JSON_DEPTH ? stringsIn(tryParseJson(bare)).flatMap((inner) => unwrap(inner, depth + 1)) : [];
}

/** Whether one text of a result is an answer of the recall tool. */
const isRecallText = (text: string): boolean => unwrap(text).length > 0;

/** The answers in `result`, each as the tool wrote it. A script may print several, among other things. */
export const recallAnswersIn = ({ content }: ResultPart): string[] =>
  content.filter(isText).flatMap(({ text }) => unwrap(text));

/** `result` without its recall answers. Its content is empty if nothing else of substance is left. */
export function withoutRecallAnswers(result: ResultPart): ResultPart {
  const content = result.content.filter((part) => !(isText(part) && isRecallText(part.text)));
  if (content.length === result.content.length) return result;
  const isEmpty = content.every((part) => isText(part) && HARNESS_NOTE.test(part.text.replace(HEADER, "")));
  return { ...result, content: isEmpty ? [] : content };
}

/** Whether this is a call of the recall tool, or a script that calls no other tool. */
export function isRecallCall({ name, arguments: text }: CallPart): boolean {
  if (isRecallTool(name)) return true;
  const called = text.includes(`${RECALL_TOOL_NAME}(`) ? text.match(/(?<=tools\.)\w{1,200}(?=\()/g) : undefined;
  return name === "exec" && called?.every(isRecallTool) === true;
}
