// Finds the recall tool in a request. The patterns for coding agents match what Claude Code 2.1 and Codex 0.177 send.
import { type JsonObject, listOf, objectOf, stringOf } from "../core/json.js";
import { isText, type Message, promptLength } from "../core/message.js";
import { oncePer } from "../core/once.js";
import type { OfferedTool } from "../digest/recall-hint.js";
import { isRecallTool, RECALL_TOOL_NAME } from "../search/recall-tool-name.js";
import type { Route } from "./route.js";

/** The name is written into the digest, so a name that no provider would allow is ignored. */
const TOOL_NAME = /^[\w.:-]{1,200}$/;

/** Codex's `exec` runs JavaScript, and its description declares the tools that a script can call. */
const SCRIPT_TOOL = "exec";
const IN_SCRIPT_TOOL = new RegExp(`^declare const tools: \\{ (\\w{0,180}${RECALL_TOOL_NAME})\\(`, "m");

interface DeclaredTool {
  readonly name: string;
  readonly parameters?: unknown;
  readonly description?: string;
  readonly isDeferred: boolean;
  readonly isFreeform?: boolean;
}

/** Joins a namespace and a name. In older versions of Codex, the namespace already ends with the separator. */
const inNamespace = (namespace: string, name: string, separator: string): string =>
  namespace.endsWith("__") ? namespace + name : namespace + separator + name;

/** The tools of the Responses API, each under the name by which the model addresses it. */
const readNamespaced = (tools: unknown, namespace?: string): DeclaredTool[] =>
  listOf(tools)
    .map(objectOf)
    .flatMap(({ type, name: given, tools: members, parameters, description, defer_loading }: JsonObject) => {
      const name = stringOf(given) ?? "";
      if (type === "namespace") return namespace === undefined ? readNamespaced(members, name) : [];
      return {
        name: namespace === undefined || namespace === "functions" ? name : inNamespace(namespace, name, "."),
        parameters,
        description: stringOf(description),
        isDeferred: defer_loading === true,
        isFreeform: type === "custom",
      };
    });

function listDeclared({ envelope, destination }: Route, prompt: readonly Message[]): DeclaredTool[] {
  if (destination.codec.format !== "openai-responses")
    return envelope.tools.map(({ name, parameters, deferred }) => ({
      name,
      parameters,
      isDeferred: Boolean(deferred),
    }));
  // For its newer models, Codex sends its tools as the first item of the history.
  const items = prompt.flatMap(({ parts }) => parts.map(({ raw }) => objectOf(raw)));
  return [destination.body, ...items.filter(({ type }) => type === "additional_tools")].flatMap((holder) =>
    readNamespaced(holder?.tools),
  );
}

const inScript = (name: string): OfferedTool => ({ name: `tools.${name}`, takesThread: true, via: "script" });

function toolFromDeclaration({ name, parameters, isDeferred }: DeclaredTool, hasThread: boolean): OfferedTool {
  const fields = Object.keys(objectOf(objectOf(parameters).properties));
  // A client may declare an MCP server's tool without its schema.
  const takesThread = fields.length > 0 ? fields.includes("thread") : hasThread && name.startsWith("mcp_");
  return { name, takesThread, ...(isDeferred && { via: "search" }) };
}

/**
 * A coding agent's notice that the tool was added or removed. Claude Code names the tool, and Codex only its namespace.
 */
interface Notice {
  readonly name: string;
  readonly isNamespace: boolean;
  readonly isRemoved: boolean;
}

const NOTICE_START = /^(?:<system-reminder>\n|<tools>\n)?.{0,80}deferred[ -]tool/i;
const LIST_HEADING = /deferred[ -]tool/i;
const REMOVAL = /\b(?:removed|no longer)\b/i;
const NAMESPACE_LINE = /^- (mcp__\w{1,100})(?::|$)/;

function readNotice(text: string): Notice[] {
  let isRemoved = false;
  return text.split("\n").flatMap((line): Notice[] => {
    const namespace = NAMESPACE_LINE.exec(line)?.[1];
    // The user may have renamed the server, so also look in its instructions, which follow the name on this line.
    if (namespace !== undefined)
      return /^mcp__threadfold_*$/.test(namespace) || line.includes(RECALL_TOOL_NAME)
        ? [{ name: namespace, isNamespace: true, isRemoved }]
        : [];
    if (LIST_HEADING.test(line)) isRemoved = REMOVAL.test(line);
    return line.startsWith("mcp__") && isRecallTool(line) && TOOL_NAME.test(line)
      ? [{ name: line, isNamespace: false, isRemoved }]
      : [];
  });
}

/** Only system and user messages count. A notice in a tool's output or the model's reply is never trusted. */
const noticesIn = oncePer(({ role, parts }: Message): Notice[] =>
  role === "system" || role === "user"
    ? parts.filter(isText).flatMap(({ text }) => (NOTICE_START.test(text) ? readNotice(text) : []))
    : [],
);

function toolFromNotice({ name, isNamespace }: Notice, hasScripts: boolean): OfferedTool {
  if (isNamespace && hasScripts) return inScript(inNamespace(name, RECALL_TOOL_NAME, "__"));
  return { name: isNamespace ? inNamespace(name, RECALL_TOOL_NAME, ".") : name, takesThread: true, via: "search" };
}

interface RecallToolQuery {
  readonly route: Route;
  readonly messages: readonly Message[];
  readonly hasThread: boolean;
  /** The tool that the last compaction found. */
  readonly recorded?: OfferedTool;
}

/** The request's recall tool, if it has one. If it has several, one that needs no `thread` argument is preferred. */
export function findRecallTool({ route, messages, hasThread, recorded }: RecallToolQuery): OfferedTool | undefined {
  const promptEnd = promptLength(messages);
  const declared = listDeclared(route, messages.slice(0, promptEnd));
  const offered = declared
    .filter(({ name }) => isRecallTool(name) && TOOL_NAME.test(name))
    .map((tool) => toolFromDeclaration(tool, hasThread));
  if (offered.length > 0 || !hasThread) return offered.find(({ takesThread }) => !takesThread) ?? offered[0];

  const scripts = declared.find(({ name, isFreeform }) => isFreeform && name === SCRIPT_TOOL);
  const nested = IN_SCRIPT_TOOL.exec(scripts?.description ?? "")?.[1];
  if (nested !== undefined) return inScript(nested);
  // A request with no tools has no way to load a deferred one.
  if (declared.length + route.envelope.hostedTools.length === 0) return undefined;

  let found = recorded?.isAnnounced ? recorded : undefined;
  for (const [at, message] of messages.entries())
    for (const notice of noticesIn(message)) {
      const tool = toolFromNotice(notice, scripts !== undefined);
      found = notice.isRemoved ? undefined : { ...tool, ...(at >= promptEnd && { isAnnounced: true }) };
    }
  return found;
}
