import { isList, isObject, type JsonObject, scalarText, stringOf, tryParseJson } from "../../core/json.js";
import type { CallPart } from "../../core/message.js";
import { head } from "../../core/text.js";
import { nameWords } from "../../tools/call-purpose.js";
import { readArguments } from "../../tools/inner-calls.js";
import type { Output } from "../../tools/outputs.js";
import { shortLine } from "../frame.js";

/** An item of the assistant's own to-do list that is not done. */
export interface Todo {
  /** The seq of the message that last updated it. */
  readonly seq: number;
  readonly id: string;
  readonly text: string;
  readonly isStarted: boolean;
}

const MAX_TODOS = 40;
const TEXT_CHARS = 200;

const TEXT_KEY = /^(content|step|subject|title|task|text|label|item|name|description)$/i;
const STATUS_KEY = /^(status|state|done|completed?|checked|is_?(done|completed?))$/i;
const ID_KEY = /^(task_?|todo_?|item_?)?id$/i;
const CLOSED = /^(true|x|done|complete|finished|closed|resolved|cancel|deleted|skipped)/i;
const STARTED = /^(-|in.?progress|active|doing|started|running)/i;
const CHECKBOX = /^\W{0,6}\[([ xX-])\] (.+)/;
const WORK_KEY = /todo|task|step|plan|checklist/i;
const TODO_TOOL = /\b(todos?|to do|tasks?|plan|checklist)\b|todo/;

const findField = (item: JsonObject, key: RegExp): string | undefined => {
  const found = Object.entries(item).find(([name]) => key.test(name));
  return found && scalarText(found[1]);
};

interface Item {
  readonly id?: string;
  readonly text?: string;
  readonly status?: string;
}

const readItem = (item: JsonObject): Item => ({
  id: findField(item, ID_KEY),
  text: findField(item, TEXT_KEY),
  status: findField(item, STATUS_KEY),
});

/** The list in a call's arguments: objects with a status, or lines with checkboxes. */
function listIn(call: CallPart): Item[] | undefined {
  const isNamed = TODO_TOOL.test(nameWords(call));
  for (const [key, given] of Object.entries(readArguments(call))) {
    // Some models send the list as JSON text.
    const value = isNamed && typeof given === "string" ? (tryParseJson(given) ?? given) : given;
    if (isList(value) && value.every(isObject) && (value.length > 0 || /^(todos|plan)$/i.test(key))) {
      const items = value.map(readItem);
      const isAboutWork = isNamed || WORK_KEY.test(key);
      const hasOpen = items.some(({ status = "" }) => STARTED.test(status));
      if ((isAboutWork || hasOpen) && items.every(({ status }) => status !== undefined)) return items;
    }
    const boxes =
      (isNamed || WORK_KEY.test(key)) && key !== "plan"
        ? (stringOf(value)?.split("\n") ?? []).map((line) => CHECKBOX.exec(line))
        : [];
    if (boxes.some(Boolean)) return boxes.flatMap((box) => (box ? { status: box[1], text: box[2] } : []));
  }
  return undefined;
}

/** Some agents keep their list with one call for each item. */
function singleItem(call: CallPart): Item | undefined {
  const [words, item] = [`${nameWords(call)} ${stringOf(readArguments(call).action)}`, readItem(readArguments(call))];
  if (!/\b(todo|task)\b/.test(words)) return undefined;
  if (/\b(create|add)\b/.test(words)) return item.text === undefined ? undefined : item;
  if (item.id === undefined) return undefined;
  if (/\b(complete|finish|done|delete|remove)\b/.test(words)) return { ...item, status: "done" };
  return /\b(update|set)\b/.test(words) ? item : undefined;
}

export const isTodoCall = (call: CallPart): boolean => (listIn(call) ?? singleItem(call)) !== undefined;

/** The items that are still open after `output`, whose call was made in the message `seq`. */
export function updateTodos(todos: readonly Todo[], { call, text, failed }: Output, seq: number): readonly Todo[] {
  if (!call || failed) return todos;
  const list = listIn(call);
  const single = list ? undefined : singleItem(call);
  if (!list && !single) return todos;
  // A new item's id is the number in the tool's output.
  const items = list ?? [{ ...single, id: single?.id ?? /\d{1,9}/.exec(head(text, 200))?.[0] }];
  const isWholeList = list !== undefined && readArguments(call).merge !== true;
  const byId = new Map(isWholeList ? [] : todos.map((todo) => [todo.id, todo]));
  for (const [at, { id = `${seq}.${at}`, text, status }] of items.entries()) {
    const known = byId.get(id);
    const words = text === undefined ? known?.text : shortLine(text, TEXT_CHARS);
    const isStarted = status === undefined ? known?.isStarted === true : STARTED.test(status);
    if (CLOSED.test(status ?? "") || !words) byId.delete(id);
    else byId.set(id, { seq, id, text: words, isStarted });
  }
  return [...byId.values()].slice(0, MAX_TODOS);
}

export const todoLine = ({ seq, text, isStarted }: Todo): string =>
  `#${seq} to-do${isStarted ? " (started)" : ""}: ${text}`;
