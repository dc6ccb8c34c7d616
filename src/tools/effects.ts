// Whether a call changes something outside the conversation, so that making it again would do harm.
import { stringsIn } from "../core/json.js";
import type { CallPart } from "../core/message.js";
import { head } from "../core/text.js";
import { bareCommand } from "./activity.js";
import { nameWords } from "./call-purpose.js";
import { readArguments } from "./inner-calls.js";

const CHANGES =
  /\b(send|post|reply|notify|publish|create|add|insert|update|modify|change|set|delete|remove|cancel|book|reserve|schedule|buy|purchase|pay|charge|refund|transfer|submit|approve|merge|commit|push|deploy|invite|upload|exchange|place|dispatch|grant|revoke|check (in|out)|open (pull|pr|issue|ticket))\b|^(order|issue|return)\b/;
const READS =
  /\b(get|list|search|find|read|fetch|query|view|show|check|look|lookup|describe|count|calculate|think|browse|open|load|retrieve|recall|glob|grep|ls|status|output|wait|sleep|stdin|kill|screenshot|snapshot|navigate|scroll|click|agent|task|plan|weather|info|details|history|docs)\b/;

/** `refund_status` only reads, unlike `update_status`. */
const NOUN_THEN_READ =
  /^(?!.{0,200}\b(update|set|change|send|post|mark)\b).{0,200} (status|read|get|list|search|info|details|history|policy|rates?)$/;

const CHANGING_SQL = /\b(?:insert into|update \S{1,80} set|delete from|(?:drop|alter|truncate) table)\b/i;

/**
 * Whether the call is known to change something. In a name such as `get_order` or `create_list`, the first verb
 * decides.
 */
export function isKnownAction(call: CallPart): boolean {
  const [words, input] = [nameWords(call), readArguments(call)];
  if (typeof input.method === "string" && /^(post|put|patch|delete)$/i.test(input.method)) return true;
  if (stringsIn(input.sql ?? input.query).some((text) => head(text, 200).trimStart().search(CHANGING_SQL) === 0))
    return true;
  const [change, read] = [words.search(CHANGES), words.search(READS)];
  return change >= 0 && (read < 0 || change <= read) && !NOUN_THEN_READ.test(words);
}

/** Whether the call might change something. That includes any tool whose name is uninformative or not in English. */
export const mayBeAction = (call: CallPart): boolean => isKnownAction(call) || !READS.test(nameWords(call));

const EFFECTFUL_COMMAND = new RegExp(
  [
    /^git (?:-[cC] \S{1,200} ){0,3}(?:commit|push|merge|rebase|revert|cherry-pick|filter-\w{4,6}|reset --hard|tag (?:-[as] )?\w|checkout -b|switch -c)(?!-)/,
    /^(?:gh|glab) \w{1,20} (?:create|comment|merge|close|edit|review|delete|run)\b/,
    /^(?:curl|gh api)\b.{0,600}(?:-X ?|--request |--method )(?:POST|PUT|PATCH|DELETE)|^curl\b.{0,600} (?:-d|--data|--json)\b/,
    // A tool's subcommand or a project's script: `fly deploy`, `npm run db:seed`, `python manage.py migrate`, `./deploy.sh`.
    /^(?:(?:npx|python3?|bash|sh|bundle exec) )?(?:[\w./-]{1,60} (?:run )?(?:\w{1,20}:)?|[\w./-]{0,60}\/)(?:publish|deploy|migrate|upload|(?:re)?seed)(?:\.sh|:\w{1,20})?(?: (?!status)|$)/,
    /^(?:terraform|tofu|pulumi|kubectl|helm|docker) (?:apply|destroy|up|delete|install|upgrade|rollout (?!status)|push)/,
    /^aws [\w-]{1,30} (?:send|put|create|delete|publish|terminate|cp|sync|rm)\b|^(?:sendmail|mailx?|dropdb|createdb)\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
);
const SQL_CLIENT = /^(?:psql|mysql|sqlite3)\b/;

/** These commands only mention or preview what follows them. */
const HARMLESS =
  /^(?:echo|printf|cat|grep|rg|ls|find|sed|cd|mkdir|man|which|pytest|git (?:add|log|diff|show))\b|--(?:dry-run|help)\b/;

/** A here-document's lines are text, and not commands. */
function withoutHereDocuments(command: string): string {
  let marker: string | undefined;
  const lines = command.split("\n").filter((line) => {
    const isText = marker !== undefined;
    if (!isText) marker = /<<-? ?['"]?(\w{1,30})/.exec(line)?.[1];
    else if (line.trim() === marker) marker = undefined;
    return !isText;
  });
  return lines.join("\n");
}

/** The steps of a shell command that change something outside the conversation. `undefined` if none does. */
export function commandEffect(command: string): string | undefined {
  const steps = withoutHereDocuments(head(command, 6000))
    .replaceAll("\\\n", " ")
    .split(/&&|[;|\n]/)
    .map(bareCommand)
    .filter(
      (step) =>
        (EFFECTFUL_COMMAND.test(step) || (SQL_CLIENT.test(step) && CHANGING_SQL.test(step))) && !HARMLESS.test(step),
    );
  return steps.length > 0 ? steps.join(" && ") : undefined;
}
