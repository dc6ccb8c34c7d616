// A call's purpose is judged from the call alone. Its result may be any file or web page, so the result is never
// trusted.
import { isList, type JsonObject, listOf, objectOf, stringOf, stringsIn, toJsonText, without } from "../core/json.js";
import type { CallPart } from "../core/message.js";
import type { Activity } from "./activity.js";
import { readArguments } from "./inner-calls.js";

/** Splits a tool's name into words: `mcp__mail__sendDraft` becomes "mcp mail send draft". */
export const nameWords = ({ name }: CallPart): string =>
  name
    .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
    .replace(/[\W_]+/g, " ")
    .toLowerCase();

const SKILL_TOOL = /\b(skills?|playbook|runbook|fetch rules)\b/;
const NOT_LOADING = /\b(list|search|find|create|write|save|add|update|edit|delete|remove|install|rate|assess)\b/;
const SKILL_FILE = /(^|\/)SKILL\.md$/i;

/** If the call loads a skill, with a skill tool or by reading a `SKILL.md`, returns a key that identifies the skill. */
export function skillKey(call: CallPart, { kind, path = "", otherReads = [], command }: Activity): string | undefined {
  if (kind === "read" && [path, ...otherReads].some((file) => SKILL_FILE.test(file))) return command ?? call.arguments;
  const words = nameWords(call);
  if (kind === "write" || !SKILL_TOOL.test(words) || NOT_LOADING.test(words)) return undefined;
  // A skill is the same whatever arguments it is given, but each of its files has a separate key.
  return `${call.name} ${toJsonText(without(readArguments(call), "args", "arguments", "input"))}`;
}

const ASKS_A_PERSON =
  /\b(ask|message|prompt|request|get|wait for) ?(user|human|person)\b(?! (details|info|profile|by|id))|\b(user|human) (input|feedback|question|confirm)|^(ask|human|confirm)$|clarif|elicit|approval|questionnaire|follow ?up/;
const ASKS_A_MACHINE =
  /\b(search|docs?|documentation|wiki|deepwiki|web|kb|knowledge|query|rag|llm|model|ai|agent|expert|oracle|repo|database|data|image|pdf)\b/;
const QUESTION_KEY = /^(question|prompt|message|text|query)$/i;
const MAX_CHOICES = 6;

/** A shorter `plan` argument is a name, such as a pricing plan's, and not a plan to approve. */
const MIN_PLAN_CHARS = 60;

const listChoices = ({ options, choices }: JsonObject): string[] =>
  (isList(options) ? options : listOf(choices))
    .slice(0, MAX_CHOICES)
    .flatMap((choice) => stringsIn(choice).slice(0, 1));

/** The questions that the call puts to the user, with their choices, or the plan that it asks them to approve. */
export function questionsIn(call: CallPart): string[] {
  const [words, input] = [nameWords(call), readArguments(call)];
  const plan = stringOf(input.plan) ?? "";
  if (/\bplan\b/.test(words) && plan.length >= MIN_PLAN_CHARS) return [plan];
  const hasQuestion = (input.question ?? input.questions) !== undefined;
  if (ASKS_A_MACHINE.test(words) || !(hasQuestion || ASKS_A_PERSON.test(words))) return [];
  return (input.questions === undefined ? [input] : listOf(input.questions)).flatMap((one) => {
    const named = Object.entries(objectOf(one)).find(([key]) => QUESTION_KEY.test(key))?.[1];
    const [question] = stringsIn(named ?? one);
    const choices = listChoices(objectOf(one));
    // An id, as in `get_user`, is not a question.
    if (question === undefined || (named === undefined && !question.includes(" "))) return [];
    return choices.length > 0 ? `${question} (${choices.join(" / ")})` : question;
  });
}
