// Whether a call changes something outside the conversation, so that making it again would do harm.
import type { CallPart } from "../core/message.js";
import { head } from "../core/text.js";
import { bareCommand } from "./activity.js";
import { argumentsOf, nameWords } from "./call-purpose.js";

const CHANGES =
  /\b(send|post|reply|notify|publish|create|add|insert|update|modify|change|set|delete|remove|cancel|book|reserve|schedule|order|buy|purchase|pay|charge|refund|transfer|issue|submit|approve|merge|commit|push|deploy|invite|upload|exchange|return|place|dispatch|grant|revoke)\b/;
const READS =
  /\b(get|list|search|find|read|fetch|query|view|show|check|look|lookup|describe|count|calculate|think|browse|open|load|retrieve|recall|glob|grep|ls|status|output|wait|sleep|stdin|kill|screenshot|snapshot|navigate|scroll|click|agent|task|plan|weather|info|details|history|docs)\b/;

/** In `get_order` and `create_list`, the verb is the word that comes first. */
export function isKnownAction(call: CallPart): boolean {
  const words = nameWords(call);
  const { method } = argumentsOf(call);
  if (typeof method === "string" && /^(post|put|patch|delete)$/i.test(method)) return true;
  const [change, read] = [words.search(CHANGES), words.search(READS)];
  return change >= 0 && (read < 0 || change < read);
}

/** A tool whose name says nothing, or says it in another language, may be one too. */
export const mayBeAction = (call: CallPart): boolean => isKnownAction(call) || !READS.test(nameWords(call));

const EFFECTFUL_COMMAND = new RegExp(
  [
    /^git (?:-C \S+ )?(?:commit|push|merge|rebase|revert|cherry-pick|reset --hard|tag (?:-[as] )?\w|checkout -b|switch -c)(?!-)/,
    /^(?:gh|glab) \w+ (?:create|comment|merge|close|edit|review|delete|run)\b/,
    /^(?:curl|http|gh api)\b.{0,300}(?:-X ?|--request |--method )(?:POST|PUT|PATCH|DELETE)|^curl\b.{0,300} (?:-d|--data|--json)\b/,
    /^(?:\S{1,60} ){0,3}\S{0,40}\b(?:publish|deploy|migrate|upload|(?:re)?seed)(?![\w/-]|\.(?!sh))/,
    /^(?:terraform|tofu|pulumi|kubectl|helm|docker) (?:apply|destroy|up|delete|install|upgrade|rollout|push)\b/,
    /^(?:sendmail|mailx?|dropdb|createdb)\b|^(?:psql|mysql|sqlite3)\b.{0,300}\b(?:INSERT|UPDATE|DELETE|DROP|ALTER|TRUNCATE)\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
);

/** These only mention what follows them. */
const HARMLESS =
  /^(?:echo|printf|cat|grep|rg|ls|find|sed|cd|mkdir|man|git (?:add|log|diff|show))\b|--(?:dry-run|help)\b/;

/** The steps of a shell command that have such an effect. `undefined` if none has. */
export function commandEffect(command: string): string | undefined {
  // What follows the start of a here-document is its text, as far as its last line.
  const steps = head(command, 6000)
    .replace(/<<-? ?['"]?(\w{1,30})['"]?[\s\S]{0,6000}?\n\1\b/g, "")
    .split(/&&|;|\n/)
    .map(bareCommand)
    .filter((step) => EFFECTFUL_COMMAND.test(step) && !HARMLESS.test(step));
  return steps.length > 0 ? steps.join(" && ") : undefined;
}
