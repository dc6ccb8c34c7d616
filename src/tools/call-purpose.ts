// What a call is for is judged by the call alone. Its result may be any file or web page, so that is never believed.
import { isObject, type JsonObject, listOf, objectOf, stringOf, stringsIn, tryParseJson } from "../core/json.js";
import type { CallPart } from "../core/message.js";
import { oncePer } from "../core/once.js";
import type { Activity } from "./activity.js";

export const argumentsOf = oncePer((call: CallPart): JsonObject => objectOf(tryParseJson(call.arguments)));

/** `mcp__mail__sendDraft` as "mcp mail send draft". */
export const nameWords = ({ name }: CallPart): string =>
  name
    .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
    .replace(/[\W_]+/g, " ")
    .toLowerCase();

const SKILL_TOOL = /\b(skills?|playbook|runbook)\b/;
const NOT_LOADING = /\b(list|search|find|create|write|save|add|update|edit|delete|remove|install|rate|assess)\b/;
const SKILL_FILE = /(^|\/)SKILL\.md$/i;

/** What tells this skill from others, if the call loads one: with a tool for skills, or by reading a `SKILL.md`. */
export function skillKey(call: CallPart, { kind, path, command }: Activity): string | undefined {
  if (kind === "read" && SKILL_FILE.test(path ?? "")) return command ?? call.arguments;
  const words = nameWords(call);
  if (kind === "write" || !SKILL_TOOL.test(words) || NOT_LOADING.test(words)) return undefined;
  const { name, skill } = argumentsOf(call);
  return stringOf(skill) ?? stringOf(name) ?? call.arguments;
}

const ASKING = /\b(ask|question|questions|clarify|clarification|confirm|confirmation|prompt|input|elicit|approval)\b/;
const OF_A_PERSON = /\b(user|human|person|customer|operator|owner|followup|follow up|clarify|clarification|elicit)\b/;
const BARE_ASKING = /^(ask|question|confirm|human)$/;
const QUESTION_KEY = /^(question|prompt|message|text|query)$/i;

/** The questions that the call puts to the user, or the plan that it asks them to approve. */
export function questionsIn(call: CallPart): string[] {
  const [words, input] = [nameWords(call), argumentsOf(call)];
  if (/\bplan\b/.test(words) && typeof input.plan === "string") return [input.plan];
  if (!ASKING.test(words) && !BARE_ASKING.test(words)) return [];
  const asked = input.questions === undefined ? [input] : listOf(input.questions);
  // A tool that asks a model or a search engine has a question too, but offers no choices.
  const offersChoices = asked.some((one) => isObject(one) && (one.options ?? one.choices) !== undefined);
  if (!offersChoices && !OF_A_PERSON.test(words) && !BARE_ASKING.test(words)) return [];
  return asked.flatMap((one) => {
    const named = Object.entries(objectOf(one)).find(([key]) => QUESTION_KEY.test(key))?.[1];
    return stringsIn(named ?? one).slice(0, 1);
  });
}
